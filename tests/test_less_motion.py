"""A model that does less wins no comparison and no leaderboard, in any format."""

import csv
import io
import json
import re
from pathlib import Path

import attrs
import cv2
import numpy as np
import pytest
from lesser_clips import read_frames
from report_runs import CREEPING, motion_run
from stored_runs import aepe, failure, rot_err, rows, strict, trajan, video, write_run

import worldatlas_core as wa
from worldatlas_core.testing import render_clip

MODELS = Path(__file__).parent.parent / "examples" / "models"
SCORES = np.linspace(0.5, 0.7, 6)


@pytest.fixture
def baseline(tmp_path):
    return motion_run(tmp_path / "old", SCORES, 0.01)


@pytest.mark.parametrize(
    ("gain", "motion", "verdict", "status"),
    [
        (0.2, 0.0049, "less motion", 1),
        (0, 0.0049, "less motion", 1),
        (-0.2, 0.0049, "worse", 1),
        (0.2, 0.005, "better", 0),
        (0.2, 0.03, "better", 0),
    ],
)
def test_the_verdict_turns_at_half_the_motion(
    gain, motion, verdict, status, baseline, worldatlas, tmp_path
):
    new = motion_run(tmp_path / "new", SCORES + gain, motion)
    done = worldatlas("compare", baseline, new, "--fail-on-drop", "--json")
    (difference,) = json.loads(done.stdout)["differences"]
    assert (difference["verdict"], done.exit_code) == (verdict, status)
    assert difference["motion_ratio"] == pytest.approx(motion / 0.01)


def test_a_run_without_motion_is_never_better(baseline, worldatlas, tmp_path):
    new = write_run(tmp_path / "new", rows(trajan(score) for score in SCORES + 0.2))
    done = worldatlas("compare", baseline, new, "--fail-on-drop")
    assert done.exit_code == 2
    assert "not comparable" in done.stdout
    assert "Scoring both runs again measures it" in done.stdout


def test_every_word_for_standing_still_means_the_same():
    frozen = render_clip("frozen", 6)
    words = [*sorted(wa.STILL_WORDS), "No-Op"]
    samples = [wa.Sample(word, frames=frozen, fields={"camera_path": word}) for word in words]
    for row in wa.score(samples, metrics="optical_flow_aepe,camera_error").rows:
        assert [result.normalized for result in row.metrics.values()] == pytest.approx([1, 1])


def test_one_fast_video_does_not_hide_five_frozen_ones(baseline, tmp_path):
    new = motion_run(tmp_path / "new", SCORES + 0.2, [0.08] + [CREEPING] * 5)
    assert wa.compare(baseline, new).differences[0].verdict == "less motion"


def test_the_ratio_of_motion_is_that_of_the_two_amounts(baseline, worldatlas, tmp_path):
    new = motion_run(tmp_path / "new", SCORES, [0.04, 0.002, 0.001, 0.003, 0.001, 0.002])
    printed = worldatlas("compare", baseline, new).stdout
    old, now, ratio = map(float, re.search(r"([\d.]+)% to ([\d.]+)% \(x(.*)\)", printed).groups())
    assert (old, now / old) == (16, pytest.approx(ratio, abs=0.005))
    assert f"moves only {ratio} times" in printed
    assert wa.leaderboard(new).cells[0].motion == pytest.approx(now / 100, rel=0.005)


def test_motion_is_compared_by_the_second(tmp_path):
    def run(name, fps):
        results = [strict(score, motion=0.3 / fps) for score in SCORES]
        return write_run(tmp_path / name, rows(results, video=video(fps=fps, frames=fps)))

    (found,) = wa.compare(run("slow", 12), run("fast", 30)).differences
    assert (found.verdict, found.motion_ratio) == ("no clear difference", pytest.approx(1))
    assert found.motion == pytest.approx(0.3)


def test_a_slower_leader_ranks_last_but_its_lone_rival_is_not_the_best(baseline, tmp_path):
    board = wa.leaderboard([baseline, motion_run(tmp_path / "new", SCORES + 0.2, 0.002)])
    assert [(c.model, c.rank, c.best, c.flattered) for c in board.cells] == [
        ("old", 1, False, None),
        ("new", 2, False, "moves far less"),
    ]
    assert not board.warnings


@pytest.mark.parametrize(
    ("motion", "verdict", "best"),
    [(0.011, "better", ["new"]), (0.002, "less motion", []), (0, "less motion", ["boils"])],
    ids=["calmer", "far calmer", "frozen"],
)
def test_the_rule_holds_under_the_strict_policies(motion, verdict, best, tmp_path):
    boils = write_run(tmp_path / "boils", rows([strict(0.1, motion=0.02)] * 6, video=video()))
    new = write_run(tmp_path / "new", rows([strict(0.8, motion=motion)] * 6, video=video()))
    assert wa.compare(boils, new).differences[0].verdict == verdict
    assert [cell.model for cell in wa.leaderboard([boils, new]).cells if cell.best] == best
    backwards = wa.compare(new, boils).differences[0].verdict
    assert backwards == ("worse" if verdict == "better" else "not comparable")


@pytest.mark.parametrize("others", [[0.01, 0.01, 0.03], [0.03, 0.03, 0.001]])
def test_a_leader_with_under_half_of_any_rivals_motion_is_not_the_best(others, tmp_path):
    rivals = [motion_run(tmp_path / "abc"[n], SCORES, one) for n, one in enumerate(others)]
    board = wa.leaderboard([motion_run(tmp_path / "calm", SCORES + 0.2, 0.01), *rivals])
    (calm,) = (cell for cell in board.cells if cell.model == "calm")
    assert not calm.best
    assert calm.flattered or "0.33 times as much as c, so it is not called" in calm.notes[-1]


def test_a_run_has_one_motion_in_every_table_and_in_its_scalars(tmp_path):
    content = rows([strict(0.5, motion=m) | aepe(0.1, details={"motion": m}) for m in (0.001, 0.1)])
    content[0]["metrics"] |= failure("trajan", "out of memory")
    run = write_run(tmp_path / "run", [row | {"video": video()} for row in content])
    amounts = [cell.motion for cell in wa.leaderboard(run).cells]
    assert [*amounts, wa.read_run(run).scalars()["motion"]] == pytest.approx([0.16] * 3)


def test_amounts_of_two_versions_of_the_measure_do_not_compare(baseline, tmp_path):
    results = [trajan(s, details={"motion": 0.001, "motion_version": "9"}) for s in SCORES + 0.2]
    (found,) = wa.compare(baseline, write_run(tmp_path / "new", rows(results))).differences
    assert (found.verdict, found.motion_ratio) == ("not comparable", None)


def errors(folder, values, flattered=0, words="goes the wrong way"):
    details = [{"flattered": words}] * flattered + [{}] * (len(values) - flattered)
    return write_run(folder, rows(rot_err(v, **d) for v, d in zip(values, details, strict=True)))


def test_a_flattered_figure_wins_in_no_format(worldatlas, tmp_path):
    good, words = errors(tmp_path / "good", SCORES), "turns too little"
    runs = [
        errors(tmp_path / "lazy", SCORES / 10, 6, words),
        good,
        errors(tmp_path / "poor", SCORES + 1),
    ]
    done = worldatlas("compare", good, runs[0], "--fail-on-drop")
    assert done.exit_code == 1
    assert all(part in done.stdout for part in ("less motion", f"lazy {words} in 6 of 6"))
    assert wa.compare(runs[0], good).differences[0].verdict == "not comparable"

    board = wa.leaderboard(runs)
    site = wa.report(runs, tmp_path / "site", extremes=0).parent
    expected = [
        ("good", "1", "True", ""),
        ("poor", "2", "False", ""),
        ("lazy", "3", "False", words),
    ]
    for text in (board.to_csv(), (site / "leaderboard.csv").read_text()):
        records = csv.DictReader(io.StringIO(text))
        assert [(r["model"], r["rank"], r["best"], r["flattered"]) for r in records] == expected
    wide = csv.DictReader(io.StringIO(board.to_csv(wide=True)))
    assert {r["model"]: r["rot_err.rank"] for r in wide} == {"good": "1", "poor": "2", "lazy": "3"}
    assert json.loads((site / "leaderboard.json").read_text()) == board.to_dict()
    page = (site / "index.html").read_text()
    (figure,) = (path for path in wa.plot(runs, tmp_path / "figures") if "scores" in path.name)
    caption = figure.with_suffix(".caption.txt").read_text()
    for pattern, text in [
        (r"\\textbf\{([\d.]+)", board.to_latex()),
        (r"\*\*([\d.]+)", board.to_markdown()),
        (r"\*\*([\d.]+)", board.to_markdown(wide=True)),
        (r'(?s)score best.*?"value">([\d.]+)', page),
        (r"font(?:-weight)?: 700[^>]*>([\d.]+)", figure.read_text() + caption),
    ]:
        assert {float(one) for one in re.findall(pattern, text)} == {0.6}
        assert words in " ".join(re.sub("<[^>]*>", " ", text).split())


def test_a_lead_that_rests_on_a_few_flattered_videos_does_not_count(tmp_path):
    old = errors(tmp_path / "old", [1.0] * 30)
    for name, rest, verdict in [("lazy", 1.01, "less motion"), ("good", 0.5, "better")]:
        new = errors(tmp_path / name, [0.1] * 12 + [rest] * 18, flattered=12)
        assert wa.compare(old, new).differences[0].verdict == verdict
        assert wa.leaderboard([old, new]).cells[0].model == ("old" if rest > 1 else name)


def test_no_verdict_depends_on_which_other_metrics_ran(tmp_path):
    def run(name, error, motion):
        results = [rot_err(error) | trajan(0.5, details={"motion": motion})] * 6
        return write_run(tmp_path / name, rows(results, video=video()))

    runs = run("moving", 0.2, 0.01), run("frozen", 0.1, 0)
    together = {one.metric: one for one in wa.compare(*runs).differences}
    assert [one.verdict for one in together.values()] == ["better", "less motion"]
    for name, one in together.items():
        assert wa.compare(*runs, metrics=name).differences[0].verdict == one.verdict


def scored(model, clip, metric="flicker", **fields):
    """Five cases of one clip, which is measured once."""
    run = wa.score(wa.Sample("0", frames=np.array(clip), fields=fields), metrics=metric)
    copies = (attrs.evolve(run.rows[0], sample_id=str(n)) for n in range(5))
    return wa.Run(model=model, rows=tuple(copies))


def judged(old, new):
    """The new model's verdict, and the best model."""
    (found,) = wa.compare(old, new).differences
    return found, [cell.model for cell in wa.leaderboard([old, new]).cells if cell.best]


def flickering(clip):
    return (clip * (0.85 + 0.15 * (np.arange(len(clip)) % 2))[:, None, None, None]).astype("u1")


def watermarked(clip):
    style = cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255)
    return [cv2.putText(clip[0].copy(), "AI", (10 + n, 20), *style) for n in range(len(clip))]


@pytest.fixture(scope="module")
def street():
    return read_frames(MODELS / "tuned" / "street_1.mp4")


@pytest.mark.parametrize(
    ("lesser", "verdict", "said"),
    [
        (watermarked, "less motion", "moves"),
        (lambda clip: clip[np.resize([0, 1, 2, 3, 2, 1], len(clip))], "less motion", "moves"),
        (lambda clip: clip[:3], "not comparable", "score old with frames.count=3"),
    ],
    ids=["watermark", "to and fro", "three frames"],
)
def test_a_clip_that_does_less_does_not_beat_a_faulty_one(lesser, verdict, said, street):
    found, best = judged(scored("old", flickering(street)), scored("new", lesser(street)))
    assert (found.verdict, said in found.notes[0]) == (verdict, True)
    assert "new" not in best


def test_a_fixed_camera_does_not_excuse_a_frozen_scene(street):
    walking = np.repeat(street[:1], len(street), axis=0)
    for n, frame in enumerate(walking):
        frame[30:90, 10 + 4 * n : 50 + 4 * n] = street[0, -60:, :40]
    clips = {"old": flickering(walking), "new": walking[[0] * len(walking)]}
    found, best = judged(*(scored(*item, camera_path="fixed") for item in clips.items()))
    assert (found.verdict, found.difference > 0, best) == ("less motion", True, ["old"])


@pytest.mark.parametrize("metric", ["psnr", "flicker"])
def test_stillness_is_right_where_the_true_video_is_as_still(metric, street):
    moving, still = flickering(street[:8]), street[[0] * 8]
    clips = {"wandering": moving, "still": still ^ 1}
    found, best = judged(*(scored(*item, metric, gt_video=still) for item in clips.items()))
    assert (found.verdict, best) == ("better", ["still"])


def test_motion_beyond_the_true_videos_is_not_held_against_the_rest(tmp_path):
    def run(name, gain, motion):
        details = {"motion": motion, "true_motion": 0.01}
        return write_run(tmp_path / name, rows(trajan(s + gain, details=details) for s in SCORES))

    runs = run("wild", 0, 0.05), [run("right", 0.2, 0.01), run("slow", 0.2, 0.004)]
    assert [one.verdict for one in wa.compare(*runs).differences] == ["better", "less motion"]
