"""Nothing of the user's is deleted, or given away in what is made to be shared."""

import html
import json

import pytest
from grey_clips import write_grey, write_manifest
from report_runs import clip_run, street, video_pages, words
from stored_runs import aepe, failure, rows, trajan, trajan_run, write_run

import worldatlas_core as wa

WORDS = [
    "A cat, /imagine a dog running 1/2 speed and/or jumping",
    "/imagine a dog running 1/2 speed and/or jumping",
    "one<br />two <i>three</i> four",
]


def exported(run, tmp_path):
    lines = wa.export(run, tmp_path / "all.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize("text", WORDS)
def test_prompts_ids_and_other_words_are_passed_on_whole(text, tmp_path):
    ids = ["/data/a/video", "/data/b/video"]
    fields = {"prompt": text, "note": text}
    both = rows([trajan(0.5), trajan(0.7)], fields=fields)
    run = write_run(
        tmp_path / "run", [r | {"sample_id": i} for r, i in zip(both, ids, strict=True)]
    )
    assert [(r["sample_id"], r["prompt"], r["note"]) for r in exported(run, tmp_path)] == [
        (name, text, text) for name in ids
    ]
    index = wa.report(run, tmp_path / "site", by="note")
    pages = html.unescape("".join(page.read_text() for page in video_pages(index)))
    assert all(part in pages for part in (text, *ids))


@pytest.mark.parametrize(
    "folder",
    ["/srv/Project X, v1.2 final (new)/", "~/someone/", "C:\\Users\\jo: me\\", "\\\\nas\\jo\\a\\"],
)
def test_a_folder_of_any_name_stays_out_of_fields_and_messages(folder, tmp_path):
    fields = {"gt_poses": f"{folder}p.txt", "gt_video": f"{folder}frames"}
    results = failure("trajan", f"cannot read {folder}p.txt: 8 frames/s")
    run = write_run(tmp_path / "run", rows([results], fields=fields))
    (record,) = exported(run, tmp_path)
    assert (record["gt_poses"], record["gt_video"]) == ("p.txt", "frames")
    assert record["trajan.error"] == "cannot read p.txt: 8 frames/s"


def test_paths_with_one_last_name_stay_apart_in_a_breakdown(tmp_path):
    both = rows([trajan(0.5), trajan(0.7)])
    files = [{"fields": {"weights": f"/secret/{name}/model.pt"}} for name in "ab"]
    run = write_run(tmp_path / "run", [row | file for row, file in zip(both, files, strict=True)])
    said = json.dumps(wa.leaderboard(run, by="weights").to_dict())
    assert all(label in said for label in ('"model.pt"', '"model.pt #2"'))
    assert "secret" not in said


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
