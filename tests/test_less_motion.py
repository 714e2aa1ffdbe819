"""A model that moves far less never wins a comparison or a leaderboard in silence."""

import json
from pathlib import Path

import numpy as np
import pytest
from report_runs import CREEPING, motion_run

import worldatlas_core as wa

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


def test_one_fast_video_does_not_hide_five_frozen_ones(baseline, tmp_path):
    new = motion_run(tmp_path / "new", SCORES + 0.2, [0.08] + [CREEPING] * 5)
    assert wa.compare(baseline, new).differences[0].verdict == "less motion"


def test_the_leaderboard_says_when_its_leader_moves_far_less(baseline, tmp_path):
    board = wa.leaderboard([baseline, motion_run(tmp_path / "new", SCORES + 0.2, 0.002)])
    assert {cell.model: cell.motion for cell in board.cells} == pytest.approx(
        {"old": 0.01, "new": 0.002}
    )
    assert any("new leads" in one and "0.20 times as much" in one for one in board.warnings)


def test_a_creeping_model_from_videos_to_verdict():
    def verdicts(policies):
        metrics = ["optical_flow_aepe", "trajan"]
        base, tuned = (
            wa.score(MODELS / name, metrics=metrics, policies=policies)
            for name in ("base", "tuned")
        )
        assert all("barely_moves" in row.metrics["trajan"].warnings for row in tuned.rows)
        return {one.verdict for one in wa.compare(base, tuned).differences}

    assert verdicts("benchmark") == {"less motion"}
    assert verdicts("strict") == {"worse"}
