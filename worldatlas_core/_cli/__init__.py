"""The command `worldatlas`.

Each module named in `_COMMANDS` has a `command`. To keep `--help` quick, it imports the code
that does the work inside that function.
"""

import contextlib
import importlib
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator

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


@contextlib.contextmanager
def _stopping_on_sigterm(heard: list[int]) -> Iterator[None]:
    """A scheduler's or `timeout`'s signal is taken as Ctrl-C, so that no draft is left behind."""

    def stop(number: int, _: object) -> None:
        if not heard:  # `timeout` sends it twice, and the second must not cut the tidying short.
            heard.append(number)
            raise KeyboardInterrupt

    in_charge = threading.current_thread() is threading.main_thread()
    if not in_charge or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        if not heard:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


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
        heard: list[int] = []
        try:
            with _stopping_on_sigterm(heard):
                super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (WorldAtlasError, OSError) as error:
            terminal.say(f"Error: {error}", "red", console=terminal.err)
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except KeyboardInterrupt as stop:
            terminal.say(f"Stopped. {stop}".strip(), console=terminal.err)
            sys.stdout.flush()
            # A backend's thread may be deep in native code: do not wait for it.
            os._exit(128 + (heard[0] if heard else signal.SIGINT))
        finally:
            log.removeHandler(handler)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="worldatlas-core")
def main() -> None:
    """Score generated videos for motion, stability and camera control."""
