"""The strict scores of AEPE and flicker: what costs, and what does not."""

import itertools

import cv2
import numpy as np
import pytest
from lesser_clips import (
    LESS,
    STILL,
    assert_doing_less_earns_nothing,
    assert_the_whole_table,
    read_frames,
)

import worldatlas_core
from worldatlas_core import Sample
from worldatlas_core.testing import render_clip, write_video
from worldatlas_flow_aepe._backends.dis import both_ways
from worldatlas_flow_aepe._backends.pairs import measure

AEPE = "optical_flow_aepe"
FRAMES = 24
STREET = render_clip(frames=FRAMES, seed=3)
BENT = render_clip("corrupted", frames=FRAMES, seed=3)


def both(frames, **fields):
    sample = Sample("clip", frames=np.asarray(frames), fields=fields)
    return worldatlas_core.score(sample, metrics=[AEPE, "flicker"]).rows[0].metrics.values()


def strict(frames, **fields):
    return next(iter(both(frames, **fields)))


def flicker(frames, **fields):
    return list(both(frames, **fields))[1]


def blend(first, second, shares):
    shares = np.reshape(shares, (-1, 1, 1, 1))
    return (first * (1 - shares) + second * shares).round().astype(np.uint8)


def test_a_rendered_street():
    assert_the_whole_table(strict, STREET)
    assert flicker(STREET).normalized > 0.95
    assert max(flicker(still(STREET)).normalized for still in STILL.values()) <= 0.2


@pytest.mark.parametrize(
    "name",
    [
        "posed/kitti_straight.mp4",
        "posed/hololens_kitchen.mp4",
        "real/pedestrians_fixed.avi",
        "real/bear_walking.mp4",
    ],
)
def test_footage_from_a_car_a_headset_a_tripod_and_a_hand(footage, name):
    clip = read_frames(footage / name, FRAMES)
    assert_the_whole_table(strict, clip)
    assert flicker(clip).normalized >= 0.7


def test_a_faulty_clip_gains_nothing_by_doing_less():
    assert_doing_less_earns_nothing(strict, BENT)
    assert_doing_less_earns_nothing(flicker, blend(STREET, 0, np.resize([0, 0.1], FRAMES)))


def test_a_slow_morph_costs_aepe_and_is_no_flicker():
    other = render_clip(frames=FRAMES, seed=4)
    morphing, steady = both(blend(STREET, other, np.linspace(0, 1, FRAMES)))
    assert morphing.normalized < 0.6
    assert steady.normalized > 0.8


def test_a_fade_is_no_flicker_and_a_washed_out_opening_is():
    assert flicker(blend(STREET, 0, np.linspace(0, 0.3, FRAMES))).normalized > 0.95
    frames = np.arange(FRAMES)
    for haze, most in ((np.maximum(0.5 - frames / 8, 0), 0.9), (0.5 * (frames < 4), 0.5)):
        washed = flicker(blend(STREET, 200, haze))
        assert washed.normalized < most
        assert washed.details["worst_moment"]["frame"] <= 4


def test_a_cut_in_a_long_clip_is_not_averaged_away():
    clip = render_clip(frames=96, width=128, height=96)
    clip[61:] = render_clip(frames=35, width=128, height=96, seed=1)
    result = flicker(clip)
    assert (result.normalized < 0.5, result.details["worst_moment"]["frame"]) == (True, 61)


def test_half_of_the_picture_melts_into_noise():
    noise = np.random.default_rng(0).integers(0, 256, STREET.shape)
    clip = STREET.copy()
    clip[:, :, :128] = blend(STREET, noise, np.clip(np.arange(FRAMES) / 8 - 1, 0, 1))[:, :, :128]
    assert min(result.normalized for result in both(clip)) <= 0.5


def test_a_flash_between_two_strides_is_seen(tmp_path):
    clip = STREET.copy()
    clip[11] //= 2
    video = write_video(tmp_path / "flash.mp4", clip, fps=30)
    result = worldatlas_core.score(video, metrics="flicker").rows[0].metrics["flicker"]
    assert result.normalized < 0.5
    assert result.details["worst_moment"] == {"frame": 11, "seconds": 0.367}


def test_stillness_that_was_asked_for_is_free_but_is_no_padding():
    assert [one.normalized for one in both(STILL["frozen"](BENT), camera_path="fixed")] == [1, 1]
    whole, padded = (strict(c, camera_path="fixed") for c in (BENT, LESS["half frozen"](BENT)))
    assert padded.normalized <= whole.normalized + 0.05


def test_joined_flows_of_full_size_give_what_flows_of_the_working_size_do():
    """As a network's are: one for each pair of whole frames, here at 30 frames a second."""

    def whole_frames(frames):
        return itertools.starmap(both_ways, itertools.pairwise(frames))

    cut = np.concatenate([STREET[:13], STREET[13:, ::-1]])
    for clip, morphs, jumps in ((STREET, False, False), (BENT, True, False), (cut, False, True)):
        larger = (cv2.resize(frame, (200, 150), interpolation=cv2.INTER_AREA) for frame in clip)
        evidence = measure(larger, whole_frames, (200, 150), 30)
        assert (evidence.morphed_shares.max() > 0.06) == morphs
        assert (evidence.jumped_shares.max() > (0.25 if jumps else 0.06)) == jumps
