"""The amount of motion for a result that has none, from the tracks in its run folder."""

import attrs
import numpy as np
import pytest
from trajan_clips import moving_disc

import worldatlas_core
from worldatlas_core import Motion, Scored
from worldatlas_core.testing import render_clip
from worldatlas_trajan._policies.jaccard import AverageJaccard


def scored(frames, folder):
    (row,) = worldatlas_core.score(frames, metrics="trajan", out=folder).rows
    result = row.metrics["trajan"]
    return Scored(
        result=result,
        video=row.video,
        array=lambda key: np.load(folder / result.details[f"{key}_file"]),
        frame=lambda index: None,
    )


@pytest.mark.parametrize(
    "frames",
    [render_clip(frames=12, height=128), moving_disc(3, frame_count=12)],
    ids=["street", "disc"],
)
def test_the_estimate_is_near_the_cores_measurement(frames, tmp_path):
    kept = scored(frames, tmp_path)
    assert AverageJaccard.motion_from(kept) == pytest.approx(kept.result.details["motion"], rel=0.3)


def test_grain_on_a_still_picture_barely_moves(tmp_path):
    frames = render_clip("frozen", frames=17)
    grain = np.random.default_rng(0).normal(0, 5, frames.shape)
    kept = scored((frames + grain).clip(0, 255).astype(np.uint8), tmp_path)
    assert AverageJaccard.motion_from(kept) < Motion.least(kept.video)


@pytest.mark.parametrize("tracks", [None, np.full((2, 4, 3, 2), np.nan, np.float16)])
def test_without_tracks_it_is_unknown_and_not_zero(tracks, tmp_path):
    kept = attrs.evolve(scored(render_clip(frames=3), tmp_path), array=lambda key: tracks)
    assert AverageJaccard.motion_from(kept) is None
