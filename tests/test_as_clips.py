"""A model's batch becomes clips, whatever library and precision it comes in."""

import numpy as np
import pytest

from worldatlas_core import UsageError, as_clips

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
