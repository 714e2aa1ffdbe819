"""What a report concludes: which model is better, how sure that is, and what stands in bold."""

import re
from pathlib import Path

import numpy as np
import pytest
from report_runs import CREEPING, model_pages, motion_run, video_pages, words
from stored_runs import EMBEDDED, aepe, failure, rows, trajan, trajan_run, video, write_run

from worldatlas_core import report

SCORES = np.linspace(0.5, 0.7, 6)
NOISE = np.array([0.05, -0.04, 0.05, -0.04, 0.05, -0.04])

ERROR_PLUGIN = """
import worldatlas_core as wa

worldatlas_hook_version = 1

class Slip(wa.Policy):
    metric = name = "slip"
    def score(self, evidence, request, video):
        raise NotImplementedError

class Slips(wa.Panel):
    metric = name = "slip"
    def figures(self, scored):
        return ()
    def headline(self, scored):
        return f"It slipped <by> {scored.result.raw}."
    def overview(self, results):
        yield wa.Table(title="All slips", columns=["most"], rows=[[max(r.raw for r in results)]])

@wa.hookimpl
def worldatlas_metrics():
    yield wa.Metric(
        name="slip", title="Slip", summary="How far it slips.", evidence=wa.Evidence,
        evidence_from="trajan", policy="slip", unit="m", lower_is_better=True,
    )

@wa.hookimpl
def worldatlas_policies():
    return [Slip]

@wa.hookimpl
def worldatlas_panels():
    return [Slips]

@wa.hookimpl
def worldatlas_warnings():
    yield wa.WarningCode("icy", "The road is icy.", "Spread grit.")
"""


@pytest.fixture
def opening(tmp_path):
    """Report on some runs. Returns the words before the scores, and the scores in bold."""

    def read(*runs, **options):
        text = report(runs, tmp_path / "site", extremes=0, **options).read_text()
        top, scores = re.split('<h2 id="(?:scores|rankings)">', text)[:2]
        bold = re.findall(r'score best.*?class="value">(.*?)<', scores, re.DOTALL)
        return words(top.partition("</h1>")[2]), bold

    return read


def test_a_clear_lead_comes_with_its_size_and_interval(opening, tmp_path):
    runs = motion_run(tmp_path / "old", SCORES), motion_run(tmp_path / "new", SCORES + 0.1)
    assert opening(*runs) == (
        "new is clearly the best on TRAJAN. On TRAJAN, new leads old by 10.00 points over 6 shared "
        "videos (95% interval 10.00 to 10.00).",
        ["70.00"],
    )


@pytest.mark.parametrize(
    ("old", "new", "doubt"),
    [
        (SCORES, SCORES + NOISE, "could be chance"),
        (SCORES[:3], SCORES[:3] + 0.2, "needs at least 5 videos"),
        (SCORES, SCORES, "are level"),
        (SCORES, [*(SCORES - 0.02), 1, 1], "The order differs on the videos that both have"),
    ],
)
def test_a_doubtful_lead_is_no_win(old, new, doubt, opening, tmp_path):
    said, _ = opening(motion_run(tmp_path / "old", old), motion_run(tmp_path / "new", new))
    assert said.startswith("There is no clear winner on TRAJAN.")
    assert doubt in said


def test_a_winner_must_beat_every_model_not_only_the_second(opening, tmp_path):
    scores = {"first": SCORES, "second": SCORES - 0.01, "third": SCORES - 0.02 + 4 * NOISE - 0.02}
    said, _ = opening(*(motion_run(tmp_path / name, own) for name, own in scores.items()))
    assert "no clear winner on TRAJAN. On TRAJAN, first leads third" in said


def test_a_model_that_barely_moves_never_wins(opening, tmp_path):
    base = motion_run(tmp_path / "base", SCORES)
    frozen = motion_run(tmp_path / "frozen", SCORES + 0.3, CREEPING)
    said, bold = opening(frozen, base)
    assert said.startswith(
        "Prefer base: frozen barely moves, so its lead on TRAJAN does not count."
    )
    assert "frozen barely moves in 6 of 6 videos." in said
    assert bold == ["60.00"]
    for page in [
        tmp_path / "site" / "index.html",
        model_pages(tmp_path / "site" / "index.html")[1],
    ]:
        assert re.search(r"90\.00 .{0,60}motion 0\.48% ?barely moves", words(page.read_text()))

    said, bold = opening(frozen, base, motion_run(tmp_path / "poor", SCORES - 0.1))
    assert "base is clearly the best of the rest on TRAJAN" in said
    assert bold == ["60.00"]

    said, bold = opening(frozen, motion_run(tmp_path / "stuck", SCORES, CREEPING))
    assert said.startswith("Each of frozen and stuck barely moves.")
    assert not bold


def test_a_leader_that_moves_far_less_leaves_no_winner(opening, tmp_path):
    calm = motion_run(tmp_path / "calm", SCORES + 0.1, 0.004)
    lively = motion_run(tmp_path / "lively", SCORES)
    said, bold = opening(calm, lively)
    assert said.startswith("calm moves far less than lively, so its lead on TRAJAN does not count.")
    assert "calm moves only 0.40 times as much as lively." in said
    assert not bold

    others = [motion_run(tmp_path / name, SCORES - 0.1, 0.005) for name in "ab"]
    said, _ = opening(calm, lively, *others)
    assert "no clear winner" in said
    assert "calm moves only 0.40 times as much as lively, which inflates its score." in said


def test_what_may_flatter_a_winner_is_said(opening, tmp_path):
    base = motion_run(tmp_path / "base", SCORES)
    said, _ = opening(base, motion_run(tmp_path / "patchy", SCORES + 0.1, [CREEPING] + [0.01] * 5))
    assert said.startswith("patchy is clearly the best"), "its other five videos suffice"
    assert "barely moves in 1 of 6 videos" in (tmp_path / "site" / "index.html").read_text()

    said, _ = opening(base, trajan_run(tmp_path / "unknown", SCORES + 0.1))
    assert "Motion is unknown" in said

    content = rows([*(trajan(0.9) for _ in range(5)), failure("trajan", "out of memory")])
    said, _ = opening(base, write_run(tmp_path / "brittle", content))
    assert "Some scores are missing: 1 of 6 videos for brittle." in said
    assert "custom" not in said


def test_one_video_makes_no_winner_and_no_tie(opening, tmp_path):
    said, bold = opening(motion_run(tmp_path / "a", [0.2]), motion_run(tmp_path / "b", [0.9]))
    assert "A verdict needs at least 5 videos" in said
    assert not bold
    assert not re.search("best|chance", said)


def test_a_gap_over_other_videos_than_the_scores_says_so(tmp_path):
    runs = motion_run(tmp_path / "whole", [*SCORES, 1]), motion_run(tmp_path / "part", SCORES - 0.1)
    index = report(runs, tmp_path / "site", extremes=0, names={"whole": "Ours"}, intervals=False)
    said = words(index.read_text())
    assert re.search(r"Against Ours .* -10\.00worse 50\.00 against 60\.00on 6 shared videos", said)
    assert "95%" not in index.read_text()


def test_models_that_win_different_metrics(opening, tmp_path):
    moving = {"details": {"motion": 0.01}}
    runs = [
        write_run(tmp_path / name, rows([trajan(score, **moving) | aepe(score, **moving)] * 5))
        for name, score in {"a": 0.2, "b": 0.6}.items()
    ]
    said, _ = opening(*runs)
    assert said.startswith("No model is the best at everything.")
    assert "a is clearly the best on AEPE" in said
    assert "b is clearly the best on TRAJAN" in said


def test_models_of_different_methods_are_not_compared(opening, tmp_path):
    official = write_run(tmp_path / "official", rows([aepe(0.1)] * 5))
    said, bold = opening(official, write_run(tmp_path / "light", rows([aepe(0.5, **EMBEDDED)] * 5)))
    assert said.startswith("The models cannot be compared.")
    assert said.endswith("On Shape stability, results of different methods are ranked apart.")
    assert not bold


def test_errors_in_a_unit_of_rows_without_a_video(install_plugin, tmp_path):
    install_plugin("error_plugin", ERROR_PLUGIN)

    def run(name, errors, **details):
        shared = {"backend": "proxy", "policy": "slip", "eligibility_status": "diagnostic"}
        results = ({"slip": {"raw": raw, "details": details, **shared}} for raw in errors.tolist())
        return write_run(tmp_path / name, rows(results))

    runs = run("loose", SCORES / 10, warnings=["icy"]), run("tight", SCORES / 100)
    index = report(runs, tmp_path / "site", extremes=1)
    said = words(index.read_text())
    assert "tight is clearly the best on Slip. On Slip, tight leads loose by 0.054 m" in said
    assert re.search(r"Slip m, lower is better tight 0\.006 m .* loose 0\.06 m", said)
    assert "Check the scores on Slip" in said
    assert "The road is icy. MethodSpread grit. (icy) loose, on 6 videos" in said
    for page, most in zip(model_pages(index), ["0.07", "0.007"], strict=True):
        assert f"All slips most {most} " in words(page.read_text())

    worst = re.search('class="thumbnail" href="(.*?)#(.*?)"', index.read_text())
    source = (index.parent / worst[1]).read_text()
    assert f'id="{worst[2]}"' in source
    assert "0.07 m loose place 6 of its 6 videos It slipped <by> 0.0" in words(source)
    assert "Slip m, lower is better" in words(source)
    assert "The road is icy." in words(source)


def test_a_video_begins_with_its_lowest_score_and_folds_the_method_away(tmp_path):
    metrics = aepe(0.1, **EMBEDDED) | trajan(0.3, eligibility_status="diagnostic")
    run = write_run(tmp_path / "run", rows([metrics], video=video()))
    index = report(run, tmp_path / "site")
    source = video_pages(index)[0].read_text()
    heads = [words(one) for one in re.findall("<h2>(.*?)<small", source)]
    assert heads == ["TRAJAN", "Shape stability optical_flow_aepe"]
    for page in index.parent.rglob("*.html"):
        unfolded = words(re.sub("(?s)<details.*?</details>", "", page.read_text()))
        assert unfolded.count("not comparable") == 1
        assert "dis 1" not in unfolded


def test_each_notice_is_said_once_and_needs_no_terminal(tmp_path):
    def run(name, width):
        details = {"warnings": ["static"], "motion": 0.01}
        metrics = aepe(0.1, details=details) | trajan(0.3, details=details)
        absent = {"backend": "geometric", "eligibility_status": "not_applicable"}
        metrics["camera_error"] = absent | {"error": "nothing was asked: give a `camera_path`"}
        metrics["motion_magnitude"] = aepe(3, **EMBEDDED)["optical_flow_aepe"] | {"policy": "mean"}
        metrics |= failure("flicker", "the videos are out of step. Set frames.gt_start=2")
        return write_run(tmp_path / name, rows([metrics] * 2, video=video(width)))

    index = report([run("wide", 832), run("narrow", 416)], tmp_path / "site")
    for page in index.parent.rglob("*.html"):
        source = re.sub(
            '(?s)<details.*?</details>|<code class="metric-key.*?>.*?>', "", page.read_text()
        )
        seen = " ".join([words(source), *re.findall('(?:title|aria-label)="([^"]*)"', source)])
        assert not re.findall(r"--\w+|\bdis\b|custom|units|polic|\w+_\w+|magnitude", seen)
        assert "nothing was asked" not in seen
        assert seen.count("do not compare") == (page.parent.name == "videos")
        for notice in ("under 5 videos", "differ in size"):
            assert seen.count(notice) == (page.parent.name != "videos")


def test_a_run_without_motion_shows_none_and_is_never_clearly_the_best(tmp_path):
    index = report(Path(__file__).parent / "release_1" / "run", tmp_path / "site")
    for page in index.parent.rglob("*.html"):
        said = words(page.read_text())
        assert not re.search(r"[Mm]otion ~?\d", said)
        assert "The panel" not in said
    assert all(page.read_text().count('class="timeline') >= 2 for page in video_pages(index))

    new = write_run(tmp_path / "new", rows(trajan(score) for score in SCORES + 0.1))
    index = report([motion_run(tmp_path / "old", SCORES), new], tmp_path / "site")
    assert "There is no clear winner" in words(index.read_text())
