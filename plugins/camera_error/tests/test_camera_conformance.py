"""The reference policies against the numbers of the benchmark's own code."""

import json
from pathlib import Path

import numpy as np
import pytest
from camera_paths import NORMALIZATIONS, judge, motion, with_actions

from worldatlas_core import NotApplicable, Sample, SampleError

TOLERANCES = {
    "ate_rotation": 0.05,
    "orbit_ate_rotation": 0.05,
    "rotation_pred_deg": 0.05,
    "idle_rotation_drift_deg": 0.05,
    "native_intent_rotation_deg": 0.3,
    "orbit_rotation_deg": 0.3,
    "nate_rotation": 0.01,
    "native_intent_nate_rotation": 0.01,
    "legacy_accuracy": 0.01,
    "native_intent_legacy_accuracy": 0.01,
}


def cases(name, keep=lambda case: "error" not in case):
    found = json.loads((Path(__file__).parent / "conformance" / f"{name}.json").read_text())
    return pytest.mark.parametrize("case", list(filter(keep, found)), ids=lambda case: case["id"])


def assert_close(actual, expected, tolerance, key=None):
    """`actual` may have more keys than `expected`."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_close(actual[name], value, tolerance, name)
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_close(*pair, tolerance, key)
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, abs=TOLERANCES.get(key, tolerance)), key
    else:
        assert actual == expected, key


def sample_of(case, folder):
    fields = {"camera_path": case.get("camera_path", [])}
    if "sidecar" in case:
        return with_actions(folder, case["sidecar"], **fields)
    for name, text in case.get("files", {}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return Sample(case.get("sample_id", "clip"), folder / case.get("video", "v.mp4"), fields=fields)


def normalized(name, score):
    return NORMALIZATIONS[name]().normalize(score.raw, score.details)


@cases("native_intended")
def test_native_intended(case, tmp_path):
    score = judge("native_intended", case["poses"], sample_of(case, tmp_path))
    assert_close(normalized("accuracy", score), case["accuracy"], 5e-4)
    assert_close(normalized("error_ref", score), case["normalized"], 2e-3)
    assert score.raw.keys() == case["raw"].keys()
    assert_close(score.raw, case["raw"], 5e-4)
    assert_close(score.details, case["details"], 5e-4)


@cases("native_intended", lambda case: "error" in case)
def test_native_intended_refuses(case, tmp_path):
    with pytest.raises(SampleError, match="zoom_in"):
        judge("native_intended", case["poses"], sample_of(case, tmp_path))


REFUSED_HERE = {
    "lookup:broken_file_skipped": r"^clip_actions\.json is not valid JSON",
    "item:flags_non_flag_value": "has no known key",
    "item:move_view_key_case": "has no known key",
}


@cases("actions", lambda case: case["intents"] and case["id"] not in REFUSED_HERE)
def test_actions(case, tmp_path):
    details = dict(judge("native_intended", motion(count=25), sample_of(case, tmp_path)).details)
    assert_close(details["native_intent_segments"], case["intents"], 0)
    if "native_camera_source_path" not in case["details"]:
        details.pop("native_camera_source_path", None)
    expected = dict(case["details"])
    if source := expected.get("native_camera_source_path"):  # We store no folders.
        expected["native_camera_source_path"] = source.rpartition("/")[2]
    about_request = {
        key: value
        for key, value in details.items()
        if key.startswith("native_") and not key.startswith("native_intent_")
    }
    assert about_request == expected


JUMPS = ("word:jump", "payload:unknown_key_not_skipped")


@cases("actions", lambda case: case["id"] in JUMPS)
def test_a_key_that_moves_no_camera_is_passed_over_here(case, tmp_path):
    """The benchmark gives up on such a request."""
    details = judge("native_intended", motion(), sample_of(case, tmp_path)).details
    assert details["ignored_keys"] == ["jump"]
    assert [segment["translation"] for segment in details["native_intent_segments"]] == [None]


@cases("actions", lambda case: not case["intents"] and case["id"] not in JUMPS)
def test_actions_without_a_usable_request(case, tmp_path):
    with pytest.raises(NotApplicable if case["id"] == "path_empty" else SampleError):
        judge("native_intended", motion(), sample_of(case, tmp_path))


@cases("actions", lambda case: case["id"] in REFUSED_HERE)
def test_what_the_benchmark_cannot_read_is_an_error_here(case, tmp_path):
    with pytest.raises(SampleError, match=REFUSED_HERE[case["id"]]):
        judge("native_intended", motion(), sample_of(case, tmp_path))


@cases("pose_gt")
def test_pose_gt(case):
    settings = {"gt_scale": case["gt_scale"]}
    score = judge("pose_gt", case["poses"], settings=settings, gt_poses=case["gt_poses"])
    tiny = case["rotation_error"] < 0.1
    errors = {key: score.details[f"camera_{key}"] for key in score.raw}
    assert_close(errors["rotation_error"], case["rotation_error"], 0.02 if tiny else 1e-3)
    assert_close(errors["translation_error"], case["translation_error"], 1e-5)
    assert score.raw == {key: round(error, 4) for key, error in errors.items()}
    assert_close(normalized("geometric_mean", score), case["normalized"], 1e-3 if tiny else 1e-4)
    expected = dict(case["details"])
    rank = expected.pop("similarity_covariance_rank")
    assert (score.details["similarity_covariance_rank"] >= 2) == (rank >= 2)
    assert_close(score.details, expected, 1e-5)


@cases("pose_gt", lambda case: "gt_source" in case)
def test_true_poses_are_rebuilt_from_their_source(case, tmp_path):
    source = case["gt_source"]
    fields = {"camera_path": source.get("camera_path")}
    if "pose_vectors" in source:
        np.save(tmp_path / "poses.npy", source["pose_vectors"])
        lines = [f"{row} {frame}" for row, frame in enumerate(source["indexes"])]
        (tmp_path / "indexes.txt").write_text("\n".join(["# total 5 indexes", "", "5", *lines]))
        fields = {"annotation_path": tmp_path}
    score = judge("pose_gt", case["poses"], **fields)
    np.testing.assert_allclose(score.arrays["comparison"][1], case["gt_poses"], atol=1e-5)
    origin = "annotation" if "pose_vectors" in source else "synthetic_camera_path"
    assert score.details["camera_pose_source"] == origin


@cases("pose_gt", lambda case: "error" in case)
def test_pose_gt_refuses(case):
    with pytest.raises(ValueError, match="gt_scale"):
        judge("pose_gt", case["poses"], settings={"gt_scale": case["gt_scale"]})
