"""Nothing of the user's is deleted, or given away in what is made to be shared."""

import json

import pytest
from grey_clips import write_grey, write_manifest
from report_runs import clip_run, street, video_pages, words
from stored_runs import aepe, failure, rows, trajan, trajan_run, write_run

import worldatlas_core as wa
from worldatlas_core._io.sharing import without_folders


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("/home/jo/videos/a.mp4", "a.mp4"),
        ("Cannot read /home/Jo Smith/my (new) videos/a b.mp4: gone.", "Cannot read a b.mp4: gone."),
        (
            "`/a/b.npy` has 3 poses, and /c/d.mp4 8 frames/s",
            "`b.npy` has 3 poses, and d.mp4 8 frames/s",
        ),
        ("no file in /data/jo/clips/", "no file in clips/"),
        ("Errno 2: '/a/b/c.txt', '/d/e.txt'", "Errno 2: 'c.txt', 'e.txt'"),
        ("moov atom not found: 'file:/home/jo/a.mp4'", "moov atom not found: 'a.mp4'"),
        ('weights="C:\\\\Users\\\\jo\\\\w.pt"', 'weights="w.pt"'),
        (r"\\server\jo\a.mp4 and D:/jo/b.mp4", "a.mp4 and b.mp4"),
        ("PATH=/home/jo/bin:/home/jo/lib", "PATH=bin:lib"),
        *(
            (text, text)
            for text in ["a/b/c.mp4", "../media/a.jpg", "https://host/a/b", "1 / 2 / 3"]
        ),
        *((text, text) for text in ["clip((1.192 - raw) / (1.192 - 0), 0, 1)", "</b></i>"]),
    ],
)
def test_only_absolute_paths_lose_their_folders(text, shared):
    assert without_folders(text) == shared


def test_no_output_names_a_folder_of_this_machine(worldatlas, tmp_path):
    home, clip = tmp_path / "secret home", street(0)
    runs = []
    for name, error, frames in [("a", 0.1, clip), ("b", 0.9, clip[:-1])]:
        results = aepe(error, details={"source": f"{home}/x.npy"}, variant=f'file="{home}/k.npy"')
        results |= failure("trajan", f"cannot read {home}/poses.txt: it is empty")
        fields = {"camera_path": f"{home}/keys.json", "source": f"{home}/{name}/in.png"}
        run = clip_run(home / name / "run", error, frames, clip[0], metrics=results, fields=fields)
        (run / "run.json").write_text(
            json.dumps({"format_version": 1, "row_counts": {"custom": 2}})
        )
        runs.append(run)
    out = tmp_path / "out"
    wa.report(runs, out / "site", by="source")
    assert json.loads((out / "site" / "curated_same_case_manifest.json").read_text())["examples"]
    for name in ("videos.csv", "videos.jsonl"):
        wa.export(runs, out / name)
    texts = [
        path.read_text(errors="replace") + path.name for path in out.rglob("*.*") if path.is_file()
    ]
    for layout in ([], ["--json"], ["--csv"], ["--markdown"], ["--latex"], ["--wide", "--csv"]):
        texts.append(worldatlas("leaderboard", *runs, "--by", "source", *layout).stdout)
    texts += [worldatlas("compare", *runs, *layout).stdout for layout in ([], ["--json"])]
    assert [text for text in texts if "secret" in text or tmp_path.name in text] == []
    assert sum("cannot read poses.txt: it is empty" in text for text in texts) > 5


def test_a_page_shows_the_prompt_the_request_and_the_fields_asked_for(tmp_path):
    fields = {"prompt": "A fox.", "camera_path": "push_in", "seed": 4711, "owner": "jo@lab.example"}
    run = write_run(tmp_path / "run", rows([trajan(0.5)], fields=fields, style="unreleased"))
    index = wa.report(run, tmp_path / "site", by="seed")
    said = words(video_pages(index)[0].read_text())
    assert all(part in said for part in ("A fox.", "push_in", "4711"))
    everything = "".join(path.read_text() for path in index.parent.rglob("*.*"))
    assert not any(part in everything for part in ("jo@lab", "unreleased"))


def put_files(folder, *names):
    """Returns a check that they are still there."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
    return lambda: [(folder / name).read_text() for name in names] == ["mine"] * len(names)


def test_a_second_report_removes_only_what_the_first_wrote(tmp_path):
    run = trajan_run(tmp_path / "run", [0.5, 0.6])
    index = wa.report(run, tmp_path / "site")
    names = ["notes.txt", "videos/a-0123456789.html", "media/mine/a.mp4", "static/logo.svg"]
    kept = put_files(index.parent, *names, "../outside.txt")
    with (index.parent / ".worldatlas-files").open("a") as listing:
        listing.write("../outside.txt\n")
    wa.report(run, index.parent, extremes=0)
    assert kept()
    assert [path.name for path in video_pages(index)] == ["a-0123456789.html"]


def test_merging_and_auditing_again_keep_the_users_files(score, tmp_path):
    manifest = write_manifest(tmp_path, {}, {})
    shards = [
        score(manifest, shard=f"{n}/2", model="m", out=tmp_path / str(n)).folder for n in (1, 2)
    ]
    wa.merge(shards, tmp_path / "merged")
    kept = put_files(tmp_path, "merged/notes.txt", "merged/evidence/mine.npy", "audit/mine.svg")
    wa.merge(shards, tmp_path / "merged", overwrite=True)

    (tmp_path / "broken.mp4").write_text("no video")
    for _ in range(2):
        found = wa.audit(tmp_path / "broken.mp4", metrics="brightness", out=tmp_path / "audit")
    assert kept()
    assert found.failures
    assert not any(str(tmp_path) in path.read_text() for path in (tmp_path / "audit").iterdir())

    kept = put_files(tmp_path, "other/audit.json")
    with pytest.raises(wa.UsageError, match="not an audit's"):
        wa.audit(write_grey(tmp_path / "a.mp4"), metrics="brightness", out=tmp_path / "other")
    assert kept()
