"""The manual's examples run, and its links lead somewhere.

On each page, in order and in a scratch folder: `python` blocks are run, `toml` blocks are loaded
as configuration, and the `worldatlas` commands of `sh` blocks must succeed. A `console` block
shows a command with its output, and each line that it shows must be printed.
"""

import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from worldatlas_core._engine.settings import Config

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
GENERATED = runpy.run_path(str(ROOT / "docs" / "generate.py"))["PAGES"]
RUN = ("python", "sh", "toml", "console")
DECIMAL = re.compile(r"[-+]?\d+\.\d+")
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("docs_cache")


def check_output(output, shown):
    """Numbers may differ a little, since optical flow does from one processor to another."""
    printed = " ".join(output.split())
    for line in (" ".join(line.split()) for line in shown if line.strip(" .─")):
        pattern = r"([-+]?\d+\.\d+)".join(map(re.escape, DECIMAL.split(line)))
        expected = pytest.approx([*map(float, DECIMAL.findall(line))], rel=0.05, abs=0.5)
        found = ([*map(float, match.groups())] for match in re.finditer(pattern, printed))
        assert expected in list(found), f"{line}\n{output}"


def arguments(line):
    """As a shell splits them and expands `*`."""
    words = shlex.split(line, comments=True)
    return [one for word in words for one in (sorted(Path().glob(word)) if "*" in word else [word])]


def runnable(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, code) for language, code in blocks if language in RUN]


@pytest.mark.parametrize(
    "page", [*filter(runnable, PAGES)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_examples(page, worldatlas, tmp_path, shared_cache, monkeypatch):
    monkeypatch.setenv("WORLDATLAS_CACHE_DIR", str(shared_cache))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    namespace = {}
    for language, code in runnable(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "toml" and "project" not in tomllib.loads(code):
            (tmp_path / "settings.toml").write_text(code, encoding="utf-8")
            Config(file=tmp_path / "settings.toml")
        elif language == "console":
            for command, *shown in (part.splitlines() for part in code.split("$ worldatlas ")[1:]):
                check_output(worldatlas(*arguments(command)).output, shown)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("worldatlas "):
                    done = worldatlas(*arguments(line.partition(" > ")[0])[1:])
                    assert done.exit_code == 0, f"{line}\n{done.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}
            assert anchor in anchors, f"{target}#{anchor}"


def test_the_index_lists_every_page():
    index = (ROOT / "docs" / "README.md").read_text(encoding="utf-8")
    pages = [page.name for page in PAGES if page.parent != ROOT and page.name != "README.md"]
    assert [name for name in pages if f"({name})" not in index] == []


@pytest.mark.parametrize("name", GENERATED)
def test_generated_pages_are_current(name):
    stored = (ROOT / "docs" / name).read_text(encoding="utf-8")
    assert stored == GENERATED[name](), "run: python docs/generate.py"
