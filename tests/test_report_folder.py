"""A report's folder holds what was asked for last, and the user's own files."""

import shutil

import pytest
from report_runs import clip_run, street

from worldatlas_core import UsageError, report
from worldatlas_core._tools.report.folder import replacing


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def write(folder, *names, text="mine"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return set(names)


def rewrite(out):
    with replacing(out) as draft:
        write(draft, "index.html", "leaderboard.json")
    return {"index.html", "leaderboard.json", ".worldatlas", ".worldatlas-files"}


def test_the_draft_of_a_report_that_was_killed_goes(tmp_path):
    with replacing(tmp_path / "first") as draft:
        write(draft, "media/secret.mp4")
        shutil.copytree(tmp_path / "first", tmp_path / "killed")
    own = write(tmp_path / "killed", ".partial-thoughts/notes.txt")
    assert rewrite(tmp_path / "killed") | own == files(tmp_path / "killed")


def test_the_draft_of_a_report_that_is_running_stays(tmp_path):
    with replacing(tmp_path) as draft:
        write(draft, "index.html")
        with pytest.raises(UsageError, match="Another report is being written"):
            rewrite(tmp_path)
    assert (tmp_path / "index.html").exists()


def test_a_report_that_was_stopped_while_it_moved_in(tmp_path, monkeypatch):
    def move_one(source, target):
        source.rename(target)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", move_one)
        with pytest.raises(KeyboardInterrupt), replacing(tmp_path) as draft:
            write(draft, "media/a.mp4", "media/b.mp4")
    assert rewrite(tmp_path) == files(tmp_path)


def test_a_report_that_did_not_list_its_files(tmp_path):
    clip = street(0)
    out = report(clip_run(tmp_path / "secret", 0.5, clip, clip[0]), tmp_path / "site").parent
    (out / ".worldatlas-files").unlink()
    (page,), (preview,) = out.glob("videos/*"), out.glob("media/*.mp4")
    own = write(out, "media/clip-1712345678.mp4", "videos/mine-0123456789.html")
    own |= write(out, f"media/{preview.stem}-best.mp4", "videos/kept.html", text=page.read_text())
    rewrite(out)
    assert {name for name in files(out) if name.startswith(("me", "vi", "mo"))} == own
