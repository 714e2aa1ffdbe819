import itertools
import weakref

import cv2
import numpy as np
import pytest
from flow_cases import CASES, CONFORMANCE

from worldatlas_core import SampleError
from worldatlas_flow_aepe._backends.pairs import measure
from worldatlas_flow_aepe._backends.round_trip import lower_median, round_trip_errors
from worldatlas_flow_aepe._preprocessors import LimitSize


def uniform(right, down=0.0, width=400, height=200):
    return np.full((height, width, 2), (right, down), np.float32)


def evidence_of(pairs):
    def estimator(frames):
        return (pair for pair, _ in zip(pairs, itertools.pairwise(frames), strict=False))

    return measure(itertools.repeat(np.zeros((200, 400, 3), np.uint8)), estimator, (400, 200), None)


@pytest.mark.parametrize("case", CASES["round_trips"], ids=lambda case: case["key"])
def test_conformance(case):
    with np.load(CONFORMANCE / "round_trips.npz") as flows:
        errors = round_trip_errors(*flows[case["key"]])
    assert errors.mean(dtype=np.float64) == pytest.approx(case["aepe"], abs=case["atol"])


def test_a_near_tie_far_from_the_origin_rounds_to_the_nearer_pixel():
    forward, backward = uniform(0, width=1100), uniform(0, width=1100)
    forward[20, 1015, 0] = 0.50001  # In float32, 1000 plus this is a tie, and would go to 1000.
    backward[20, 1016, 0] = -0.50001
    assert round_trip_errors(forward, backward)[5, 1000] == 0


def test_evidence_holds_each_pair_and_a_small_map_of_the_worst():
    broken = uniform(-3, -4)
    broken[:, 200:] = 0
    there = uniform(3, 4)
    evidence = evidence_of([(there, -there), (there, broken), (uniform(1), uniform(0))])
    assert evidence.pair_errors == pytest.approx([0, 5 * 188 / 370, 1])
    assert evidence.pair_motions.tolist() == [5, 5, 1]
    assert evidence.worst_error_map.shape == (74, 160)
    assert evidence.worst_error_map[30, [10, 150]].tolist() == [0, 5]


def test_a_subject_moving_before_a_fixed_camera_is_not_static():
    flow = uniform(0)
    flow[50:120, 100:170, 0] = 5
    evidence = evidence_of([(flow, -flow)])
    assert (evidence.pair_motions.tolist(), evidence.warnings) == ([0], ())


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("direction", [0, 1])
def test_a_flow_that_is_not_finite_fails(value, direction):
    bad = [uniform(1), uniform(-1)]
    bad[direction][100, 100, 1] = value
    with pytest.raises(SampleError, match="not finite in pair 2 of those scored"):
        evidence_of([(uniform(1), uniform(-1)), bad])


def test_flows_are_not_kept():
    made = []

    def pairs():
        for _ in range(6):
            assert sum(flow() is not None for flow in made) <= 1
            made.append(weakref.ref(flow := uniform(1)))
            yield flow, -flow

    assert len(evidence_of(pairs()).pair_errors) == 6


@pytest.mark.parametrize(
    ("shape", "limited"),
    [
        ((40, 1920), (40, 1920)),
        ((41, 3840), (20, 1920)),
        ((43, 3840), (22, 1920)),
        ((2560, 100), (1920, 75)),
    ],
)
def test_size_limit_averages_and_rounds_ties_to_even(shape, limited):
    frame = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    (result,) = LimitSize().process(iter([frame]))
    expected = cv2.resize(frame, limited[::-1], interpolation=cv2.INTER_AREA)
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("size", [1, 2, 101, 5000, 40_001])
def test_the_quick_median_is_the_lower_middle_value(size):
    rng = np.random.default_rng(size)
    misleading = np.where(np.arange(size) % 101, rng.random(size), 9)
    for values in (rng.exponential(size=size), rng.integers(0, 3, size), misleading):
        expected = np.quantile(values.astype(np.float32), 0.5, method="lower")
        assert lower_median(values.astype(np.float32)) == expected
