"""The network against the reference's numbers, on the CPU and on a GPU when there is one."""

import functools

import attrs
import numpy as np
import pytest
from flow_cases import CLIPS, CONFORMANCE, case_frames, sliding_clip

from worldatlas_core import Context, SampleError, Unavailable
from worldatlas_flow_aepe._backends.round_trip import reduce_pair, round_trip_errors
from worldatlas_flow_aepe._backends.sea_raft.backend import SeaRaft

torch = pytest.importorskip("torch")

from worldatlas_flow_aepe._backends.sea_raft import convolutions, flows  # noqa: E402
from worldatlas_flow_aepe._backends.sea_raft.network import Network  # noqa: E402
from worldatlas_flow_aepe._backends.sea_raft.precision import true_float32  # noqa: E402
from worldatlas_flow_aepe._backends.sea_raft.reduction import Reduction  # noqa: E402
from worldatlas_flow_aepe._backends.sea_raft.weights import Weights  # noqa: E402

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
SMALL = CLIPS["small"]


@pytest.fixture(scope="module", params=["cpu", pytest.param("cuda", marks=NO_GPU)])
def backend(request, stand_in_checkpoint):
    return SeaRaft(checkpoint=stand_in_checkpoint, device=request.param, precision="float32")


def assert_conforms(network, case, batch_size=1, flow_atol=None, rtol=None):
    found = np.array(list(flows.sea_raft_flows(network, batch_size, iter(case_frames(case)))))
    assert [found.shape[3], found.shape[2]] == case["flow_size"]
    stride = case["flow_stride"]
    np.testing.assert_allclose(
        found[:, :, ::stride, ::stride],
        np.load(CONFORMANCE / case["flows"]),
        rtol=0,
        atol=flow_atol or case["flow_atol"],
    )
    errors = [round_trip_errors(*pair).mean(dtype=np.float64) for pair in found]
    assert errors == pytest.approx(case["pairs"], rel=rtol or case["rtol"])
    assert np.mean(errors) == pytest.approx(case["raw"], rel=rtol or case["rtol"])


def spy_on(monkeypatch, network, *, most_pairs):
    """Record the pairs of each attempt, and run out of memory on more than `most_pairs`."""
    attempts, run = [], network.two_way_flows

    def limited(images, features):
        attempts.append(len(images) - 1)
        if attempts[-1] > most_pairs:
            raise torch.OutOfMemoryError
        return run(images, features)

    monkeypatch.setattr(network, "two_way_flows", limited)
    return attempts


@pytest.mark.parametrize("name", CLIPS)
def test_conformance(backend, name):
    assert_conforms(backend._network, CLIPS[name])


def test_conformance_in_batches_that_encode_each_frame_once(backend, monkeypatch):
    network, encoded = backend._network, []
    encode = network.features
    monkeypatch.setattr(network, "features", lambda x: encoded.append(len(x)) or encode(x))
    assert_conforms(network, CLIPS["even"], batch_size=2)
    assert encoded == [3, 1]


def test_conformance_of_the_convolutions_that_a_gpu_runs(stand_in_checkpoint, monkeypatch):
    monkeypatch.setattr(convolutions, "WINOGRAD_MIN_CHANNELS", np.inf)
    network = SeaRaft(checkpoint=stand_in_checkpoint, device="cpu")._network
    assert_conforms(network, CLIPS["odd"], batch_size=8)


def test_batches_shrink_when_memory_runs_out(backend, monkeypatch):
    frames = [*case_frames(SMALL)] * 2
    attempts = spy_on(monkeypatch, backend._network, most_pairs=1)
    found = flows.sea_raft_flows(backend._network, 4, iter(frames))
    errors = [round_trip_errors(*pair).mean(dtype=np.float64) for pair in found]
    assert attempts == [4, 2, 1, 1, 1, 1, 1]
    assert errors[:2] + errors[3:] == pytest.approx(SMALL["pairs"] * 2, rel=SMALL["rtol"])


def test_a_pair_that_does_not_fit_fails_with_the_remedy(backend, monkeypatch):
    spy_on(monkeypatch, backend._network, most_pairs=0)
    with pytest.raises(SampleError, match=r"272x136 frames does not fit.*max_side"):
        backend.measure(iter(case_frames(SMALL)), Context())


def test_a_batch_stays_on_its_device(stand_in_checkpoint):
    """A meta tensor has no values: reading one, or mixing it with the host's, raises."""
    network = Network(Weights(stand_in_checkpoint, torch.device("meta"), torch.float16))
    frames = case_frames(SMALL)
    results = flows._Stream(network, Reduction(frames[0], network.device)).advance(frames)
    assert {result.device.type for result in results} == {"meta"}
    assert [result.shape for result in results] == [(2, 2), (2, 70, 160), (2, 2, 57, 114, 2)]


@pytest.fixture
def bfloat16_by_default():
    """As a caller who trains in it leaves torch."""
    torch.set_default_dtype(torch.bfloat16)
    yield
    torch.set_default_dtype(torch.float32)


def test_evidence_is_the_same_whether_the_device_or_the_host_reduces(
    backend, monkeypatch, bfloat16_by_default
):
    backend = attrs.evolve(backend)  # So that it is loaded under that default too.

    def evidence(devices):
        monkeypatch.setattr(f"{SeaRaft.__module__}.REDUCING_DEVICES", devices)
        return backend.measure(iter(case_frames(CLIPS["odd"])), Context())

    on_device, on_host = evidence(("cpu", "cuda")), evidence(())
    assert on_device.pair_errors == pytest.approx(CLIPS["odd"]["pairs"], rel=CLIPS["odd"]["rtol"])
    for name, value in attrs.asdict(on_host).items():
        if isinstance(value, np.ndarray):
            step = 1e-3 if value.dtype == np.float16 else 1e-5
            np.testing.assert_allclose(getattr(on_device, name), value, rtol=step, err_msg=name)


def test_the_device_reduces_ties_far_flows_and_faults_as_the_host_does():
    halves = np.random.default_rng(0).integers(-400, 400, (2, 3, 57, 80, 2)).astype(np.float32) / 4
    halves[1, 2, 0, 0] = np.inf  # In the border, which no round trip reads.
    reduce = Reduction(np.zeros((115, 160, 3), np.uint8), torch.device("cpu"))
    numbers, _, small = reduce(torch.from_numpy(halves))
    for pair in (0, 1):
        expected = reduce_pair(tuple(map(flows._double, halves[:, pair])), 1, (104, 75))
        assert numbers[pair].tolist() == pytest.approx(expected[:2], rel=1e-6)
        np.testing.assert_allclose(small[pair], expected.flows, atol=1e-4)
    assert numbers[2, 1].isnan()


@pytest.fixture
def lowered():
    """A caller who has told torch to round float32, as training code does."""
    torch.set_float32_matmul_precision("medium")
    yield
    torch.set_float32_matmul_precision("highest")


def test_the_callers_precision_settings_are_never_touched(backend, monkeypatch, lowered):
    """They are shared by all threads, and torch refuses the older flags after a newer one."""

    def settings():
        cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
        newer = (cudnn.conv, matmul, torch.backends.mkldnn.matmul) if hasattr(cudnn, "conv") else ()
        return [cudnn.allow_tf32, matmul.allow_tf32, *(one.fp32_precision for one in newer)]

    before, inside, features = settings(), [], backend._network.features
    monkeypatch.setattr(
        backend._network, "features", lambda images: inside.append(settings()) or features(images)
    )
    evidence = backend.measure(iter(case_frames(SMALL)), Context())
    assert all(seen == before for seen in [inside[0], *inside, settings()])
    assert evidence.pair_errors == pytest.approx(SMALL["pairs"], rel=SMALL["rtol"])


def test_products_are_exact_whatever_the_caller_chose(lowered):
    torch.manual_seed(0)
    a, b = torch.randn(2, 1, 64, 512)
    exact = (a.double() @ b.double().mT).float()
    with true_float32(torch.device("cpu")):
        found = [a @ b.mT, torch.bmm(a, b.mT), torch.nn.functional.linear(a, b[0])]
        found.append(torch.mm(a[0], b[0].T, out=torch.empty(64, 64))[None])
    assert all(one.equal(exact) for one in found)


@pytest.mark.parametrize(("stride", "groups"), [(1, 1), (2, 1), (1, 8)])
def test_the_convolution_for_a_gpu_is_an_ordinary_one(stride, groups):
    torch.manual_seed(0)
    x, kernel, bias = torch.randn(2, 8, 9, 11), torch.randn(8, 8 // groups, 3, 3), torch.randn(8)
    with true_float32(torch.device("cuda")) as mode:
        found = torch.nn.functional.conv2d(x, kernel, bias, stride, padding=1, groups=groups)
    assert mode is not None
    torch.testing.assert_close(found, torch.conv2d(x, kernel, bias, stride, 1, groups=groups))


# bfloat16 has three bits fewer than float16, so it is allowed eight times the drift.
@pytest.mark.parametrize(("precision", "slack"), [("float16", 1), ("bfloat16", 8)])
def test_reduced_precision_stays_close(stand_in_checkpoint, precision, slack):
    network = SeaRaft(checkpoint=stand_in_checkpoint, precision=precision)._network
    assert network.dtype == getattr(torch, precision)
    assert_conforms(network, SMALL, flow_atol=5e-2 * slack, rtol=2e-3 * slack)


def test_the_smallest_frames(backend):
    measure = functools.partial(backend.measure, context=Context())
    assert measure(iter(sliding_clip(frames=2, width=114, height=114))).pair_errors > 0
    with pytest.raises(SampleError, match=r"too small.* 113x200.* at least 114"):
        measure(iter(sliding_clip(width=113, height=200)))


@pytest.mark.parametrize("band_values", [1, 2**16, 2**30])
@pytest.mark.parametrize("size", [(1, 1), (8, 12), (17, 10)])
def test_winograd_equals_a_convolution(monkeypatch, band_values, size):
    monkeypatch.setattr(convolutions, "BAND_VALUES", band_values)
    torch.manual_seed(0)
    x, kernel, bias = torch.randn(3, 64, *size), torch.randn(70, 64, 3, 3) / 24, torch.randn(70)
    expected = torch.conv2d(x, kernel, bias, padding=1)
    found = convolutions.Winograd(kernel.double(), bias.double())(x)
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-4)


def test_auto_takes_the_gpu_if_there_is_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert (SeaRaft().check().device, SeaRaft().check().notice) == ("cuda", None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert SeaRaft().check().device == "cpu"
    assert "CPU" in SeaRaft().check().notice


def test_an_absent_device_is_not_replaced():
    with pytest.raises(Unavailable, match="does not see the device cuda:99"):
        SeaRaft(device="cuda:99").check()


def test_published_checkpoint(monkeypatch):
    """Runs once `worldatlas weights` has put it in the default cache."""
    monkeypatch.delenv("WORLDATLAS_CACHE_DIR")
    backend = SeaRaft()
    try:
        backend.checkpoints(download=False)
    except Unavailable:
        pytest.skip("the published checkpoint is not in the cache")
    evidence = backend.measure(iter(sliding_clip(right=4, down=-3, frames=2)), Context())
    assert evidence.pair_motions == pytest.approx([5], abs=0.3)
    assert evidence.pair_errors < 0.5
