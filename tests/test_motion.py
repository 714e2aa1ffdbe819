"""The amount of motion: what counts as motion, and what does not."""

import itertools
import json

import cv2
import numpy as np
import pytest

import worldatlas_core as wa
from worldatlas_core._engine.motion import CoarseFlow
from worldatlas_core._io.video import decode
from worldatlas_core._tools.rendered_clips import bend
from worldatlas_core.testing import render_clip

LEAST = wa.Motion.least(wa.VideoInfo(1, 1, 2, 2))
STREET = render_clip(frames=20)


def measure(frames, fps=None):
    return CoarseFlow().measure(iter(frames), wa.Context(fps=fps))


def amount(frames, fps=None):
    return measure(frames, fps).amount


def still_versions(picture):
    size, random = picture.shape[1::-1], np.random.default_rng(0)
    centre = (size[0] / 2, size[1] / 2)
    for n in range(17):
        zoom = cv2.getRotationMatrix2D(centre, 0, 1.0008**n)
        grain = random.normal(0, 12, picture.shape[:2])[..., None]
        yield (
            picture,
            cv2.warpAffine(picture, zoom, size),
            np.clip(picture + grain, 0, 255).astype(np.uint8),
            np.full_like(picture, 90 + n),
            cv2.convertScaleAbs(picture, alpha=1.5 if n % 5 == 2 else 1),
            cv2.convertScaleAbs(picture, alpha=1 + 0.4 * np.sin(n / 3)),
        )


def test_frozen_creeping_grainy_flat_and_flashing_clips_barely_move():
    for clip in zip(*still_versions(render_clip()[0]), strict=True):
        assert amount(clip) < 0.3 * LEAST
        assert amount(clip, 30) < 0.5 * wa.Motion.least(wa.VideoInfo(1, 1, 2, 2, 30))


def test_motion_and_its_limit_are_by_the_second():
    clip = render_clip(frames=33)
    assert 30 * amount(clip, 30) == pytest.approx(15 * amount(clip[::2], 15))
    assert 30 * amount(clip.repeat(2, axis=0), 30) == pytest.approx(15 * amount(clip, 15), rel=0.01)
    videos = [wa.VideoInfo(1, 1, 2, 2, fps, stride=2) for fps in (None, 8, 60)]
    assert [wa.Motion.least(one) * one.rate for one in videos] == pytest.approx([16 * LEAST] * 3)


def test_a_small_slow_thing_before_a_still_camera_is_motion():
    picture = render_clip(width=512, height=384)[0]
    clip = np.stack([picture] * 17)
    for n, frame in enumerate(clip):
        frame[200:280, 200:260] = picture[200 - n // 2 : 280 - n // 2, 200:260]
    motion = measure(clip)
    assert (motion.credit, motion.amount > 2 * LEAST) == (1, True)


def test_a_pause_is_a_dead_stop_and_repeated_frames_are_not():
    assert not measure(STREET.repeat(3, axis=0)).frozen.any()
    paused = measure(STREET[[*range(8), *[8] * 12, *range(9, 17)]])
    assert np.flatnonzero(paused.frozen > 0.5).tolist() == list(range(8, 20))


def test_a_watermark_and_four_frames_in_a_loop_move_little():
    still, random = STREET[0], np.random.default_rng(0)
    lesser = {
        "watermark": [
            cv2.putText(still.copy(), "SAMPLE", (20 + 3 * n, 170), 0, 0.7, (255, 255, 255), 2)
            for n in range(20)
        ],
        "to and fro": STREET[np.resize([0, 1, 2, 3, 2, 1], 20)],
        "round and round": STREET[np.resize([0, 1, 2, 3], 20)],
        "boiling": [bend(still, 2.5, random) for _ in range(20)],
    }
    shares = {name: amount(clip) / amount(STREET) for name, clip in lesser.items()}
    assert max(shares.values()) < 0.15, shares


def test_a_slide_show_does_not_move():
    slides = np.array([render_clip(frames=1, seed=seed)[0] for seed in range(3)])
    assert measure(slides.repeat(12, axis=0)).credit == 0


def test_a_video_that_flashes_throughout_still_moves():
    clip = np.stack([STREET[0]] * 20)
    for n, frame in enumerate(clip):
        cv2.circle(frame, (40 + 2 * n, 150), 12, (220, 40, 40), -1)
    clip[[4, 15]] //= 2
    motion = measure(clip)
    assert (motion.cuts.sum(), motion.credit) == (4, 1)


def test_faults_add_no_motion():
    flickering = STREET * np.resize([1, 0.7, 0.9], (20, 1, 1, 1))
    for faulty in (render_clip("corrupted", frames=20), flickering.astype(np.uint8)):
        assert amount(faulty) == pytest.approx(amount(STREET), rel=0.2)


def test_a_cut_and_a_flash_are_found_and_lasting_noise_is_neither():
    clip = STREET.copy()
    clip[3] //= 2
    clip[14:] = clip[14:, ::-1]
    assert np.flatnonzero(measure(clip).cuts).tolist() == [2, 3, 13]
    assert not measure([render_clip(frames=1, seed=n)[0] for n in range(8)]).cuts.any()


@pytest.mark.parametrize("pixels", [1, 4, 20])
def test_a_slide_is_measured_as_a_share_of_the_diagonal(pixels):
    picture = render_clip()[0]
    slide = [np.roll(picture, pixels * n, axis=1) for n in range(17)]
    expected = pixels / np.hypot(*picture.shape[:2])
    assert amount(slide) == pytest.approx(expected, rel=0.3)
    doubled = [cv2.resize(frame, None, fx=2, fy=2) for frame in slide]
    assert amount(doubled) == pytest.approx(amount(slide), rel=0.15)


def test_it_is_marked_unless_a_fixed_camera_was_asked_for():
    frozen = render_clip("frozen", frames=6)
    samples = [
        wa.Sample(ask, frames=frozen, fields={"camera_path": ask}) for ask in ("pan_left", "Fixed")
    ]
    for metric in ("optical_flow_aepe", "flicker", "trajan"):
        moving, fixed = (row.metrics[metric] for row in wa.score(samples, metrics=metric).rows)
        assert moving.details["motion"] == fixed.details["motion"] == 0
        assert ("barely_moves" in moving.warnings, "barely_moves" in fixed.warnings) == (
            True,
            False,
        )


def test_real_footage_moves_and_its_first_frames_do_not(footage):
    for line in (footage / "index.jsonl").read_text().splitlines():
        entry = json.loads(line)
        if entry["kind"] != "generated":
            frames = list(decode(footage / entry["prediction_path"]))
            assert amount(frames) > 2 * LEAST, entry["sample_id"]
            for clip in zip(*still_versions(frames[0]), strict=True):
                assert amount(clip) < LEAST, entry["sample_id"]


def test_trembling_leaves_alone_are_motion(footage):
    frames = itertools.islice(decode(footage / "real" / "tree_sparse_frames.avi"), 33)
    assert amount(frames) > LEAST
