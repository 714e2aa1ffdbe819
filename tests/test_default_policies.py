"""The profile chooses the policies, unless they or their settings are named."""

import json
import shutil
from pathlib import Path

import pytest

import worldatlas_core as wa
from worldatlas_core._engine.settings import Config

AEPE = "optical_flow_aepe"
CLIPS = Path(__file__).parent.parent.resolve() / "examples" / "clips"


def policies(**options):
    plans, _ = Config(**options).plans([AEPE, "trajan", "camera_error"])
    return [plan.policy.name for plan in plans.values()]


def test_they_follow_the_profile():
    benchmark = ["mean", "average_jaccard", "native_intended"]
    assert policies() == policies(profile="official", policies="strict") == ["strict"] * 3
    assert policies(profile="official") == policies(policies="benchmark") == benchmark


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({f"{AEPE}.normalization": "error_ref"}, ["mean", "strict", "strict"]),
        ({f"{AEPE}.normalization": "linear"}, ["mean", "strict", "strict"]),
        ({f"{AEPE}.error_range": "0,2"}, ["mean", "strict", "strict"]),
        ({"camera_error.normalization": "error_ref"}, ["strict", "strict", "native_intended"]),
        ({"camera_error.action_dialect": "vbench", "trajan.seed": 3}, ["strict"] * 3),
    ],
)
def test_a_setting_of_a_benchmark_policy_chooses_that_policy(settings, expected):
    assert policies(overrides=settings) == expected


def test_a_score_is_never_read_as_an_error():
    curve = {f"{AEPE}.normalization": "error_ref"}
    with pytest.raises(wa.UsageError, match=r"`error_ref` cannot read .* `strict`"):
        policies(policies="strict", overrides=curve)
    run = wa.score(CLIPS / "frozen.mp4", metrics=AEPE)
    assert wa.leaderboard(run, settings=curve).cells[0].score < 20


@pytest.mark.parametrize("gone", [[], ["frozen.mp4"]])
def test_a_run_of_the_old_default_loses_no_row(gone, worldatlas, tmp_path):
    out = shutil.copytree(Path(__file__).parent / "release_2" / "run", tmp_path / "release_2")
    videos = shutil.copytree(CLIPS, tmp_path / "videos", ignore=lambda *_: gone)
    info = json.loads((out / "run.json").read_text())
    info["job"]["inputs"] = [str(videos)]
    (out / "run.json").write_text(json.dumps(info))
    before = wa.read_run(out).rows
    done = worldatlas("score", videos, "--out", out, "--set", "frames.count=12")
    after = wa.read_run(out).rows
    if gone:
        assert (done.exit_code, after) == (2, before)
        assert "The video of frozen is gone" in done.stderr
    else:
        assert [row.metrics[AEPE].policy for row in after] == ["strict"] * 3
        assert all(
            new.metrics.keys() >= old.metrics.keys() for old, new in zip(before, after, strict=True)
        )
