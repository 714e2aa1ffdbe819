"""A model's batch becomes clips, whatever library and precision it comes in."""

import numpy as np
import pytest
from grey_clips import raws, write_grey
from PIL import Image

from worldatlas_core import UsageError, as_clips
from worldatlas_core._io.video import decode

CLIPS = np.random.default_rng(0).integers(0, 256, (2, 4, 5, 6, 3), np.uint8)


def emitted(layout="BCTHW", low=-1, high=1):
    values = CLIPS / 255 * (high - low) + low
    return values.transpose(["BTHWC".index(axis) for axis in layout]).astype(np.float32)


@pytest.mark.parametrize("layout", ["BCTHW", "BTCHW", "BTHWC", "TBWHC"])
@pytest.mark.parametrize("value_range", [(-1, 1), (0, 1), (0, 255)])
def test_every_level_comes_back(layout, value_range):
    batch = emitted(layout, *value_range)
    clips = as_clips(batch, layout, value_range)
    np.testing.assert_array_equal(clips, CLIPS, strict=True)
    np.testing.assert_array_equal(batch, emitted(layout, *value_range))


def test_one_video_without_a_batch_axis():
    np.testing.assert_array_equal(as_clips(emitted()[0], "cthw"), CLIPS[:1])


@pytest.mark.parametrize(("dtype", "levels"), [("float32", 0), ("float16", 0), ("bfloat16", 1)])
def test_torch_and_jax(dtype, levels):
    torch, jnp = pytest.importorskip("torch"), pytest.importorskip("jax.numpy")
    tensor = torch.tensor(emitted(), requires_grad=True).to(getattr(torch, dtype))
    for batch in (tensor, jnp.asarray(emitted(), dtype)):
        assert np.abs(np.array(as_clips(batch), int) - CLIPS).max() <= levels


def test_values_are_rounded_and_a_little_overshoot_is_clipped():
    values = np.array([-3, 0.4, 0.6, 254.6, 270]).reshape(5, 1, 1, 1).repeat(3, -1)
    assert as_clips(values, "THWC", (0, 255))[0][:, 0, 0, 0].tolist() == [0, 0, 1, 255, 255]


@pytest.mark.parametrize(
    ("batch", "options", "message"),
    [
        (emitted(), {"value_range": (0, 1)}, "far outside"),
        (emitted(low=0, high=255), {}, "far outside"),
        (emitted("BTCHW"), {}, "does not fit"),
        (emitted(), {"layout": "BCFHW"}, "layout must name"),
        (emitted(), {"value_range": (1, 1)}, "black, white"),
    ],
)
def test_what_is_refused(batch, options, message):
    with pytest.raises(UsageError, match=message):
        as_clips(batch, **options)


def test_a_stray_value_is_clamped():
    batch = emitted()
    batch[0, :, 0, 0, 0] = 1.6, -40, 1e30
    assert as_clips(batch)[0][0, 0, 0].tolist() == [255, 0, 255]


def test_one_channel_is_grey():
    np.testing.assert_array_equal(as_clips(emitted()[:, :1]), CLIPS[..., [0, 0, 0]])


def test_a_clip_with_nan_fails_alone(score):
    batch = emitted()
    batch[0, 0, 0, 0, 0] = np.nan
    bad, good = score(as_clips(batch)).rows
    assert ("NaN" in bad.error, good.error, bad.metrics["brightness"].raw) == (True, None, None)


SAVED = np.random.default_rng(0).integers(0, 256, (4, 9, 12, 3), np.uint8)


@pytest.mark.parametrize(
    ("array", "channels"),
    [
        (SAVED, [0, 1, 2]),
        (SAVED.astype(int), [0, 1, 2]),
        (SAVED.astype("f4")[None], [0, 1, 2]),
        (SAVED.transpose(0, 3, 1, 2) / 255, [0, 1, 2]),
        ((SAVED.transpose(3, 0, 1, 2) / 127.5 - 1).astype("f2"), [0, 1, 2]),
        (SAVED[..., 0], [0, 0, 0]),
        (SAVED[..., :1] / 255, [0, 0, 0]),
    ],
)
def test_a_saved_array_is_a_clip(score, tmp_path, array, channels):
    np.save(tmp_path / "a.npy", array)
    np.testing.assert_array_equal(list(decode(tmp_path / "a.npy")), SAVED[..., channels])
    assert list(raws(score(tmp_path))) == ["a"]


def test_each_bad_array_fails_alone(score, tmp_path):
    arrays = {"good": SAVED, "cut": SAVED, "nan": SAVED * np.nan, "deep": SAVED * np.uint16(256)}
    for name, array in arrays.items():
        np.save(tmp_path / name, array)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "cut.npy").read_bytes()[:-9])
    cut, deep, good, nan = (row.error for row in score(tmp_path).rows)
    assert ("truncated" in cut, "0 to 255" in deep, good, "NaN" in nan) == (True, True, None, True)


def test_other_arrays_beside_videos_are_no_clips(score, tmp_path):
    write_grey(tmp_path / "a.mp4")
    (tmp_path / "frames").mkdir()
    for number, frame in enumerate(SAVED):
        Image.fromarray(frame).save(tmp_path / "frames" / f"{number}.png")
    others = {"a": SAVED, "a.poses": np.zeros((30, 4, 4)), "rig": np.zeros((30, 9, 3, 4))}
    others |= {"depth": SAVED[..., 0] / 9, "points": SAVED / 9, "frames/depth": SAVED[..., 0]}
    for name, array in (others | {"b": SAVED, "notes": np.array([{}])}).items():
        np.save(tmp_path / f"{name}.npy", array)
    assert list(raws(score(tmp_path))) == ["a", "b", "frames"]
