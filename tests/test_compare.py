"""Paired comparison with a baseline."""

import json

import numpy as np
import pytest
from stored_runs import (
    CONFORMANCE,
    EMBEDDED,
    aepe,
    failure,
    rows,
    trajan,
    trajan_run,
    write_run,
)

from worldatlas_core import UsageError, compare, leaderboard

SCORES = np.random.default_rng(0).uniform(0.1, 0.9, 40)
NOISE = np.random.default_rng(1).normal(0, 0.005, 40)


@pytest.fixture
def baseline(tmp_path):
    return trajan_run(tmp_path / "baseline", SCORES)


def test_pairing_finds_a_gap_that_overlapping_intervals_hide(baseline, tmp_path):
    changes = NOISE + 0.01
    content = rows(trajan(score) for score in SCORES + changes)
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
        (SCORES[:4] - 0.1, "too few videos", 0),
    ],
)
def test_verdict_and_exit_status(scores, verdict, status, baseline, worldatlas, tmp_path):
    run = trajan_run(tmp_path / "run", scores)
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


def test_noise_is_seldom_called_a_difference(tmp_path):
    random = np.random.default_rng(0)
    baseline = trajan_run(tmp_path / "baseline", [0.5] * 8)
    runs = [trajan_run(tmp_path / str(index), random.normal(0.5, 0.05, 8)) for index in range(150)]
    verdicts = [one.verdict for one in compare(baseline, runs).differences]
    assert 0.9 <= verdicts.count("no clear difference") / 150 < 1


def test_only_common_videos_count_and_the_largest_changes_are_named(tmp_path):
    baseline = trajan_run(tmp_path / "baseline", [0.5, 0.5, 0.5, 0.0])
    results = [trajan(0.6), trajan(0.2), trajan(0.5), failure("trajan", "x"), trajan(1.0)]
    comparison = compare(baseline, write_run(tmp_path / "run", rows(results)))
    (found,) = comparison.differences
    assert (found.baseline_score, found.common_count, found.lost_count) == (50, 3, 1)
    assert (found.better_count, found.worse_count) == (1, 1)
    changes = [(change.sample_id, round(change.difference)) for change in found.changed_most]
    assert changes == [("v001", -30), ("v000", 10)]
    assert "no score for 1 of the baseline's videos" in comparison.warnings[0]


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
    with pytest.raises(UsageError, match="no video was scored in both"):
        compare(baseline, stranger)
    with pytest.raises(UsageError, match="only a summary"):
        compare(baseline, CONFORMANCE / "archived")


@pytest.mark.parametrize("layout", [[], ["--json"]])
def test_embedded_scores_carry_their_caveat(layout, worldatlas, tmp_path):
    run = write_run(tmp_path / "run", rows([aepe(0.1, **EMBEDDED)]))
    assert "not comparable with the published" in worldatlas("compare", run, run, *layout).stdout
