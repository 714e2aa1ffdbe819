import cv2
import numpy as np
import pytest
from flow_cases import sliding_clip

from worldatlas_core import Context, SampleError
from worldatlas_flow_aepe._backends.dis import Dis


def measure(clip):
    return Dis().measure(iter(clip), Context())


@pytest.mark.parametrize(("width", "height"), [(320, 256), (299, 263), (64, 64), (832, 480)])
def test_a_known_shift_is_measured_in_pixels_of_the_frames(width, height):
    evidence = measure(sliding_clip(right=3, down=-4, frames=2, width=width, height=height))
    assert evidence.pair_motions == pytest.approx([5], abs=0.2)
    assert evidence.pair_errors[0] < 0.2


@pytest.mark.parametrize(("width", "height"), [(64, 1900), (1900, 64)])
def test_a_very_narrow_video_is_measured(width, height):
    evidence = measure(sliding_clip(frames=3, width=width, height=height))
    assert evidence.morphed_shares.max() < 0.1 > evidence.jumped_shares.max()


def test_each_pair_has_its_own_flows():
    clip = [sliding_clip(frames=1, seed=seed)[0] for seed in range(5)]
    alone = [measure(clip[start : start + 2]).pair_errors[0] for start in range(4)]
    assert measure(clip).pair_errors.tolist() == alone


def test_a_cut_stands_out():
    errors = measure([*sliding_clip(frames=3), *sliding_clip(frames=3, seed=1)]).pair_errors
    assert errors[2] > 2
    assert np.delete(errors, 2).max() < 0.2


@pytest.mark.parametrize("frame", [sliding_clip()[0], np.zeros((96, 128, 3), np.uint8)])
def test_a_frozen_clip_is_perfect(frame):
    evidence = measure([frame] * 3)
    assert evidence.pair_errors == pytest.approx([0, 0], abs=1e-3)


def test_too_small():
    with pytest.raises(SampleError, match=r"too small.* 320x63.* at least 64"):
        measure(sliding_clip(height=63))


def test_numbers_do_not_depend_on_the_thread_count(request):
    threads = cv2.getNumThreads()
    request.addfinalizer(lambda: cv2.setNumThreads(threads))
    clip = [sliding_clip(frames=1, width=832, height=480, seed=seed)[0] for seed in range(3)]
    results = set()
    for count in (1, 2, 7):
        cv2.setNumThreads(count)
        evidence = measure(clip)
        results.add((*evidence.pair_errors, *evidence.pair_motions))
    assert len(results) == 1
