"""`drift` on rendered clips and on the footage."""

import numpy as np
import pytest
from lesser_clips import STILL, read_frames
from memory_clips import blur, room, saturate, scored, slowly

from worldatlas_core import Sample, compare, score
from worldatlas_core.testing import check_metric, render_clip

REAL = [
    "posed/kitti_straight.mp4",
    "posed/hololens_kitchen.mp4",
    "posed/re10k_0bf152.mp4",
    "real/pedestrians_fixed.avi",
    "real/bear_walking.mp4",
    "real/tree_sparse_frames.avi",
]


@pytest.fixture(scope="module")
def street():
    return np.asarray(render_clip(frames=48, width=640, height=360))


@pytest.fixture(scope="module")
def small_street():
    return np.asarray(render_clip(frames=48))


def assert_decay_costs(frames, settings=None):
    sound = scored("drift", frames, settings)
    assert sound.normalized >= 0.7
    for change in (blur, saturate):
        decayed = scored("drift", slowly(change, frames), settings)
        assert decayed.normalized <= sound.normalized - 0.3, change.__name__


def test_the_contract():
    check_metric("drift")


def test_a_rendered_street(street, backend):
    assert_decay_costs(street, backend)


@pytest.mark.xfail(reason="A blur of under a pixel costs a soft picture only 0.2", strict=True)
def test_a_small_soft_street(small_street):
    assert_decay_costs(small_street)


@pytest.mark.parametrize("name", REAL)
def test_real_footage(footage, name):
    assert_decay_costs(read_frames(footage / name, 81))


def test_a_collapse_scores_below_a_sound_street(footage, backend):
    collapse, sound = (
        scored("drift", read_frames(footage / "generated" / f"{name}.mp4"), backend)
        for name in ("wanx_street_collapse", "gamecraft_street")
    )
    assert collapse.normalized < sound.normalized


def test_a_new_place_is_no_decay():
    assert scored("drift", room(("pan_right",), degrees=180, seed=10)[0]).normalized >= 0.7


@pytest.mark.parametrize("window", [{}, {"frames.start": 6}])
def test_the_onset_is_a_frame_of_the_source(street, window):
    assert scored("drift", street, window).details["onset_frame"] is None
    result = scored("drift", slowly(blur, street, start=24), window)
    assert result.details["onset_frame"] == pytest.approx(24, abs=6)


@pytest.mark.parametrize("kind", STILL)
def test_stillness_is_marked_and_earns_no_strict_score(small_street, kind):
    still = np.asarray(STILL[kind](small_street[:24]))
    assert "barely_moves" in scored("drift", still).warnings
    assert scored("drift", still, policies="strict").normalized <= 0.2


def test_strict_spares_motion_and_a_pause_that_was_asked_for(small_street):
    assert scored("drift", small_street, policies="strict").normalized >= 0.7
    frozen = small_street[[0] * 16]
    assert scored("drift", frozen, policies="strict", camera_path=["fixed"]).normalized >= 0.7


def test_a_frozen_model_is_never_better(small_street):
    def run(model, change):
        clips = [Sample(str(n), frames=change(small_street[n : n + 12])) for n in range(6)]
        return score(clips, metrics="drift", model=model)

    decaying = run("decaying", lambda clip: slowly(blur, clip))
    frozen = run("frozen", lambda clip: clip[[0] * len(clip)])
    assert [one.verdict for one in compare(decaying, frozen).differences] == ["less motion"]
