"""The plugin inside the core: settings, statuses, frame windows, normalizations and the report."""

import re
import subprocess
import sys

import attrs
import numpy as np
import pytest
from camera_paths import (
    NORMALIZATIONS,
    POLICIES,
    chain,
    jittered,
    judge,
    motion,
    performed,
    run_on_frames,
    scaled,
    winding,
)
from pose_writers import tum

from worldatlas_camera_error import worldatlas_panels
from worldatlas_core import Plot, Result, SampleError, Scored, Table, Timeline, UsageError, score
from worldatlas_core.testing import check_metric, render_clip

PUSH = performed("push_in", 9)
KNOWN = {"pose_scale": 1, "pose_convention": "camera_to_world"}
DIRECT = {"rotation_error": 7.5, "translation_error": 0.4}


@pytest.mark.parametrize("policy", POLICIES)
def test_the_contract(policy):
    settings = {"camera_error.backend": "file", "camera_error.policy": policy}
    fields = {"camera_path": "move_right", "poses": performed("move_right", 16), "pose_scale": 1}
    check_metric("camera_error", settings, fields)


def test_the_embedded_profile_needs_only_a_request():
    clips = [render_clip("clean", frames=32), render_clip("frozen")]
    settings = {"camera_error.policy": "strict_intent"}
    run = score(clips, metrics=["camera_control"], settings=settings, camera_path="move_right")
    followed, frozen = (row.metrics["camera_error"] for row in run.rows)
    assert followed.backend == "geometric"
    assert followed.normalized > 0.9
    assert (frozen.normalized, frozen.warnings) == (0, ())


def test_importing_the_plugin_loads_no_heavy_library():
    code = (
        "import sys, worldatlas_camera_error; sys.exit(bool({'cv2', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_benchmarks_policy_scores_accuracy_and_keeps_the_poses(tmp_path):
    fields = {"poses": PUSH, "camera_path": "move_left", **KNOWN}
    result = run_on_frames(9, {"policy": "native_intended"}, out=tmp_path, **fields)
    assert (result.eligibility_status, result.warnings) == ("diagnostic", ())
    assert result.normalized == result.details["native_intent_accuracy"] == 0.5
    np.testing.assert_array_equal(np.load(tmp_path / result.details["poses_file"]), PUSH)
    settings = {"policy": "intended", "normalization": "error_ref", "error_ref": 0.5}
    assert run_on_frames(9, settings, **fields).normalized == 0.5


@pytest.mark.parametrize("policy", POLICIES)
def test_without_a_request_no_estimator_is_needed(policy):
    result = run_on_frames(2, {"policy": policy, "backend": "megasam"})
    assert result.eligibility_status == "not_applicable"
    assert "camera_path" in result.error


def test_other_samples_that_it_does_not_apply_to():
    on_dynamic = run_on_frames(9, suite="image_dynamic", poses=PUSH, camera_path="push_in")
    assert on_dynamic.eligibility_status == "not_applicable"
    assert run_on_frames(9, camera_path="push_in").eligibility_status == "not_applicable"


def test_pose_scale_brings_poses_to_the_unit_of_the_thresholds():
    fields = {"poses": scaled(PUSH, 0.01), "camera_path": "push_in"}
    assert "camera_error.pose_scale" in run_on_frames(9, **fields).error
    assert run_on_frames(9, {"pose_scale": 1}, **fields).normalized == 0
    result = run_on_frames(9, {"pose_scale": 100}, **fields)
    assert (result.normalized, result.warnings) == (pytest.approx(1), ())


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("pose_scale", 0),
        ("gt_scale", "nan"),
        ("pose_convention", "c2w"),
        ("gt_convention", "camera_to_world_RLF"),
        ("gt_format", "tun"),
        ("gt_pairing", "every_0"),
        ("rotation_range", (15, 0)),
    ],
)
def test_bad_settings_are_named(key, value):
    with pytest.raises(UsageError, match=key):
        run_on_frames(9, {"policy": "pose_gt", key: value}, poses=PUSH, gt_poses=PUSH)


def test_pose_gt_is_provisional_until_both_ranges_are_replaced():
    def warnings(**ranges):
        return run_on_frames(9, {"policy": "pose_gt", **ranges}, poses=PUSH, gt_poses=PUSH).warnings

    assert warnings() == warnings(rotation_range=(0, 9)) == ("provisional_ranges",)
    assert warnings(rotation_range=(0, 9), translation_range=(0.01, 0.3)) == ()


def test_pose_gt_refuses_unknown_tokens_and_missing_annotations(tmp_path):
    assert (
        "push_in" in run_on_frames(9, {"policy": "pose_gt"}, poses=PUSH, camera_path="psh_in").error
    )
    fields = {"camera_path": "push_in", "annotation_path": tmp_path}
    assert run_on_frames(9, {"policy": "pose_gt"}, poses=PUSH, **fields).normalized == 1
    result = run_on_frames(9, {"policy": "pose_gt"}, poses=PUSH, has_pose=True, **fields)
    assert result.eligibility_status == "failed"


@pytest.mark.parametrize("policy", ["pose_gt", "strict_pose"])
@pytest.mark.parametrize("recovered", [winding(21), winding(21)[5::2]], ids=["video", "window"])
def test_a_frame_window_selects_the_same_true_poses(policy, recovered):
    settings = {"policy": policy, "frames.start": 5, "frames.stride": 2}
    result = run_on_frames(21, settings, poses=recovered, gt_poses=winding(21))
    assert result.details["camera_aligned_frame_count"] == 8
    assert result.normalized > 0.999


def test_times_pair_the_poses(tmp_path):
    def run(times):
        (tmp_path / "recovered.txt").write_text(tum(path[picked], times))
        files = {"poses": tmp_path / "recovered.txt", "gt_poses": tmp_path / "true.txt"}
        return run_on_frames(4, {"policy": "pose_gt"}, **files)

    path, picked = winding(201), np.array([21, 24, 31, 90, 151, 152, 199])
    (tmp_path / "true.txt").write_text(tum(path[:181:2], 100 + np.arange(0, 181, 2) / 30))
    result = run(100 + picked / 30)
    assert result.details["camera_frame_alignment"] == "paired_by_time"
    assert result.details["camera_aligned_frame_count"] == 6
    assert result.warnings == ("unpaired_poses", "provisional_ranges")
    assert result.normalized > 0.998
    assert "one clock" in run(picked / 30).error


def test_published_estimates_match_evo(footage, tmp_path):
    """evo 1.38.1 pairs 32 keyframes, and gives 0.0098 m RMS after a similarity fit."""
    folder = footage / "pose_files"
    result = run_on_frames(
        2,
        {"policy": "pose_gt"},
        out=tmp_path,
        poses=folder / "tum_fr1_xyz_orb_mono_keyframes.txt",
        gt_poses=folder / "tum_fr1_xyz_groundtruth.txt",
    )
    aligned, true = np.load(tmp_path / result.details["comparison_file"])[:, :, :3, 3]
    assert len(true) == 32
    assert np.sqrt(np.mean(np.sum((aligned - true) ** 2, axis=1))) == pytest.approx(
        0.0098, abs=5e-5
    )


def test_stored_results_are_normalized_from_raw_and_details():
    geometric_mean = NORMALIZATIONS["geometric_mean"]()
    assert geometric_mean.normalize(DIRECT, {}) == pytest.approx(0.316228, abs=1e-6)
    assert geometric_mean.normalize({**DIRECT, "rotation_error": 20}, {}) == 0
    assert geometric_mean.ranged_values(DIRECT, {}) == {
        "rotation_range": 7.5,
        "translation_range": 0.4,
    }
    error_ref = NORMALIZATIONS["error_ref"]()
    assert error_ref.normalize({}, {"native_intent_accuracy": 0.7}) == pytest.approx(0.5)


@pytest.mark.parametrize("name", NORMALIZATIONS)
@pytest.mark.parametrize("accuracy", [None, "0.7", True, float("nan")])
def test_a_result_without_its_measurement_is_refused(name, accuracy):
    with pytest.raises(SampleError, match="no finite"):
        NORMALIZATIONS[name]().normalize(0.7, {"native_intent_accuracy": accuracy})


@pytest.mark.parametrize(
    ("details", "policy"),
    [
        ({"native_intent_accuracy": 0.7}, "native_intended"),
        ({"native_camera_target_policy": "native_intended"}, "native_intended"),
        ({"camera_pose_source": "annotation"}, "pose_gt"),
    ],
)
def test_exactly_one_policy_claims_a_result_of_the_benchmark(details, policy):
    result = Result(raw=DIRECT, backend="megasam", details=details, eligibility_status="official")
    assert [name for name, kind in POLICIES.items() if kind.recognizes(result)] == [policy]


def figures_of(result, arrays):
    (panel,) = worldatlas_panels()
    scored = Scored(result=result, video=None, array=arrays.get, frame=lambda index: None)
    return {figure.title: figure for figure in panel().figures(scored)}


@pytest.mark.parametrize("policy", POLICIES)
def test_the_panel_shows_where_the_camera_went_wrong(policy, tmp_path):
    poses = jittered(chain(PUSH, performed("move_left", 9)), 0.001)
    fields = {"poses": poses, "camera_path": "push_in, move_right", **KNOWN}
    result = run_on_frames(17, {"policy": policy}, out=tmp_path, **fields)
    comparison = np.load(tmp_path / result.details["comparison_file"])
    figures = figures_of(result, {"comparison": comparison})
    assert {type(figure) for figure in figures.values()} >= {Plot, Timeline}
    assert len(figures["Distance from the requested path"].values) == 17
    if "intent" in policy or "intended" in policy:
        curves = figures["Camera path from above"].curves
        ends = {c.dashed: c.points[-1] for c in curves if c.label == "move_right"}
        np.testing.assert_allclose([ends[False], ends[True]], [(-0.5, 1), (0.5, 1)], atol=0.02)
        rows = figures["Segments"].rows
        assert [row[0] for row in rows] == ["push_in", "move_right"]
        assert [row[1] for row in rows] == pytest.approx([1, 0], abs=0.01)


def test_the_panel_makes_do_with_what_is_left():
    result = run_on_frames(9, poses=PUSH, camera_path="push_in", **KNOWN)
    assert [type(figure) for figure in figures_of(result, {}).values()] == [Table]
    rising = figures_of(result, {"poses": motion((0, -1, 0))})
    assert list(rising) == ["Camera path from above", "Camera path from the side", "Segments"]
    assert (
        figures_of(Result(raw=DIRECT, backend="megasam", eligibility_status="official"), {}) == {}
    )


@pytest.mark.parametrize("policy", POLICIES)
def test_a_card_gives_one_judgement_in_a_readers_words(policy, tmp_path):
    fields = {"poses": scaled(jittered(PUSH, 0.001), 0.05), "camera_path": "push_in", **KNOWN}
    result = run_on_frames(9, {"policy": policy}, out=tmp_path, **fields)
    doubted = attrs.evolve(result, details={**result.details, "unreliable_frames": [[3, 5]]})
    arrays = {"comparison": np.load(tmp_path / result.details["comparison_file"])}
    scored = Scored(result=doubted, video=None, array=arrays.get, frame=lambda index: None)
    figures = figures_of(doubted, arrays).values()
    said = " ".join([worldatlas_panels()[0]().headline(scored), *(f.caption for f in figures)])
    assert said.startswith("Asked to")
    assert not re.search(r"trust|unit|--|`|\de-\d", said)


def shown(poses, tokens, policy="strict", **details):
    found = judge(policy, poses, camera_path=tokens)
    details = {**found.details, **details}
    result = Result(raw=found.raw, backend="file", details=details, eligibility_status="diagnostic")
    scored = Scored(result=result, video=None, array=found.arrays.get, frame=lambda index: None)
    return worldatlas_panels()[0]().headline(scored), figures_of(result, found.arrays)


@pytest.mark.parametrize(
    ("poses", "asked", "said"),
    [
        (PUSH, "pan_left", r"pan left; the camera pushed in by 200% .* needs a turn of 8° in the"),
        (performed("pan_right"), "pan_left", r"panned right by 30\.0°\. .* needs a turn of 8°"),
        (performed("fixed"), "push_in", r"stood still\. A full score needs a move of 30%"),
        (motion((0, 0, 1), (0, -40, 0)), "pan_left", r"panned left by 40.* not asked to leave"),
        (chain(PUSH, performed("pull_out")), "fixed", "pushed in .*, then went back"),
        (motion((0, 0.6, 0.8)), "push_in", "looking up by 37° from level ground"),
    ],
)
def test_the_headline_says_what_the_camera_did_and_what_was_needed(poses, asked, said):
    assert re.search(said, shown(poses, asked)[0])


def test_the_headline_states_the_estimators_doubts():
    doubt = "A zoom cannot be told from a push."
    assert shown(PUSH, "pan_left", unreliable_causes=[doubt])[0].endswith(doubt)


@pytest.mark.parametrize("policy", ["strict", "native_intended"])
def test_a_left_turn_has_one_sign_in_chart_and_table(policy):
    figures = shown(performed("pan_left"), "pan_left", policy)[1]
    table, chart = figures["Segments"], figures["Turns of the camera"]
    assert table.rows[0][table.columns.index("Pan (°)")] == -30
    assert chart.curves[0].points[-1, 1] == pytest.approx(-30, abs=0.01)
