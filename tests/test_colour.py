"""Official backends get the pixels of OpenCV 4, and embedded ones follow the video's tags."""

import av
import numpy as np
import pytest

from worldatlas_core._io.video import decode

Y, CB, CR = 120, 100, 170
BT601, BT709 = (0.299, 0.114), (0.2126, 0.0722)


def write_flat(path, codec, pixels, full):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 10, width=32, height=32, pix_fmt=pixels)
        stream.codec_context.colorspace, stream.codec_context.color_range = 1, 2 if full else 1
        stream.codec_context.options = {"lossless": "1"} if "vp9" in codec else {"qp": "0"}
        for _ in range(2):
            frame = av.VideoFrame(32, 32, pixels)
            for plane, level in zip(frame.planes, (Y, CB, CR), strict=True):
                plane.update(bytes([level]) * plane.buffer_size)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def rgb(matrix, full):
    red_weight, blue_weight = matrix
    luma, gain = (Y, 1) if full else ((Y - 16) * 255 / 219, 255 / 224)
    red = luma + 2 * (1 - red_weight) * gain * (CR - 128)
    blue = luma + 2 * (1 - blue_weight) * gain * (CB - 128)
    return red, (luma - red_weight * red - blue_weight * blue) / (1 - sum(matrix)), blue


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "full", "full_in_opencv_4"),
    [
        ("a.mp4", "libx264", "yuv420p", False, False),
        ("a.mp4", "libx264", "yuvj420p", True, True),
        ("a.webm", "libvpx-vp9", "yuv420p", True, False),
    ],
)
def test_video_tagged_bt_709(tmp_path, name, codec, pixels, full, full_in_opencv_4):
    path = write_flat(tmp_path / name, codec, pixels, full)
    ours, theirs = (next(iter(decode(path, as_opencv_4=old)))[9, 9] for old in (False, True))
    # FFmpeg's quick conversion rounds down, by up to two levels.
    np.testing.assert_allclose(ours + 1.0, rgb(BT709, full), atol=1.5)
    np.testing.assert_allclose(theirs + 1.0, rgb(BT601, full_in_opencv_4), atol=1.5)


def test_each_backend_of_one_job_gets_its_own_colours(score, tmp_path):
    path = write_flat(tmp_path / "a.mp4", "libx264", "yuv420p", False)
    settings = {"brightness.checkpoint": path, "brightness_spread.backend": "plain"}
    metrics = ["brightness_spread", "brightness"]
    official = score(path, profile="official", metrics=metrics, settings=settings)
    for run, old in ((official, True), (score(path), False)):
        expected = next(iter(decode(path, as_opencv_4=old))).mean()
        assert run.rows[0].metrics["brightness"].raw == expected
