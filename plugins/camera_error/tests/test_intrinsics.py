"""The lens in every form that it is given in."""

import json

import numpy as np
import pytest

from worldatlas_camera_error._intrinsics import ReadsIntrinsics
from worldatlas_core import Sample, SampleError

LENS = [500.0, 510.0, 320.0, 240.0]
K = np.array([[500.0, 0, 320], [0, 510, 240], [0, 0, 1]])
PADDED = np.eye(4)
PADDED[:3, :3] = K
FORMS = [LENS, K, K.T, K.ravel(), PADDED, *([one] * n for one in (LENS, K) for n in (1, 3, 4, 9))]


def read(value, size=(640, 480), **fields):
    sample = Sample("clip", fields={"intrinsics": value, **fields})
    return ReadsIntrinsics().inputs(sample)["intrinsics"].at(*size)


@pytest.mark.parametrize("form", FORMS)
def test_in_a_row_or_in_a_file(form, tmp_path):
    form = np.array(form)
    np.save(tmp_path / "a.npy", form)
    np.savez(tmp_path / "b.npz", intrinsics=form, depth=np.zeros(3))
    np.savetxt(tmp_path / "c.txt", form.reshape(-1, form.shape[-1]), header="the lens")
    (tmp_path / "d.json").write_text(json.dumps({"K": form.tolist(), "w": 640}))
    for value in (form, form.tolist(), str(form.tolist()), *map(str, tmp_path.iterdir())):
        assert read(value) == LENS


def test_by_name_or_in_a_record_for_each_frame(tmp_path):
    named = dict(zip(("fx", "fy", "cx", "cy"), LENS, strict=True))
    for content in (named, [named] * 5, {str(i): {"K": K.tolist()} for i in range(5)}):
        (tmp_path / "lens.json").write_text(json.dumps(content))
        assert read(tmp_path / "lens.json") == LENS


@pytest.mark.parametrize(
    "text", ["cy,cx,fy,fx,note\n240,320,510,500,checked", "fx;fy;cx;cy\n500,0;510,0;320,0;240,0"]
)
def test_named_columns(text, tmp_path):
    (tmp_path / "lens.csv").write_text(text)
    assert read(tmp_path / "lens.csv") == LENS


def test_a_lens_for_another_size_needs_that_size():
    with pytest.raises(SampleError, match=r"intrinsics_size .*640x480, or 320x240"):
        read(LENS, (320, 240))
    assert read(LENS, (320, 240), intrinsics_size="640x480") == [250, 255, 160, 120]
    assert read(LENS, (320, 240), intrinsics_size=[320, 240]) == LENS
    assert read([0.5, 1, 0.5, 0.5], intrinsics_size="1x1") == [320, 480, 320, 240]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("500, 320, 240", "must be fx"),
        ([-1, 1, 320, 240], "must be fx"),
        (np.ones((3, 3)), "must be fx"),
        ("absent.npy", "cannot read absent.npy"),
        ([[focal, focal, 320, 240] for focal in range(300, 900, 50)], "from 300 to 850"),
    ],
)
def test_what_is_no_single_lens_is_refused(value, message):
    with pytest.raises(SampleError, match=message):
        read(value)
