"""The manual's examples run, and its links lead somewhere.

On each page, in order and in a scratch folder: `python` blocks are run, `toml` blocks are loaded
as configuration, and the `worldatlas` commands of `sh` blocks must succeed.
"""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from worldatlas_core._engine.settings import Config

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("docs_cache")


def runnable(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, code) for language, code in blocks if language in ("python", "sh", "toml")]


@pytest.mark.parametrize("page", [*filter(runnable, PAGES)], ids=lambda page: page.name)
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
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("worldatlas "):
                    done = worldatlas(*shlex.split(line, comments=True)[1:])
                    assert done.exit_code == 0, f"{line}\n{done.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}
            assert anchor in anchors, f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
