"""Proposed ranges, the file that holds them, and agreement between backends."""

import json
import tomllib

import numpy as np
import pytest
from scipy import stats
from stored_runs import AEPE, EMBEDDED, aepe, pose_gt, rows, trajan_run, write_run

import worldatlas_core
from worldatlas_core import UsageError, calibrate, leaderboard
from worldatlas_core.testing import render_clip


def aepe_run(folder, errors, **fields):
    return write_run(folder, rows(aepe(float(error), **fields) for error in errors))


@pytest.fixture
def posed(tmp_path):
    """Rotation errors of 0 to 20 degrees and translation errors of 0 to 2, evenly spread."""
    return write_run(tmp_path / "posed", rows(pose_gt(i / 5, i / 50) for i in range(101)))


def test_clipped_shares_and_proposals(posed):
    rotation, translation = calibrate(posed).ranges
    assert (rotation.setting, rotation.current) == ("rotation_range", (0, 15))
    assert (rotation.clipped_low, rotation.clipped_high) == (1 / 101, 26 / 101)
    assert translation.clipped_high == 76 / 101
    assert (rotation.proposed, translation.proposed) == ((1, 19), (0.1, 1.9))
    assert calibrate(posed, quantiles=(0.1, 0.5)).ranges[0].proposed == (2, 10)


@pytest.mark.parametrize("count", [72, 300, 5000])
def test_intervals_are_the_binomial_order_statistics(count, tmp_path):
    (found,) = calibrate(aepe_run(tmp_path / "run", range(1, count + 1))).ranges
    for share, (first, last) in [(0.05, found.low_interval), (0.95, found.high_interval)]:
        below = stats.binom(count, share)
        assert (first, last) == (below.ppf(0.025), below.ppf(0.975) + 1)
        assert below.cdf(last - 1) - below.cdf(first - 1) >= 0.95


def test_the_file_lifts_the_provisional_mark(posed, worldatlas, tmp_path):
    result = worldatlas("calibrate", posed, "--out", "ranges.toml")
    assert result.exit_code == 0
    assert "25.7%" in result.stdout
    written = tomllib.loads((tmp_path / "ranges.toml").read_text())
    assert written["format_version"] == 1
    assert written["camera_error"] == {"rotation_range": [1, 19], "translation_range": [0.1, 1.9]}
    origin = written["calibration"]["camera_error"]
    assert (origin["backend"], origin["models"]) == ("megasam", ["posed"])
    assert origin["rotation_range"]["count"] == 101

    (before,) = leaderboard(posed).cells
    (after,) = leaderboard(posed, config=tmp_path / "ranges.toml").cells
    assert (before.provisional, after.provisional) == (True, False)
    assert (after.score, after.status) == (pytest.approx(50), "diagnostic")
    assert not after.warning_counts
    assert after.variant != before.variant


def test_a_run_scored_under_the_file_records_it(tmp_path):
    file = tmp_path / "ranges.toml"
    calibrate(aepe_run(tmp_path / "run", np.linspace(0, 10, 101))).write(file)
    clip = render_clip("corrupted", frames=3, width=96, height=64)
    run = worldatlas_core.score(clip, metrics=[AEPE], config=file, out=tmp_path / "scored")
    assert run.info["calibration"][AEPE]["error_range"]["count"] == 101
    (cell,) = leaderboard(run, config=file).cells
    assert cell.score == pytest.approx(100 * run.rows[0].metrics[AEPE].normalized)
    assert cell.notes[-1] == "The ranges were calibrated on the backend sea_raft, not on dis."


def test_the_file_names_a_normalization_that_was_chosen(tmp_path):
    run = trajan_run(tmp_path / "run", np.linspace(0, 1, 101))
    calibrate(run, settings={"trajan.normalization": "linear"}).write(tmp_path / "ranges.toml")
    (cell,) = leaderboard(run, config=tmp_path / "ranges.toml").cells
    assert (cell.normalization, cell.variant) == ("linear", "error_range=[0.05, 0.95]")


def test_too_few_videos_is_a_refusal_that_says_how_many(worldatlas, tmp_path):
    run = aepe_run(tmp_path / "run", range(71))
    result = worldatlas("calibrate", run, run, "--out", "ranges.toml")
    assert result.exit_code == 2
    assert "72 videos are needed for these quantiles, and there are 71" in result.stderr
    assert not (tmp_path / "ranges.toml").exists()
    assert worldatlas("calibrate", run, "--quantiles", "0.1,0.9").exit_code == 0


def test_runs_of_one_method_are_pooled(tmp_path):
    runs = [aepe_run(tmp_path / "a", range(50)), aepe_run(tmp_path / "b", range(50, 101))]
    (found,) = calibrate(runs).ranges
    assert (found.models, found.proposed) == (("a", "b"), (5, 95))


def test_what_gives_no_range(worldatlas, posed, tmp_path):
    with pytest.raises(UsageError, match="nearly every value is 0"):
        calibrate(aepe_run(tmp_path / "frozen", [0] * 80))
    with pytest.raises(UsageError, match="no results whose normalization has a range"):
        calibrate(trajan_run(tmp_path / "tracks", [0.5] * 80))
    for quantiles in ("0.9,0.1", "5,95", "0,05", "0.5", "nan,0.9"):
        assert worldatlas("calibrate", posed, "--quantiles", quantiles).exit_code == 2


def test_only_a_calibration_is_overwritten(posed, tmp_path):
    calibration, own = calibrate(posed), tmp_path / "own.toml"
    calibration.write(tmp_path / "ranges.toml")
    calibration.write(tmp_path / "ranges.toml")
    own.write_text("profile = 'official'")
    with pytest.raises(UsageError, match="not a calibration"):
        calibration.write(own)
    assert own.read_text() == "profile = 'official'"


def test_backends_are_compared_and_not_pooled(worldatlas, tmp_path):
    random = np.random.default_rng(0)
    official = random.uniform(0, 3, 80)
    embedded = (official + random.normal(1, 0.4, 80)).round(1)
    runs = [aepe_run(tmp_path / "a", official), aepe_run(tmp_path / "b", embedded, **EMBEDDED)]
    found = json.loads(worldatlas("calibrate", *runs, "--json").stdout)
    assert [one["count"] for one in found["ranges"]] == [80, 80]
    (agreement,) = found["agreements"]
    assert agreement["backends"] == ["sea_raft", "dis"]
    assert agreement["spearman"] == pytest.approx(stats.spearmanr(official, embedded).statistic)
    assert agreement["interval"][0] < agreement["spearman"] < agreement["interval"][1] < 1
    assert agreement["same_order"] == pytest.approx(
        (1 + stats.somersd(embedded, official).statistic) / 2
    )

    refused = worldatlas("calibrate", *runs, "--out", "ranges.toml")
    assert (refused.exit_code, "different ways" in refused.stderr) == (2, True)


def test_agreement_needs_fewer_videos_than_a_range(worldatlas, tmp_path):
    runs = [aepe_run(tmp_path / "a", range(6)), aepe_run(tmp_path / "b", range(6), **EMBEDDED)]
    (agreement,) = calibrate(runs).agreements
    assert agreement.spearman == pytest.approx(1)
    assert agreement.interval[0] < 0.7
    output = worldatlas("calibrate", *runs).stdout
    assert "Rank agreement" in output
    assert "72 videos are needed" in output


def test_one_id_on_other_videos_is_no_agreement(tmp_path):
    results = {"a": aepe, "b": lambda raw: aepe(raw, **EMBEDDED)}
    runs = [
        write_run(tmp_path / name, rows(map(result, range(9)), video_sha256=name))
        for name, result in results.items()
    ]
    with pytest.raises(UsageError, match="5 videos scored in both runs are needed, not 0"):
        calibrate(runs)
