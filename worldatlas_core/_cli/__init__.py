"""The command `worldatlas`.

Each module named in `_COMMANDS` has a `command`. To keep `--help` quick, it imports the code
that does the work inside that function.
"""

import importlib
import io
import logging
import os
import sys

import click

from .._contract.errors import UsageError, WorldAtlasError
from .._io.notices import log
from . import terminal

_COMMANDS = (
    "score",
    "merge",
    "leaderboard",
    "compare",
    "report",
    "export",
    "plot",
    "audit",
    "calibrate",
    "plugins",
    "doctor",
    "weights",
    "cache",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):  # An id may be in a script that it lacks.
            sys.stdout.reconfigure(errors="backslashreplace")
        handler = terminal.NoticeHandler()
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        try:
            super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (WorldAtlasError, OSError) as error:
            terminal.say(f"Error: {error}", "red", console=terminal.err)
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except KeyboardInterrupt as stop:
            terminal.say(f"Stopped. {stop}".strip(), console=terminal.err)
            sys.stdout.flush()
            os._exit(130)  # A backend's thread may be deep in native code: do not wait for it.
        finally:
            log.removeHandler(handler)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="worldatlas-core")
def main() -> None:
    """Score generated videos for motion, stability and camera control."""
