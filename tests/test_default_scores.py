"""The four default scores side by side: how they rise from a still, and what each one means."""

import cv2
import numpy as np
import pytest

import worldatlas_core as wa
from worldatlas_core.testing import render_clip

METRICS = ["optical_flow_aepe", "flicker", "trajan", "drift"]
STREET = render_clip(frames=32, width=160, height=120)
LARGE = render_clip(frames=1, width=320, height=240)[0]


def results(frames, **fields):
    sample = wa.Sample("clip", frames=np.asarray(frames), fields=fields)
    (row,) = wa.score(sample, metrics=METRICS).rows
    return [row.metrics[name] for name in METRICS]


def scores(frames, **fields):
    return np.array([100 * one.normalized for one in results(frames, **fields)])


def panned(percent):
    """A still that slides by this share of its diagonal a second."""
    for frame in range(17):
        move = np.float32([[1, 0, percent * 4 * frame / 16], [0, 1, 0]])
        large = cv2.warpAffine(LARGE, move, (320, 240), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
        yield cv2.resize(large, (160, 120), interpolation=cv2.INTER_AREA)


def ball(shares):
    """It rolls over half of the picture's width."""
    centres = ((round(16 * (25 + 80 * share)), 16 * 85) for share in shares)
    return [cv2.circle(STREET[0].copy(), at, 16 * 7, (220, 40, 40), -1, 16, 4) for at in centres]


def test_the_way_up_from_a_still_is_gradual():
    speeds = 0.33 * 1.25 ** np.arange(11)
    found = np.array([scores([*panned(speed)]) for speed in speeds])
    assert (found[0].max(), found[-1].min() > 90) == (0, True)
    assert np.abs(np.diff(found, axis=0)).max() <= 30, found


def test_nearly_equal_speeds_score_nearly_equally():
    assert scores([*panned(1.32)]) == pytest.approx(scores([*panned(1.33)]), abs=2)


def test_a_still_that_flashes_does_not_move():
    gains = np.resize([1, 1, 1.5, 1, 1], 16)
    assert not scores([cv2.convertScaleAbs(STREET[0], alpha=gain) for gain in gains]).any()


@pytest.mark.parametrize("fields", [{}, {"camera_path": "fixed"}])
def test_coming_to_rest_is_no_fault_and_stopping_dead_is(fields):
    times = np.minimum(np.arange(40) / 16, 1)
    assert scores(ball(1 - (1 - times) ** 2), **fields).min() >= 80
    for result in results(ball(times), **fields):
        assert result.normalized < 0.5
        assert result.details["stop_frame"] == result.details["worst_moment"]["frame"] == 16


def test_a_camera_may_stop_where_it_is_asked_to():
    stops = STREET[np.minimum(np.arange(32), 16)]
    assert scores(stops, camera_path=["move_right", "fixed"]).min() >= 90
    assert scores(stops, camera_path=["fixed", "move_right"]).max() <= 55


@pytest.mark.parametrize("fault", ["cut", "flash", "flash that dies away"])
def test_a_cut_or_a_flash_costs_only_flicker(fault):
    clip = STREET.copy()
    if fault == "cut":
        clip[15:] = render_clip(frames=17, width=160, height=120, seed=1)[:, ::-1, :, ::-1] // 2
    else:
        for frame, gain in enumerate([1.6] if fault == "flash" else np.linspace(1.4, 1, 7), 12):
            clip[frame] = cv2.convertScaleAbs(clip[frame], alpha=gain)
    shape, flicker, tracks, drift = scores(STREET) - scores(clip)
    assert flicker > 50
    assert max(shape, tracks, drift) <= 5


@pytest.mark.parametrize("share", [0.005, 0.01])
def test_a_constant_blur_is_no_drift_and_earns_nothing(share):
    clip = render_clip("corrupted", frames=20)
    blurred = scores([cv2.GaussianBlur(frame, (0, 0), share * 256) for frame in clip])
    assert blurred[0] <= scores(clip)[0] + 2
    assert blurred[3] >= 95


def test_contrast_and_saturation_that_grow_for_two_seconds_are_drift():
    ramp, grey = np.linspace(0, 1, 32).reshape(-1, 1, 1, 1), STREET.mean(axis=3, keepdims=True)
    burnt = (grey + (STREET - grey) * (1 + 3 * ramp) - 128) * (1 + 1.5 * ramp) + 128
    assert scores(burnt.clip(0, 255).astype(np.uint8))[3] <= 30


@pytest.mark.parametrize(
    ("steadiness", "share", "stop", "expected"),
    [
        (0.98, 1.0, None, "Sound."),
        (0.85, 1.0, None, "Faulty a little, most at 1.5 s (frame 12)."),
        (0.74, 1.0, None, "Faulty clearly, most at 1.5 s (frame 12)."),
        (0.98, 0.6, None, "The picture moves so little that it scores 60% at most."),
        (0.98, 0.5, 8, "The picture stops dead at 1.0 s (frame 8), which costs 50%."),
        (0.98, 0.0, None, "The picture is still, or nearly so, throughout, and a still scores 0."),
    ],
)
def test_a_headline_is_true_to_the_score_and_says_when(steadiness, share, stop, expected):
    details = {"steadiness": steadiness, "moving_share": share, "stop_frame": stop}
    details["worst_moment"] = {"frame": 12, "seconds": 1.5}
    result = wa.Result(backend="dis", eligibility_status="diagnostic", details=details)
    video = wa.VideoInfo(1, 1, 16, 16, fps=8)
    scored = wa.Scored(result=result, video=video, array={}.get, frame={}.get)
    assert wa.MovingPolicy.headline(scored, "Sound", "Faulty") == expected
