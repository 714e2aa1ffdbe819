"""`worldatlas cache`."""

import re

import click

from .terminal import say

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


def _size(_: click.Context, __: click.Parameter, value: str | None) -> int | None:
    if value is None:
        return None
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)b?", value.strip().lower())
    if match is None:
        raise click.BadParameter("give a size such as 500MB or 2GB")
    return round(float(match[1]) * _UNITS[match[2]])


@click.command("cache", short_help="Show, shrink or clear the evidence cache.")
@click.option(
    "--max-size",
    metavar="SIZE",
    callback=_size,
    help="Delete the least recently used evidence until the rest fits, say, 2GB.",
)
@click.option("--clear", is_flag=True, help="Delete all evidence. Weights stay.")
def command(max_size: int | None, clear: bool) -> None:
    """Print where the evidence cache is and how large. WORLDATLAS_CACHE_DIR moves it."""
    from rich.filesize import decimal

    from .._io.cache import EvidenceCache, trim_cache

    if clear or max_size is not None:
        trim_cache(0 if clear else max_size or 0)
    sizes = [size for _, size in EvidenceCache().entries()]
    say(f"{EvidenceCache().folder}: {len(sizes)} entries, {decimal(sum(sizes))}")
