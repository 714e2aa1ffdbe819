"""Paired comparison with a baseline."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from report_runs import motion_run
from scipy import stats
from stored_runs import (
    CONFORMANCE,
    EMBEDDED,
    aepe,
    failure,
    rot_err,
    rows,
    strict,
    trajan,
    trajan_run,
    video,
    write_run,
)

from worldatlas_core import UsageError, compare, leaderboard

RATES = runpy.run_path(str(Path(__file__).parent.parent / "benchmarks" / "verdict_rates.py"))
SCORES = np.random.default_rng(0).uniform(0.1, 0.9, 40)
NOISE = np.random.default_rng(1).normal(0, 0.005, 40)


@pytest.fixture
def baseline(tmp_path):
    return motion_run(tmp_path / "baseline", SCORES)


def test_pairing_finds_a_gap_that_overlapping_intervals_hide(baseline, tmp_path):
    changes = NOISE + 0.01
    content = rows(trajan(score, details={"motion": 0.01}) for score in SCORES + changes)
    run = write_run(tmp_path / "run", content[::-1])
    first, second = leaderboard([baseline, run]).cells
    assert first.interval[0] < second.interval[1]

    (found,) = compare(baseline, run).differences
    reach = 202 * changes.std(ddof=1) / np.sqrt(40)
    assert found.verdict == "better"
    assert found.difference == pytest.approx(100 * changes.mean())
    assert found.interval == pytest.approx(found.difference + np.array([-reach, reach]), abs=0.02)


@pytest.mark.parametrize(
    ("scores", "verdict", "status"),
    [
        (SCORES + NOISE - 0.01, "worse", 1),
        (SCORES + NOISE + 0.01, "better", 0),
        (SCORES + NOISE - NOISE.mean(), "no clear difference", 0),
        (SCORES, "no clear difference", 0),
        (SCORES - 1e-13, "no clear difference", 0),
        (SCORES[:4], "incomplete", 1),
    ],
)
def test_verdict_and_exit_status(scores, verdict, status, baseline, worldatlas, tmp_path):
    run = motion_run(tmp_path / "run", scores)
    plain = worldatlas("compare", baseline, run)
    assert (plain.exit_code, verdict in plain.stdout) == (0, True)
    gated = worldatlas("compare", baseline, run, "--json", "--fail-on-drop")
    assert gated.exit_code == status
    assert json.loads(gated.stdout)["differences"][0]["verdict"] == verdict


def test_a_margin_lets_a_small_drop_pass(baseline, worldatlas, tmp_path):
    run = trajan_run(tmp_path / "run", SCORES - 0.01)
    for margin, status in {"0.9": 1, "1.1": 0, "-1": 2, "nan": 2}.items():
        result = worldatlas("compare", baseline, run, "--fail-on-drop", "--margin", margin)
        assert result.exit_code == status


@pytest.mark.parametrize(("change", "status"), [(0, 0), (0.1, 0), (-0.1, 2)])
def test_a_lower_score_on_too_few_videos_does_not_pass(change, status, worldatlas, tmp_path):
    runs = [motion_run(tmp_path / name, SCORES[:4] + c) for name, c in (("a", 0), ("b", change))]
    done = worldatlas("compare", *runs, "--fail-on-drop")
    assert (done.exit_code, "too few videos" in done.stdout) == (status, True)


def test_the_interval_is_the_tests_own_and_widens_with_the_metrics():
    run_of = RATES["run_of"]
    old, new = np.random.default_rng(0).uniform(0.3, 0.4, (2, 12, 6))
    new += np.linspace(-0.2, 0.2, 12)[:, None]
    found = compare(run_of("a", old), run_of("b", new)).differences
    for one in found:
        test = stats.ttest_rel(100 * new[int(one.suite)], 100 * old[int(one.suite)])
        assert one.interval == pytest.approx(test.confidence_interval(1 - 0.05 / 12))
        assert (one.verdict == "worse") == (one.interval[1] < 0)
        assert (one.verdict == "better") == (one.interval[0] > 0)
    assert {one.verdict for one in found} == {"worse", "no clear difference", "better"}


def test_equal_models_seldom_fail_the_gate_and_a_drop_is_caught():
    random = np.random.default_rng(0)
    found = [RATES["verdicts"](*random.beta(5, 1, (2, 12, 5))) for _ in range(40)]
    assert sum("worse" in one for one in found) <= 2
    assert sum("better" in one for one in found) <= 2
    assert sum(RATES["caught"](random) for _ in range(20)) >= 19


def hardest_lost(way, folder, result, hardness):
    """A run without the results of its four hardest videos of twenty."""
    content = rows(map(result, hardness), video=video(frames=80))
    for row in content[-4:]:
        if way == "failed":
            row["metrics"] = failure(*row["metrics"], "out of memory")
        elif way == "not applicable":
            (name,) = row["metrics"]
            row["metrics"] = {name: {"eligibility_status": "not_applicable", "error": "an image"}}
        elif way == "stopped early":
            row |= {"video": video(frames=20), "metrics": result(0)}
    return write_run(folder, content[:-4] if way == "absent" else content)


@pytest.mark.parametrize("way", ["absent", "failed", "not applicable", "stopped early"])
@pytest.mark.parametrize("result", [lambda hard: strict(1 - hard), rot_err], ids=["score", "error"])
def test_no_model_gains_by_lacking_its_hardest_videos(way, result, worldatlas, tmp_path):
    hardness = np.linspace(0.05, 0.95, 20)
    full = write_run(tmp_path / "full", rows(map(result, hardness), video=video(frames=80)))
    easy = hardest_lost(way, tmp_path / "easy", result, hardness + NOISE[:20] - NOISE[:16].mean())
    first, second = leaderboard([easy, full]).cells
    assert (first.model, first.rank, first.best) == ("full", 1, True)
    assert (second.rank, second.best, second.incomplete, second.lost_count) == (2, False, True, 4)
    assert (second.score < first.score) == second.lower_is_better

    done = worldatlas("compare", full, easy, "--fail-on-drop")
    assert (done.exit_code, "incomplete" in done.stdout, done.stderr) == (1, True, "")
    assert not compare(full, easy, common=True).dropped


@pytest.mark.parametrize(
    ("change", "verdict"), [(0, "no clear difference"), (0.01, "better"), (-0.01, "worse")]
)
def test_one_lost_video_in_a_thousand_changes_nothing(change, verdict, tmp_path):
    scores = np.linspace(0.9, 0.2, 1000)
    old = write_run(tmp_path / "old", rows(map(strict, scores)))
    new = write_run(tmp_path / "new", rows(map(strict, scores + change))[1:])
    assert compare(old, new).differences[0].verdict == verdict
    assert leaderboard([old, new]).cells[0].model == ("new" if change > 0 else "old")


@pytest.mark.parametrize(("gain", "verdict"), [(0.05, "incomplete"), (0.6, "better")])
def test_a_lead_counts_if_it_holds_with_the_lost_videos_at_zero(gain, verdict, tmp_path):
    old = write_run(tmp_path / "old", rows([strict(0.3)] * 20))
    new = write_run(tmp_path / "new", rows([strict(0.3 + gain)] * 18))
    assert compare(old, new).differences[0].verdict == verdict


def test_videos_that_are_short_in_both_runs_are_not_lost(tmp_path):
    content = rows([strict(0.5)] * 6, video=video(frames=80))
    content[0]["video"] = video(frames=20)
    (found,) = compare(*(write_run(tmp_path / name, content) for name in "ab")).differences
    assert (found.verdict, found.common_count) == ("no clear difference", 6)


def test_only_common_videos_count_and_the_largest_changes_are_named(tmp_path):
    baseline = trajan_run(tmp_path / "baseline", [0.5, 0.5, 0.5, 0.0])
    results = [trajan(0.6), trajan(0.2), trajan(0.5), failure("trajan", "x"), trajan(1.0)]
    comparison = compare(baseline, write_run(tmp_path / "run", rows(results)))
    (found,) = comparison.differences
    assert (found.baseline_score, found.common_count, found.lost_count) == (50, 3, 1)
    assert (found.better_count, found.worse_count) == (1, 1)
    changes = [(change.sample_id, round(change.difference)) for change in found.changed_most]
    assert changes == [("v001", -30), ("v000", 10)]
    assert "no score for 1 of the baseline's 4 videos" in found.notes[0]


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (aepe(0.1, **EMBEDDED), "it has backend dis"),
        (failure("optical_flow_aepe", "no weights"), "nothing was scored: no weights"),
        ({}, "no such results"),
    ],
)
def test_what_cannot_be_compared_does_not_pass_the_gate(other, reason, worldatlas, tmp_path):
    baseline = write_run(tmp_path / "baseline", rows([trajan(0.5) | aepe(0.1)] * 6))
    run = write_run(tmp_path / "run", rows([trajan(0.5) | other] * 6))
    result = worldatlas("compare", baseline, run, "--fail-on-drop")
    assert result.exit_code == 2
    assert reason in result.stdout


def test_a_metric_that_the_baseline_lacks_is_named(baseline, tmp_path):
    run = write_run(tmp_path / "run", rows(trajan(score) | aepe(0.1) for score in SCORES))
    (warning,) = compare(baseline, run).warnings
    assert "optical_flow_aepe: the baseline has no score" in warning


def test_nothing_to_compare_is_an_error(baseline, tmp_path):
    stranger = write_run(tmp_path / "run", rows([trajan(0.5)], sample_id="other"))
    with pytest.raises(UsageError, match=r"no video was scored in both.*`other` against `v000`"):
        compare(baseline, stranger)
    with pytest.raises(UsageError, match="only a summary"):
        compare(baseline, CONFORMANCE / "archived")


@pytest.mark.parametrize("layout", [[], ["--json"]])
def test_embedded_scores_carry_their_caveat(layout, worldatlas, tmp_path):
    run = write_run(tmp_path / "run", rows([aepe(0.1, **EMBEDDED)]))
    assert "not comparable with the published" in worldatlas("compare", run, run, *layout).stdout
