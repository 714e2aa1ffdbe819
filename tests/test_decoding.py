"""Ordinary files decode as OpenCV decodes them, and bad ones fail with their cause."""

import itertools
import json
import os
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from grey_clips import grey, raws, write_grey
from PIL import Image

from worldatlas_core._io.video import decode
from worldatlas_core.testing import render_clip

CLIP = render_clip(frames=8, width=96, height=64)


def encode(*arguments, **options):
    """Encode in a thread that is then thrown away.

    Under root, the AV1 encoder gives the thread that opens it real-time priority for good. Threads
    of later tests would inherit that, and one that spins could then starve the whole machine.
    """
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_encode, *arguments, **options).result()


def _encode(path, codec, pixels, frames=CLIP, *, times=None, audio=False, turn=0, **options):
    with av.open(str(path), "w", options=options) as container:
        quiet = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        stream = container.add_stream(codec, rate=10, options=quiet)
        stream.codec_context.height, stream.codec_context.width = frames.shape[1:3]
        stream.codec_context.pix_fmt = pixels
        if turn:
            stream.set_display_rotation(turn)
        if audio:
            sound = container.add_stream("aac", rate=8000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), "f4"), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux([*sound.encode(silence), *sound.encode(None)])
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            frame.pts, frame.time_base = (times or range(len(frames)))[index], Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


AS_INSTALLED = {"as_opencv_4": cv2.__version__.startswith("4.")}


def opencv_frames(path):
    capture = cv2.VideoCapture(str(path))
    while (frame := capture.read()[1]) is not None:
        yield frame[..., ::-1]


FORMATS = {
    "h264.mp4": ("libx264", "yuv420p", {"movflags": "+faststart"}),
    "index_last.MP4": ("libx264", "yuv420p", {}),
    "fragments.mp4": ("libx264", "yuv420p", {"movflags": "frag_keyframe+empty_moov"}),
    "hevc.mp4": ("libx265", "yuv420p", {}),
    "hevc10.mov": ("libx265", "yuv420p10le", {}),
    "vp9.webm": ("libvpx-vp9", "yuv420p", {}),
    "odd.webm": ("libvpx-vp9", "yuv420p", {"frames": CLIP[:, :63, :95]}),
    "av1.mkv": ("libsvtav1", "yuv420p", {}),
    "prores.mov": ("prores_ks", "yuv422p10le", {}),
    "alpha.mov": ("png", "rgba", {}),
    "mjpeg.avi": ("mjpeg", "yuvj420p", {}),
    "animation.gif": ("gif", "rgb8", {}),
    "grey.mkv": ("ffv1", "gray", {}),
    "longer_audio.mkv": ("libx264", "yuv420p", {"audio": True}),
    "variable_rate.mp4": ("libx264", "yuv420p", {"times": [0, 1, 2, 9, 10, 30, 31, 50]}),
}


@pytest.mark.parametrize("name", FORMATS)
def test_ordinary_formats(score, tmp_path, name):
    codec, pixels, options = FORMATS[name]
    path = encode(tmp_path / name, codec, pixels, **options)
    frames, source = np.array(list(decode(path))), options.get("frames", CLIP)
    assert frames.shape == source.shape
    assert np.abs(frames.mean(-1) - source.mean(-1)).mean() < 15
    if codec != "libsvtav1":  # OpenCV's wheels have no AV1 decoder.
        np.testing.assert_array_equal(list(decode(path, **AS_INSTALLED)), list(opencv_frames(path)))
    row = score(path).rows[0]
    count = options.get("times", [7])[-1] + 1
    assert (row.error, row.video.frame_count, row.video.warnings) == (None, count, ())

    whole = path.read_bytes()
    for share in (0.5, 0.9):
        path.write_bytes(whole[: int(len(whole) * share)])
        assert "truncated" in score(path).rows[0].error


@pytest.mark.skipif(not hasattr(os, "sched_getscheduler"), reason="this system does not say")
def test_making_and_reading_av1_leaves_the_scheduling_policy_alone(tmp_path):
    list(decode(encode(tmp_path / "av1.mkv", "libsvtav1", "yuv420p")))
    assert os.sched_getscheduler(0) == os.sched_getscheduler(os.getppid())


@pytest.mark.parametrize("turn", [90, 180, -90])
def test_a_phone_s_rotation_flag_is_honoured(tmp_path, turn):
    stored = np.rot90(CLIP, -turn // 90, axes=(1, 2))
    path = encode(tmp_path / "phone.mov", "png", "rgb24", stored, turn=turn)
    np.testing.assert_array_equal(list(decode(path)), CLIP)
    np.testing.assert_array_equal(list(opencv_frames(path)), CLIP)


@pytest.mark.parametrize("suffix", [".webp", ".png"])
def test_an_animated_image_is_a_video(score, tmp_path, suffix):
    path, (first, *rest) = tmp_path / f"clip{suffix}", map(Image.fromarray, grey(10, 120, 230))
    first.save(path, save_all=True, append_images=rest, duration=100)
    assert raws(score(tmp_path)) == {"clip": pytest.approx(120, abs=2)}
    whole = path.read_bytes()
    between_frames = whole.rfind(b"fcTL" if suffix == ".png" else b"ANMF") - 4
    for end in (-30, between_frames):
        path.write_bytes(whole[:end])
        assert "truncated" in score(tmp_path).rows[0].error


def test_a_header_that_overstates_is_a_warning(score, tmp_path):
    path = encode(tmp_path / "sparse.avi", "mjpeg", "yuvj420p", times=range(0, 80, 10))
    row = score(path).rows[0]
    assert row.video.frame_count == 8
    assert row.metrics["brightness"].warnings == ("frame_count_overstated",)


def test_each_bad_video_is_one_failed_row_and_the_rest_go_on(score, tmp_path):
    write_grey(tmp_path / "good.mp4")
    write_grey(tmp_path / "single.mp4", frames=1)
    encode(tmp_path / "wide.mkv", "ffv1", "gray", np.zeros((2, 2, 8200, 3), np.uint8))
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("<html>Access denied</html>")
    (tmp_path / "playlist.mp4").write_text("ffconcat version 1.0\nfile good.mp4\n")
    for folder, last in {"resized": CLIP[1, :32], "cut": CLIP[1]}.items():
        (tmp_path / folder).mkdir()
        for index, frame in enumerate([*CLIP[:3], last]):
            cv2.imwrite(str(tmp_path / folder / f"{index}.jpg"), frame)
    cut = tmp_path / "cut" / "3.jpg"
    cut.write_bytes(cut.read_bytes()[:-600])
    causes = {
        "single": "only one frame",
        "wide": "limit of 8192 px",
        "empty": "empty",
        "text": "unreadable as a video",
        "playlist": "unreadable as a video",
        "resized": "changes from 96x64 to 96x32 at frame 3",
        "cut": "3.jpg is unreadable or truncated",
    }
    run = score(tmp_path)
    assert raws(run) == {"good": 50, **dict.fromkeys(causes)}
    for row in run.rows:
        if row.sample_id in causes:
            assert causes[row.sample_id] in row.error
            assert row.metrics["brightness"].eligibility_status == "failed"


def test_a_still_image_is_not_applicable(score, tmp_path):
    cv2.imwrite(str(tmp_path / "photo.jpg"), CLIP[0])
    run = score([tmp_path / "photo.jpg", encode(tmp_path / "one.gif", "gif", "rgb8", CLIP[:1])])
    assert {row.metrics["brightness"].eligibility_status for row in run.rows} == {"not_applicable"}
    assert not run.failed


def test_pixels_equal_opencv_s_on_the_footage(footage):
    for line in (footage / "index.jsonl").read_text().splitlines():
        path = footage / json.loads(line)["prediction_path"]
        if AS_INSTALLED["as_opencv_4"] and path.name == "pedestrians_fixed.avi":
            continue  # The FFmpeg in OpenCV 4 rounds 2 values in 100,000 of this codec otherwise.
        both = zip(decode(path, **AS_INSTALLED), opencv_frames(path), strict=True)
        for ours, theirs in itertools.islice(both, 16):
            assert np.array_equal(ours, theirs), path.name
