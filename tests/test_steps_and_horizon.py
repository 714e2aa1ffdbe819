"""Checkpoints in the order of their steps, and errors against the horizon."""

from pathlib import Path

import numpy as np
import pytest
from report_runs import words
from scipy import stats
from stored_runs import failure, rot_err, rows, strict, video, write_run

import worldatlas_core as wa
from worldatlas_core._analysis.means.horizon import horizons
from worldatlas_core._analysis.reading.steps import steps_of
from worldatlas_core._analysis.verdicts.ranking import standings
from worldatlas_core._engine.settings import Config

LEVELS = {"ckpt-10000": 0.69, "ckpt-500": 0.3, "base": 0.2, "ckpt-2000": 0.7, "ckpt-30000": 0.5}
IN_ORDER = ["base", "ckpt-500", "ckpt-2000", "ckpt-10000", "ckpt-30000"]


@pytest.fixture
def sweep(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.03, (len(LEVELS), 10))
    runs = []
    for (name, level), own in zip(LEVELS.items(), noise, strict=True):
        results = (strict(level + one, motion=0.01) for one in own - own.mean())
        runs.append(write_run(tmp_path / name, rows(results, video=video())))
    return runs


def test_steps_are_listed_in_order_with_the_best_and_its_equals(sweep, worldatlas):
    board = wa.leaderboard(sweep)
    assert [cell.model for cell in board.cells] == list(board.models) == IN_ORDER
    assert [(cell.step, cell.rank) for cell in board.cells] == [
        (None, 5),
        (500, 4),
        (2000, 1),
        (10000, 2),
        (30000, 3),
    ]
    for layout in ([], ["--wide"]):
        printed = worldatlas("leaderboard", *sweep, *layout).stdout
        assert sorted(IN_ORDER, key=printed.index) == IN_ORDER
        assert "Best: ckpt-2000. Cannot be told from it: ckpt-10000.\n" in printed


@pytest.mark.parametrize(
    ("early", "late", "training"),
    [
        ("step_500_ema", "step_2000_ema", "step_*_ema"),
        ("epoch=1-step=500.ckpt", "epoch=7-step=2000.ckpt", "epoch=*-step=*.ckpt"),
        ("step=500-val_loss=0.31", "step=2000-val_loss=0.2", "step=*-val_loss=*"),
        ("wan2.1_iter500_cfg7", "wan2.1_iter2k_cfg7", "wan2.1_iter*_cfg7"),
        ("globalStep500-720p", "globalStep2000-720p", "globalStep*-720p"),
        ("500steps", "2000steps", "*steps"),
        ("25_steps_ckpt_500", "25_steps_ckpt_2000", "25_steps_ckpt_*"),
        ("model_000500_ema.pt", "model_002000_ema.pt", "model_*_ema.pt"),
    ],
)
def test_the_names_that_trainers_write(early, late, training):
    assert list(steps_of([late, "base", early]).items()) == [
        (early, (training, 500)),
        (late, (training, 2000)),
    ]


@pytest.mark.parametrize(
    "names",
    [
        ("gen4", "ray2"),
        ("wan2.2", "wan2.1"),
        ("wan_14b", "wan_5b"),
        ("video_4k", "video_2k"),
        ("step_500_ema", "step_500"),
        ("step_500_cfg7", "step_500_cfg3"),
    ],
)
def test_a_version_is_no_step(names, tmp_path):
    board = wa.leaderboard(write_run(tmp_path / name, rows([strict(0.5)])) for name in names)
    assert (board.models, {cell.step for cell in board.cells}) == (names, {None})


def test_two_training_runs_with_the_same_names_stay_apart(tmp_path):
    names = ["low/step_20", "high/step_20", "low/step_3", "high/step_3"]
    board = wa.leaderboard(write_run(tmp_path / name, rows([strict(0.5)])) for name in names)
    assert board.models == ("step_3 (high)", "step_20 (high)", "step_3 (low)", "step_20 (low)")


def test_a_metric_is_drawn_against_the_step_and_the_users_files_stay(sweep, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "mine.svg").write_text("mine")
    wa.plot(sweep, tmp_path / "figures")
    said = words((tmp_path / "figures" / "trajan-steps.svg").read_text())
    assert all(part in said for part in ("Step", "30k", "Motion", "base"))
    assert "Best: ckpt-2000." in (tmp_path / "figures" / "trajan-steps.caption.txt").read_text()
    assert (tmp_path / "figures" / "mine.svg").read_text() == "mine"


def test_the_error_against_the_horizon_is_of_the_videos_that_all_models_have(tmp_path):
    errors = np.random.default_rng(0).uniform(1, 2, (6, 4)).cumsum(axis=1)

    def results(table):
        baseline = [0, 5, 7, 9][: table.shape[1]]
        return [
            rot_err(own.mean(), per_frame=own.tolist(), per_frame_baseline=baseline)
            for own in table
        ]

    runs = [
        write_run(tmp_path / "short", rows(results(errors[:, :2]), video=video(frames=2))),
        write_run(
            tmp_path / "long",
            rows([*results(errors[:5]), failure("rot_err", "lost")], video=video(frames=4)),
        ),
    ]
    (horizon,) = horizons(standings(runs, Config()).groups).values()
    long, short = horizon.models["long"], horizon.models["short"]
    assert long.mean == pytest.approx(errors[:5].mean(axis=0))
    assert short.mean == pytest.approx(long.mean[:2])
    low, high = stats.ttest_1samp(errors[:5], 0).confidence_interval()
    assert (long.low, long.high) == (pytest.approx(low), pytest.approx(high))
    assert horizon.baseline.mean == pytest.approx([np.nan, 5, 7, 9], nan_ok=True)

    page = wa.report(runs, tmp_path / "site", extremes=0).read_text()
    assert page.count('class="band') == 3
    assert "score best" not in page
    wa.plot(runs, tmp_path / "figures")
    for text in (page, "".join(map(Path.read_text, (tmp_path / "figures").glob("*-horizon.*")))):
        assert all(part in words(text) for part in ("first ground-truth frame", "Mean of 5 videos"))
        assert "not comparable" in words(text).lower()
