"""Write the pages that come from the code. Run it, with every plugin installed, after a change."""

from pathlib import Path

import click

from worldatlas_core import installed_plugins
from worldatlas_core._cli import main

MADE = "<!-- Written by docs/generate.py. Do not edit. -->\n"


def commands() -> str:
    root = click.Context(main, info_name="worldatlas", terminal_width=90, **main.context_settings)
    parts = [f"# Commands\n\n{MADE}\n```text\n{main.get_help(root)}\n```\n"]
    for name in main.list_commands(root):
        command = main.get_command(root, name)
        text = command.get_help(click.Context(command, root, name))
        parts.append(f"## {name}\n\n```text\n{text}\n```\n")
    return "\n".join(parts)


def warnings() -> str:
    codes = {words.code: words for plugin in installed_plugins() for words in plugin.warnings}
    rows = [f"| `{code}` | {w.meaning} | {w.remedy} |\n" for code, w in sorted(codes.items())]
    return (
        f"# Warnings\n\n{MADE}\nA warning asks you to check or change something. It never "
        "changes the score.\n\n| Warning | Cause | What to do |\n|---|---|---|\n" + "".join(rows)
    )


PAGES = {"commands.md": commands, "warnings.md": warnings}

if __name__ == "__main__":
    for page, write in PAGES.items():
        Path(__file__).with_name(page).write_text(write(), encoding="utf-8")
