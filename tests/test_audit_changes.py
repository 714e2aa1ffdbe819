"""What the audit does to a clip, and how it judges the response."""

import numpy as np
import pytest
from grey_clips import grey

from worldatlas_core._tools.audit.changes import CHANGES, FEWEST_FRAMES
from worldatlas_core._tools.audit.verdicts import Reading, Step, verdict
from worldatlas_core.testing import render_clip

FAULTS = [name for name, change in CHANGES.items() if not change.harmless]


def changed(name, clip, amount, seed=0):
    return np.array(list(CHANGES[name].apply(clip, amount, np.random.default_rng(seed))))


def order(name, amount, count=20):
    return changed(name, grey(*range(count)), amount)[:, 0, 0, 0].astype(int)


@pytest.fixture(scope="module")
def street():
    return render_clip(frames=20, width=97, height=65)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_keeps_the_shape_and_grows_with_its_grade(name, street):
    versions = [changed(name, street, amount) for amount in CHANGES[name].amounts]
    assert {(version.shape, version.dtype) for version in versions} == {
        (street.shape, street.dtype)
    }
    distances = [np.abs(version - street.astype(float)).mean() for version in versions]
    assert 0 < distances[0] < distances[1] < distances[2]


@pytest.mark.parametrize("name", FAULTS)
@pytest.mark.parametrize("count", range(FEWEST_FRAMES, 8))
def test_every_grade_alters_even_the_shortest_clip(name, count, street):
    for amount in CHANGES[name].amounts:
        version = changed(name, street[:count], amount)
        assert len(version) == count
        assert (version != street[:count]).any()


def test_dropped_frames_stay_on_time_and_repeated_ones_fall_behind():
    dropped, repeated = order("dropped_frames", 0.25), order("repeated_frames", 0.25)
    assert len(set(dropped)) == len(set(repeated)) == 15
    assert all(frame in (time, dropped[time - 1]) for time, frame in enumerate(dropped))
    assert (dropped[-1], repeated[-1]) == (19, 14)
    assert set(np.diff(repeated)) == {0, 1}


def test_swapped_frames_trade_places_with_a_neighbour():
    swapped = order("swapped_frames", 0.5)
    assert sorted(swapped) == list(range(20))
    assert sorted(np.abs(swapped - np.arange(20))) == [0] * 10 + [1] * 10


@pytest.mark.parametrize(
    ("name", "amount", "expected"),
    [
        ("freezing", 0.25, "01234555"),
        ("freezing", 1.0, "00000000"),
        ("reversal", 0.25, "01234543"),
        ("reversal", 0.5, "01234321"),
        ("reversal", 1.0, "76543210"),
        ("half_frame_rate", 0.5, "0246"),
    ],
)
def test_orders(name, amount, expected):
    assert "".join(map(str, order(name, amount, 8))) == expected


def test_harmless_changes_keep_the_picture_at_an_odd_size(street):
    encoded = changed("reencoding", street, 23)
    assert 0 < np.abs(encoded - street.astype(float)).mean() < 8
    halved = changed("half_size", street, 0.5)
    assert halved.shape == (20, 32, 48, 3)
    assert halved.mean() == pytest.approx(street.mean(), abs=0.5)


def steps(*grades):
    """Each grade lists how far each clip's score moved, with None for a failure."""
    for changes in grades:
        originals = {clip: Reading("diagnostic", 50.0) for clip in range(len(changes))}
        readings = {
            clip: Reading("failed", None) if change is None else Reading("diagnostic", 50 + change)
            for clip, change in enumerate(changes)
        }
        yield Step.of(1.0, originals, readings)


@pytest.mark.parametrize(
    ("grades", "expected"),
    [
        ([[0, 0], [-2, -2]], "caught"),
        ([[0, 0], [-1.9, -1.9]], "missed"),
        ([[-9, -9], [0, 0]], "missed"),
        ([[-40, 0, 1]], "missed"),
        ([[40, 0, -1]], "rewarded"),
        ([[3, 3], [-30, -30]], "rewarded"),
        ([[3, 3], [None, None]], "rewarded"),
        ([[-9, -9, None]], "caught"),
        ([[-9, -9], [-9, None]], "failed"),
        ([[]], "untested"),
    ],
)
def test_verdicts_on_faults(grades, expected):
    assert verdict(list(steps(*grades)), harmless=False) == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([1.9, -1.9], "stable"),
        ([9, -9], "sensitive"),
        ([0, 0, None], "sensitive"),
        ([None], "failed"),
    ],
)
def test_verdicts_on_harmless_changes(changes, expected):
    assert verdict(list(steps(changes)), harmless=True) == expected


def test_a_failure_is_not_averaged_in():
    (step,) = steps([-4, None, -8])
    assert (step.change, step.failed_count) == (-6, 1)
