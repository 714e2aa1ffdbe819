"""Reading checkpoints safely, and saying what is wrong with one."""

import collections
import json
import os
import pickle

import numpy as np
import pytest
from trajan_stand_ins import DATA

from worldatlas_core import Unavailable
from worldatlas_trajan._backends.weights import layout, tensors
from worldatlas_trajan._backends.weights.files import AUTOENCODER, TRACKER

KERNEL = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def small_networks(monkeypatch):
    monkeypatch.setattr(tensors, "tracker_layout", lambda: {"tapir/~/head:w": (2, 3)})
    monkeypatch.setattr(tensors, "autoencoder_layout", lambda: {"head/kernel": (2, 3)})


def save_pickled(path, content, rename=(b"", b"")):
    """As `numpy.save` does, in a protocol whose module names are plain lines that can be edited."""
    with path.open("wb") as file:
        header = {"descr": "|O", "fortran_order": False, "shape": ()}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(pickle.dumps(np.array(content), protocol=3).replace(*rename))
    return path


def tracker_content(kernel=KERNEL, **extra):
    return {"params": {"tapir/~/head": {"w": kernel}, "unused": {"b": KERNEL}}, **extra}


@pytest.mark.parametrize(
    ("name", "expected"),
    [("bootstapir", layout.tracker_layout()), ("autoencoder", layout.autoencoder_layout())],
)
def test_the_layouts_are_those_that_tapnet_asks_for(name, expected):
    entries = json.loads((DATA / f"{name}.layout.json").read_text(encoding="utf-8"))
    assert {entry["name"]: tuple(entry["shape"]) for entry in entries} == expected


class Call:
    """Pickles as a call of `function`."""

    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.usefixtures("small_networks")
class TestTracker:
    @pytest.mark.parametrize(
        ("content", "rename"),
        [
            (tracker_content(global_step=np.int64(7)), (b"numpy._core", b"numpy.core")),
            (collections.OrderedDict(tracker_content(KERNEL.astype(float))), (b"", b"")),
            (
                {"params": Call(os.mkdir, tracker_content()["params"])},
                (f"{os.name}\nmkdir".encode(), b"haiku._src.data_structures\nFlatMapping"),
            ),
            (
                tracker_content(opt_state=Call(os.mkdir, KERNEL, KERNEL)),
                (f"{os.name}\nmkdir".encode(), b"optax._src.transform\nScaleByAdamState"),
            ),
        ],
        ids=["numpy 1", "ordered, in float64", "haiku's mapping", "optimizer state"],
    )
    def test_forms_that_training_leaves(self, tmp_path, content, rename):
        found = TRACKER.read(save_pickled(tmp_path / "a.npy", content, rename))
        np.testing.assert_array_equal(found["tapir/~/head:w"], KERNEL, strict=True)

    def test_jax_arrays(self, tmp_path):
        content = tracker_content(pytest.importorskip("jax.numpy").asarray(KERNEL))
        found = TRACKER.read(save_pickled(tmp_path / "a.npy", content))
        np.testing.assert_array_equal(found["tapir/~/head:w"], KERNEL)

    def test_code_in_a_pickle_is_refused_by_name(self, tmp_path):
        content = tracker_content(extra=Call(os.mkdir, str(tmp_path / "made")))
        with pytest.raises(Unavailable, match=r"asks to run \w+\.mkdir"):
            TRACKER.read(save_pickled(tmp_path / "a.npy", content))
        assert not (tmp_path / "made").exists()

    @pytest.mark.parametrize(
        ("content", "message"),
        [
            ({"params": {}}, "lacks the tensor tapir/~/head:w"),
            (
                tracker_content(KERNEL.T),
                r"tapir/~/head:w in the shape \(3, 2\) instead of \(2, 3\)",
            ),
            (tracker_content(KERNEL * np.nan), "values in tapir/~/head:w that are not finite"),
            ({"state": {}}, "no entry `params`"),
            (KERNEL, "plain array"),
        ],
    )
    def test_the_fault_is_named(self, tmp_path, content, message):
        np.save(tmp_path / "a.npy", content)
        with pytest.raises(Unavailable, match=message):
            TRACKER.read(tmp_path / "a.npy")


@pytest.mark.usefixtures("small_networks")
def test_the_autoencoder_lacks_a_tensor(tmp_path):
    np.savez(tmp_path / "a.npz", other=KERNEL)
    with pytest.raises(Unavailable, match="lacks the tensor head/kernel"):
        AUTOENCODER.read(tmp_path / "a.npz")


@pytest.mark.usefixtures("small_networks")
def test_swapped_cut_or_empty_files(tmp_path):
    tracker, autoencoder = save_pickled(tmp_path / "a.npy", tracker_content()), tmp_path / "a.npz"
    np.savez(autoencoder, **{"head/kernel": KERNEL})
    for file, own, other in ((TRACKER, tracker, autoencoder), (AUTOENCODER, autoencoder, tracker)):
        for content in (other.read_bytes(), own.read_bytes()[:-30], b""):
            (tmp_path / "bad").write_bytes(content)
            with pytest.raises(Unavailable, match=f"bad cannot.*trajan.{file.setting}") as refusal:
                file.read(tmp_path / "bad")
            assert str(tmp_path) not in str(refusal.value)
