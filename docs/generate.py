"""Write the pages that come from the code. Run it, with every plugin installed, after a change."""

from collections import Counter
from pathlib import Path

import click

from worldatlas_core import installed_plugins
from worldatlas_core._cli import main

MADE = "<!-- Written by docs/generate.py. Do not edit. -->\n"


def commands() -> str:
    """Each command's help. An option that several share is explained once, at the end."""
    root = click.Context(main, info_name="worldatlas", terminal_width=90, **main.context_settings)
    every = {name: main.get_command(root, name) for name in main.list_commands(root)}
    contexts = {name: click.Context(command, root, name) for name, command in every.items()}
    options = {
        name: [one.get_help_record(contexts[name]) for one in filter(is_option, command.params)]
        for name, command in every.items()
    }
    counts = Counter(record for own in options.values() for record in own)
    parts = [f"# Commands\n\n{MADE}"]
    for name, command in every.items():
        text = contexts[name].make_formatter()
        command.format_usage(contexts[name], text)
        command.format_help_text(contexts[name], text)
        shared = [record[0].split()[0] for record in options[name] if counts[record] > 1]
        also = f"\n[Shared options](#shared-options): `{' '.join(shared)}`\n" if shared else ""
        own = [record for record in options[name] if counts[record] == 1]
        parts.append(f"## {name}\n\n{block(text, own)}{also}")
    shared = [record for record, count in counts.items() if count > 1]
    return "\n".join([*parts, f"## Shared options\n\n{block(root.make_formatter(), shared)}"])


def is_option(parameter: click.Parameter) -> bool:
    return isinstance(parameter, click.Option) and not parameter.hidden


def block(text: click.HelpFormatter, options: list[tuple[str, str]]) -> str:
    if options:
        with text.section("Options"):
            text.write_dl(options)
    return f"```text\n{text.getvalue()}```\n"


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
