"""A case's page: seeds, models that lack the case, true videos, and names."""

import re
from pathlib import Path

import numpy as np
import pytest
from report_runs import model_pages, video_pages, words
from stored_runs import ROWS, aepe, failure, rows, trajan, video, write_run

import worldatlas_core as wa
from worldatlas_core._tools.report import case_page, names
from worldatlas_core.testing import write_video


def wan_run(folder, day, scores):
    """Named as Wan 2.2 names its videos."""
    content = [
        {"sample_id": f"t2v-A14B_1280*720_8_{prompt}_2025080{day}_12000{n}", "metrics": trajan(one)}
        for prompt, own in scores.items()
        for n, one in enumerate(own)
    ]
    return write_run(folder, content)


def pages(index):
    said = (page.read_text() for page in video_pages(index))
    return {words(re.search("<h1>(.*)</h1>", text)[1]): text for text in said}


def test_seeds_of_two_folders_meet_on_one_page(tmp_path):
    old = wan_run(tmp_path / "old", 1, {"A_cat": [0.8, 0.6], "A_dog": [0.5, 0.5], "Rain": [0.5]})
    new = wan_run(tmp_path / "new", 2, {"A_cat": [0.4, 0.1, 0.4], "A_dog": [0.5]})
    index = wa.report([old, new], tmp_path / "site")
    found = pages(index)
    assert found.keys() == {"A cat", "A dog", "t2v-A14B_1280*720_8_Rain_20250801_120000"}
    table = r"old 70\.0mean of 2 …120000 80\.0 .*…120001 60\.0 .*new 30\.0mean of 3 …120000 40\.0"
    assert re.search(table, words(found["A cat"]))

    ((anchor, card),) = re.findall('(?s)"contrast" href=".*?#(.*?)">(.*?)</a>', index.read_text())
    assert re.search(r"A cat on TRAJAN .*70\.0 old mean of 2 .*30\.0 new mean of 3", words(card))
    assert words(found["A cat"].partition(f'id="{anchor}"')[2].partition(">")[2]).startswith("10.0")
    assert "1 of 3 cases for new" in words(index.read_text())

    best = wa.report([old, new], tmp_path / "site", settings={"trajan.seeds": "best"})
    assert "old 80.0best of 2" in words(pages(best)["A cat"])


def test_a_page_shows_the_best_and_worst_of_many_seeds(tmp_path):
    content = [
        {"sample_id": f"{case}-{n}", "metrics": trajan(n / 100)} for case in "ab" for n in range(30)
    ]
    said = words(pages(wa.report(write_run(tmp_path / "run", content), tmp_path / "site"))["b"])
    assert "14.5mean of 30 8 of its 30 videos are shown." in said
    assert "b-29 29.0" in said


@pytest.mark.parametrize("lost", ["never scored", "cut from the file"])
def test_every_page_counts_the_same_missing_videos(lost, tmp_path):
    whole = write_run(tmp_path / "whole", rows([trajan(0.5)] * 6))
    content = rows([*[trajan(0.5)] * 4, failure("trajan", "missing prediction")])
    content[-1]["prediction_path"] = "never.mp4"
    info = {"row_counts": {"custom": 6}} if lost == "cut from the file" else {}
    part = write_run(tmp_path / "part", content, **info)
    assert (part / ROWS).read_text().count("\n") == 5
    index = wa.report([whole, part], tmp_path / "site")
    said = words(index.read_text())
    assert all(text in said for text in ("2 of 6 videos for part", "for 2 of 6 videos", "4 of 6"))
    own = model_pages(index)[0].read_text()
    assert "Failed or missing (2)" in own
    assert own.count('<th scope="row">') == 6
    found = {title: words(text) for title, text in pages(index).items()}
    assert "part – Its run has no video of this case." in found["v005"]  # noqa: RUF001
    assert "there was no such file when the run was scored" in found["v004"]
    assert "deleted" not in found["v004"]


def test_chosen_metrics_keep_their_order_on_every_page(tmp_path):
    run = write_run(tmp_path / "run", rows([trajan(0.1) | aepe(0.1)], video=video()))
    index = wa.report(run, tmp_path / "site", metrics="optical_flow_aepe,trajan")
    for page in index.parent.rglob("*.html"):
        for tag in ("th", "h2", "h3"):
            heads = re.findall(rf"<{tag}\b[^>]*>\s*(AEPE|TRAJAN)", page.read_text())
            assert heads in ([], ["AEPE", "TRAJAN"])


def test_a_sound_video_is_not_among_the_worst(tmp_path):
    run = write_run(tmp_path / "run", rows([trajan(0.74), trajan(0.98)]))
    worst = wa.report(run, tmp_path / "site").read_text().partition("Worst videos")[2]
    assert re.findall("<b>(.*)</b>", worst) == ["74.0"]


def test_scores_that_are_written_alike_share_a_place(tmp_path):
    run = write_run(tmp_path / "run", rows([trajan(1), trajan(0.9999), trajan(0.5)]))
    assert "100.0 run place 1 of" in words(pages(wa.report(run, tmp_path / "site"))["v001"])


def test_a_set_metric_has_its_counts_interval_and_floor(install_plugin, tmp_path):
    manual = (Path(__file__).parent.parent / "docs" / "distribution.md").read_text()
    install_plugin("colour_gap_plugin", re.search(r"(?s)```python\n(.*?)```", manual)[1])

    def clips(level, count):
        return {f"v{n}": np.full((2, 8, 8, 3), level + 2 * n, np.uint8) for n in range(count)}

    runs = [
        wa.score(clips(level, 6), metrics="colour_gap", model=name, reference=clips(100, 12))
        for name, level in {"near": 130, "far": 160}.items()
    ]
    text = wa.report(runs, tmp_path / "site", extremes=0).read_text()
    (cell, _), card = wa.leaderboard(runs).cells, words(text.partition('id="ranking-1">')[2])
    low, high = cell.interval
    assert f"{cell.score:.3g} {low:.3g} to {high:.3g}floor {cell.floor:.3g} at 6 videos" in card
    assert "6 of 6against 12 real" in card
    assert not re.search('Its videos|Better on|id="warnings"', text)


def test_a_case_is_never_named_by_its_folders(tmp_path):
    content = [
        {
            "sample_id": f"{n}",
            "reference_path": f"/home/{owner}/first.png",
            "prompt_target": "A/B test, /imagine",
            "metrics": trajan(n / 10),
        }
        for n, owner in enumerate(["private_a", "private_a", "private_b", "private_b"])
    ]
    index = wa.report(write_run(tmp_path / "run", content), tmp_path / "site")
    assert (len(video_pages(index)), *pages(index)) == (2, "A/B test, /imagine")
    for file in filter(lambda path: path.is_file(), index.parent.rglob("*")):
        assert "private" not in file.name + file.read_text()


def test_retimed_barred_and_array_clips_are_in_step_with_their_truth(tmp_path, monkeypatch):
    texture = np.random.default_rng(0).integers(60, 200, (6, 12, 3), np.uint8)
    wide = texture.repeat(8, 0).repeat(8, 1)
    truth = np.stack([wide[:, 2 * n : 2 * n + 64] for n in range(8)])
    write_video(tmp_path / "true" / "clip.mp4", truth, 24)
    write_video(tmp_path / "half" / "clip-0.mp4", truth[::2], 12)
    barred = np.pad(truth, ((0, 0), (16, 16), (0, 0), (0, 0)))
    write_video(tmp_path / "half" / "clip-1.mp4", barred, 24)
    np.save(tmp_path / "half" / "clip-2.npy", truth)
    options = {"gt_videos": tmp_path / "true", "out": tmp_path / "run"}
    run = wa.score(tmp_path / "half", metrics="psnr", **options)
    made, clips = [], case_page.clips

    def noted(videos):  # Pages are written by several threads.
        made.append(own := clips(videos))
        return own

    monkeypatch.setattr(case_page, "clips", noted)
    site = wa.report(run, tmp_path / "site").parent
    assert not any("leaderboard" in words(page.read_text()) for page in site.rglob("*.html"))
    every = [clip for page in made for clip in page]
    assert sorted((c.rate, c.shift, len(c.preview.frames)) for c in every if c.video) == [
        (12, 0, 4),
        (24, 0, 8),
        (24, 0, 8),
    ]
    assert {(page[-1].video, page[-1].rate, page[-1].shift) for page in made} == {(None, 24, 0)}
    assert {c.video.frame(0).shape for c in every if c.video} == {(48, 64, 3)}


def test_videos_of_one_case_keep_their_own_true_videos(tmp_path):
    content = []
    for n, (case, level) in enumerate([("a", 0), ("a", 0), ("a", 200), ("b", 0)]):
        true = write_video(tmp_path / f"{n}.mp4", np.full((2, 16, 16, 3), level, np.uint8))
        fields = {"case": case, "gt_video": str(true)}
        content.append({"sample_id": f"v{n}", "fields": fields, "metrics": trajan(0.5)})
    said = words(pages(wa.report(write_run(tmp_path / "run", content), tmp_path / "site"))["a"])
    assert re.findall(r"Ground truth of run (\w+)", said) == ["v0", "v2"]


@pytest.mark.parametrize(
    ("given", "short"),
    [
        ("wan2.2-14b-step-1000 wan2.2-14b-step-2000", "…14b-step-1000 …14b-step-2000"),
        (
            "wan2.2-14b-step-1000 wan2.2-14b-step-2000 cosmos",
            "wan2.2…step-1000 wan2.2…step-2000 cosmos",
        ),
        ("HunyuanVideoLargeBase HunyuanVideoLargeTuned", "…VideoLargeBase …VideoLargeTuned"),
        ("hunyuan-video-large hunyuan-video-large-ema", "…video-large …video-large-ema"),
        ("a-lone-model-with-a-long-name", "a-lone-model…"),
    ],
)
def test_names_keep_the_part_that_differs(given, short):
    assert list(names.shortened(given.split(), 16).values()) == short.split()
