"""`worldatlas weights`."""

from typing import Any

import click

from . import options
from .terminal import say


@click.command("weights", short_help="Fetch the backends' weights ahead of time.")
@options.metrics
@options.profile
@options.config
@options.settings
def command(**chosen: Any) -> None:
    """Fetch weights, and print where they are.

    Without --profile they are the default backend's or, if that needs none, the official one's.
    The exit status is 1 if any could not be had.
    """
    from .._tools.doctor import fetch_weights

    fetched = fetch_weights(**chosen)
    for metric, found in fetched.items():
        if isinstance(found, str):
            say(f"{metric}: {found}", "red")
        else:
            for line in [*map(str, found)] or ["needs no weights"]:
                say(f"{metric}: {line}")
    raise SystemExit(1 if any(isinstance(found, str) for found in fetched.values()) else 0)
