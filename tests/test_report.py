"""The report's folder: which pages it has, and what it does without the videos."""

import json
import re
import shutil

import av
import numpy as np
import pytest
from report_runs import (
    CREEPING,
    FRAMES,
    PROMPT,
    clip_run,
    model_pages,
    motion_run,
    save_image,
    street,
    video_pages,
    words,
)
from stored_runs import CONFORMANCE, aepe, rows, trajan, trajan_run, video, write_run

import worldatlas_core
from worldatlas_core import UsageError, leaderboard, report
from worldatlas_core._tools.report import charts, site
from worldatlas_core.testing import write_video

PANEL_PLUGIN = """
import numpy as np
from worldatlas_core import Curve, Panel, Plot, Table, Timeline, hookimpl

worldatlas_hook_version = 1

class Extra(Panel):
    name = "extra"
    metric = "trajan"
    def figures(self, scored):
        kept = scored.array("kept")
        total = "nothing" if kept is None else float(kept.sum())
        yield Table(title="<b>Kept", columns=["sum"], rows=[[total]])
        yield Timeline(title="Empty", values=[None, float("nan")])
        yield Timeline(title="Flat", values=np.zeros(3))
        point = Curve(label="a", points=[[1, 1], [np.nan, 0]])
        yield Plot(title="Still", curves=[point], equal_axes=True)
        raise KeyError("oops")

@hookimpl
def worldatlas_panels():
    return [Extra]
"""


def titles(index):
    return {re.search("<h1><bdi>(.*)</bdi>", page.read_text())[1] for page in video_pages(index)}


def manifest(index):
    return json.loads((index.parent / "curated_same_case_manifest.json").read_text())


def test_upstream_reports_keep_their_numbers_and_every_link_leads_to_a_file(worldatlas, tmp_path):
    runs = [CONFORMANCE / name for name in ("steady", "patchy", "archived")]
    result = worldatlas("report", *runs, "--out", "site", "--by", "style")
    assert (result.exit_code, result.stdout.strip()) == (0, "site/index.html")
    site = tmp_path / "site"
    assert (site / ".worldatlas").read_bytes() == b""
    stored = json.loads((site / "leaderboard.json").read_text())
    assert stored == leaderboard(runs, by="style").to_dict()
    pages = list(site.rglob("*.html"))
    assert len(pages) == 1 + 3 + 11
    for page in pages:
        for target in re.findall('(?:href|src|poster)="(?!#|data:)([^"#]*)', page.read_text()):
            assert (page.parent / target).resolve().is_relative_to(site)
            assert (page.parent / target).is_file()


def test_a_large_run_has_pages_for_its_extremes_and_those_asked_for(tmp_path):
    run = trajan_run(tmp_path / "run", np.linspace(0, 1, 200))
    index = report(run, tmp_path / "site", samples="v100")
    assert titles(index) == {"v000", "v001", "v002", "v100", "v197", "v198", "v199"}
    assert model_pages(index)[0].read_text().count('<th scope="row">') == 200
    assert titles(report(run, tmp_path / "site", extremes=1)) == {"v000", "v199"}
    assert not titles(report(run, tmp_path / "site", extremes=0))


def test_the_first_page_leads_to_the_cases_that_differ_most(tmp_path):
    """None of the three is among a model's best or worst, and a frozen model does not hide them."""
    scores = np.linspace(0, 1, 200)
    other = scores.copy()
    other[[80, 100, 120, 140]] += [0.1, -0.3, 0.2, 0.01]
    runs = motion_run(tmp_path / "a", scores), motion_run(tmp_path / "b", other)
    index = report(
        [*runs, motion_run(tmp_path / "frozen", scores * 0, CREEPING)], tmp_path / "site"
    )
    links = re.findall('class="contrast" href="(.*?)#trajan', index.read_text())
    pages = [words((index.parent / link).read_text()) for link in links]
    assert [page[:4] for page in pages] == ["v100", "v120", "v080"]
    assert re.search(r"50\.3 a place .* 20\.3 b place", pages[0])


def test_a_run_that_grows_while_the_report_is_written(monkeypatch, tmp_path):
    run, write_site = trajan_run(tmp_path / "run", [0.5]), site.write_site

    def grow_first(*arguments):
        with (run / "per_sample_scores.jsonl").open("a") as file:
            file.write(json.dumps({"sample_id": "late", "metrics": trajan(1)}) + "\n")
        write_site(*arguments)

    monkeypatch.setattr("worldatlas_core._tools.report.write_site", grow_first)
    assert titles(report(run, tmp_path / "site")) == {"v000"}


@pytest.mark.parametrize(
    ("value", "text"),
    [(3.37e-13, "0"), (-1e-9, "0"), (2.5e-5, "0.000025"), (0.123456, "0.1235"), (2e7, "20000000")],
)
def test_details_are_rounded(value, text, tmp_path):
    run = write_run(tmp_path / "run", rows([trajan(0.5, details={"gap": [value]})]))
    assert f"<dd>{text}</dd>" in video_pages(report(run, tmp_path / "site"))[0].read_text()


def test_only_a_report_is_replaced_and_only_by_a_whole_one(tmp_path):
    run = trajan_run(tmp_path / "run", [0.5])
    for out in (run, run / "per_sample_scores.jsonl"):
        with pytest.raises(UsageError, match="not a report"):
            report(run, out)
    with pytest.raises(UsageError, match="mean `v000`"):
        report(run, tmp_path / "site", samples=["v00"])
    assert not (tmp_path / "site").exists()

    index = report(run, tmp_path / "site")
    (index.parent / "notes.txt").write_text("mine")
    before = sorted(index.parent.rglob("*"))
    with pytest.raises(UsageError):
        report(tmp_path / "absent", index.parent)
    assert sorted(index.parent.rglob("*")) == before
    assert sorted(report(run, index.parent).parent.rglob("*")) == before


def test_ids_never_become_paths(tmp_path):
    ids = ["../../escape", "/absolute", "a/b", "a_b", "A_B", "CON", "x" * 400, "\ud800\0"]
    content = [{"sample_id": name, "prediction_path": name, "metrics": trajan(1)} for name in ids]
    index = report(
        write_run(tmp_path / "run", content, model="../model"), tmp_path / "out" / "site"
    )
    assert len({page.name.lower() for page in video_pages(index)}) == len(ids)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["site"]


@pytest.mark.parametrize(
    ("fate", "reason"),
    [("deleted", "moved or deleted"), ("replaced", "changed since it was scored")],
)
def test_a_lost_video_leaves_its_numbers(fate, reason, tmp_path):
    clip = write_video(tmp_path / "clip.mp4", street(0)[:3])
    run = worldatlas_core.score(
        clip, metrics=["optical_flow_aepe"], policies="benchmark", out=tmp_path / "run"
    )
    write_video(clip, street(1)) if fate == "replaced" else clip.unlink()
    text = video_pages(report(run, tmp_path / "site"))[0].read_text()
    assert reason in text
    assert "<video" not in text
    assert f"{100 * run.rows[0].metrics['optical_flow_aepe'].normalized:.1f}" in text
    assert "Round-trip error per frame pair" in text
    assert "Worst pair" in text


@pytest.mark.parametrize(
    ("source", "size", "count"),
    [
        ("large", (540, 360), 2),
        ("odd", (32, 20), 2),
        ("frames", (256, 192), FRAMES),
        ("one of two clips", (256, 192), FRAMES),
        ("cropped", (20, 10), 2),
        ("long", (16, 16), 500),
    ],
)
def test_previews_are_small_h264(source, size, count, tmp_path):
    shapes = {"large": (2, 800, 1200, 3), "odd": (2, 21, 33, 3), "long": (1000, 16, 16, 3)}
    shapes["cropped"] = shapes["odd"]
    info = {"video": video(frames=2, crop=[4, 2, 20, 10])} if source == "cropped" else {}
    if source not in shapes:
        for clip in range(1 if source == "frames" else 2):
            for index, frame in enumerate(street(0)):
                save_image(tmp_path / "frames" / f"a_{clip:06}_{index:04}.png", frame)
        name = "frames" if source == "frames" else "frames/a_000001_*"
    else:
        name = f"{source}.mov"
        write_video(tmp_path / name, np.zeros(shapes[source], np.uint8), lossless=True)
    run = write_run(tmp_path / "run", rows([trajan(1)], prediction_path=f"../{name}", **info))
    (preview,) = report(run, tmp_path / "site").parent.glob("media/*.mp4")
    with av.open(preview) as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.codec_context.pix_fmt) == ("h264", "yuv420p")
        assert ((stream.codec_context.width, stream.codec_context.height), stream.frames) == (
            size,
            count,
        )


@pytest.mark.parametrize(
    "name", ["kept.npy", "../secret.npy", "link.npy", "pickle.npy", "gone.npy"]
)
def test_a_plugins_panel_reads_only_arrays_of_the_run(name, install_plugin, tmp_path):
    install_plugin("panel_plugin", PANEL_PLUGIN)
    run = write_run(tmp_path / "run", rows([trajan(0.5, details={"kept_file": name})]))
    np.save(run / "kept.npy", [4000.0, 321.0])
    np.save(run / "pickle.npy", np.array([4321], object))
    shutil.copy(run / "kept.npy", tmp_path / "secret.npy")
    (run / "link.npy").symlink_to(tmp_path / "secret.npy")
    text = video_pages(report(run, tmp_path / "site"))[0].read_text()
    assert (">4321<" if name == "kept.npy" else ">nothing<") in text
    assert re.findall("<h4>(.*)</h4>", text) == ["&lt;b&gt;Kept", "Flat", "Still"]
    assert "nan" not in text
    assert "The panel extra failed: KeyError" in text


@pytest.mark.parametrize(
    ("values", "options", "ticks"),
    [
        ([1, 0.998], {"higher_is_better": True}, ["0", "0.5", "1"]),
        ([0.1, 0.2], {"unit": "px", "value_range": (0, 4)}, ["0", "1", "2", "3", "4"]),
        ([0.1, 8], {"unit": "px", "value_range": (0, 4)}, ["0", "2", "4", "6", "8"]),
        ([50, 50.1], {"unit": "px"}, ["0", "20", "40"]),
    ],
)
def test_a_timelines_scale_does_not_magnify_a_small_change(values, options, ticks):
    chart = charts.timeline(worldatlas_core.Timeline(title="", values=values, **options), None)
    assert [label for _, label in chart.y.ticks(4)] == ticks


@pytest.mark.parametrize("equal_axes", [False, True])
def test_a_plot_spans_at_least_its_stated_ranges(equal_axes):
    curves = [worldatlas_core.Curve(label="path", points=[[0, 0], [0.001, 0.002]])]
    ranges = {"x_range": (-1, 1), "y_range": (-30, 30), "equal_axes": equal_axes}
    chart = charts.plot(worldatlas_core.Plot(title="", curves=curves, **ranges))
    assert chart.x.low <= -1
    assert chart.x.high >= 1
    assert chart.y.low <= -30
    assert chart.y.high >= 30
    assert chart.description == "path: x 0 to 0.001, y 0 to 0.002."


def test_a_metric_without_a_panel_gets_its_numbers(score, tmp_path):
    run = score(np.full((3, 16, 16, 3), 51, np.uint8))
    text = video_pages(report(run, tmp_path / "site"))[0].read_text()
    assert f">{100 * run.rows[0].metrics['brightness'].normalized:.1f}</b>" in text


def test_a_metric_that_is_not_installed_shows_whatever_it_stored(tmp_path):
    run = write_run(tmp_path / "run", rows([{"beauty": {"raw": {"mood": "calm", "votes": [1]}}}]))
    index = report(run, tmp_path / "site")
    assert "no installed plugin provides them: beauty" in index.read_text()
    assert "mood: calm; votes: (1)" in video_pages(index)[0].read_text()


def test_a_retry_shows_the_measured_result(tmp_path):
    content = [{"sample_id": "a", "error": "gone"}, {"sample_id": "a", "metrics": aepe(0.298)}]
    for name, order in {"before": content, "after": content[::-1]}.items():
        index = report(write_run(tmp_path / name, order), tmp_path / "site")
        assert ">75.0</b>" in video_pages(index)[0].read_text()


def test_a_same_input_example_and_its_audit_record(tmp_path):
    clip = street(0)
    runs = [
        clip_run(tmp_path / "good", 0.1, clip, clip[0]),
        clip_run(tmp_path / "poor", 0.696, clip[:, ::2, ::2].repeat(2, 1).repeat(2, 2), clip[0]),
    ]
    index = report(runs, tmp_path / "site", extremes=0)
    (example,) = manifest(index)["examples"]
    assert (example["high"]["model"], example["low"]["model"]) == ("good", "poor")
    assert (example["gap"], example["prompt"]) == (pytest.approx(0.5), PROMPT)
    assert example["rank_score"] == pytest.approx((0.5 - 0.35 * 0.2) / 0.4)
    verified = example["input_verification"]
    assert min(verified["high_inliers"], verified["low_inliers"]) >= 40
    for asset in ("input_asset", "high_asset", "low_asset"):
        assert example[asset].removesuffix(".mp4") in index.read_text()
        assert (index.parent / example[asset]).is_file()
    (page,) = video_pages(index)
    assert f'href="videos/{page.name}#' in index.read_text()
    assert page.read_text().count("<video") == 2


@pytest.mark.parametrize(
    ("start", "fields", "reason"),
    [
        ("another street", {}, "first frame of poor does not match"),
        ("a blank", {}, "(0 inliers)"),
        ("the input", {"prompt_target": "A beach."}, "different prompts"),
        ("the input", {"prompt_target": None, "fields": {"prompt": "Sand."}}, "different prompts"),
        ("the input", {"prediction_path": "gone.mp4"}, "video of poor cannot be read"),
        ("the input", {"prediction_path": "../good.mp4"}, "same video"),
    ],
)
def test_unverified_pairs_are_not_shown(start, fields, reason, tmp_path):
    clip = street(0)
    other = {"another street": street(1), "a blank": clip * 0, "the input": clip}[start]
    runs = [
        clip_run(tmp_path / "good", 0.1, clip, clip[0]),
        clip_run(tmp_path / "poor", 0.7, other, other[0], **fields),
    ]
    index = report(runs, tmp_path / "site", extremes=0)
    assert not manifest(index)["examples"]
    assert reason in manifest(index)["rejected"][0]["reason"]
    assert "contrast example" not in index.read_text()


def test_a_gap_that_rounds_to_nothing_is_no_example(tmp_path):
    clip = street(0)
    runs = [
        clip_run(tmp_path / "good", 0.1, clip, clip[0]),
        clip_run(tmp_path / "alike", 0.1001, clip[:3], clip[0]),
    ]
    assert not manifest(report(runs, tmp_path / "site", extremes=0))["examples"]


@pytest.mark.parametrize(
    ("other", "count"), [("worldscore_room_unsteady.mp4", 1), ("cameractrl_kitchen.gif", 0)]
)
def test_generated_videos_of_one_image_match_it(other, count, footage, tmp_path):
    """The two videos of the room differ in size and framing."""
    first = str(footage / "generated" / "worldscore_room_steady.mp4")
    runs = [
        write_run(tmp_path / name, rows([aepe(error)], prediction_path=path, reference_path=first))
        for name, error, path in [("a", 0.1, first), ("b", 0.5, str(footage / "generated" / other))]
    ]
    assert len(manifest(report(runs, tmp_path / "site", extremes=0))["examples"]) == count
