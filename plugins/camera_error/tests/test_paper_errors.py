"""RotErr, TransErr and CamMC against their formulas, and ATE and RPE against evo."""

import json

import numpy as np
import pytest
from camera_paths import jittered, motion, performed, poses_from, scaled, winding
from evo.core import metrics, sync
from evo.core.geometry import GeometryException
from evo.core.trajectory import PosePath3D
from evo.tools.file_interface import read_tum_trajectory_file
from key_responses import POLICY_OF, measure
from scipy.spatial.transform import Rotation

from worldatlas_core import NotApplicable, Sample, SampleError, compare, leaderboard, score
from worldatlas_core.testing import check_metric

SUMS = ("rot_err", "trans_err", "cam_mc")
FITS = ("ate", "rpe_rotation", "rpe_translation")
ERRORS = SUMS + FITS
FILE = {"camera_error.backend": "file"}
ELSEWHERE = poses_from((40, -70, 110), (5, -3, 8))
TRUTH = winding(81)


def errors(names, poses, truth):
    return [measure(name, poses, gt_poses=truth).raw for name in names]


def by_formula(poses, truth):
    """Frame by frame, with SciPy's angles."""
    paths = [np.linalg.inv(path[0]) @ path for path in (poses, truth)]
    for path in paths:
        path[:, :3, 3] /= np.linalg.norm(path[:, :3, 3], axis=1).max() + 1e-9
    each = [
        (
            Rotation.from_matrix(ours[:3, :3].T @ true[:3, :3]).magnitude(),
            np.linalg.norm(ours[:3, 3] - true[:3, 3]),
            np.linalg.norm(ours[:3] - true[:3], "fro"),
        )
        for ours, true in zip(*paths, strict=True)
    ]
    return np.sum(each, axis=0).tolist()


def by_evo(estimate, reference):
    estimate.align(reference, correct_scale=True)
    relation = metrics.PoseRelation
    kinds = [
        metrics.APE(relation.translation_part),
        metrics.RPE(relation.rotation_angle_deg),
        metrics.RPE(relation.translation_part),
    ]
    for kind in kinds:
        kind.process_data((reference, estimate))
    return [kind.get_statistic(metrics.StatisticsType.rmse) for kind in kinds]


def as_evo(*paths):
    return [PosePath3D(poses_se3=list(path.copy())) for path in paths]


def run_of(model, paths, truth=TRUTH, names=ERRORS, **settings):
    samples = [
        Sample(f"clip{i}", fields={"poses": path, "gt_poses": truth})
        for i, path in enumerate(paths)
    ]
    return score(samples, model=model, metrics=names, settings=FILE | settings, workers=1)


PAIRS = {
    "noisy": (jittered(TRUTH, 0.02, 1), TRUTH),
    "another world and unit": (ELSEWHERE @ scaled(jittered(TRUTH), 37), TRUTH),
    "true path elsewhere": (jittered(TRUTH), ELSEWHERE @ scaled(TRUTH, 100)),
    "backwards": (TRUTH[::-1], TRUTH),
    "mirrored": (np.diag([-1, 1, 1, 1]) @ TRUTH @ np.diag([-1, 1, 1, 1]), TRUTH),
    "flat": (jittered(performed("orbit_left", 81)), performed("orbit_right", 81)),
    "unrelated": (jittered(performed("fixed", 81), 1, 60), TRUTH),
}


@pytest.mark.parametrize("name", ["rot_err", "ate", "rpe_rotation"])  # One of each way to sum.
def test_the_contract(name):
    check_metric(name, FILE, {"poses": jittered(winding(16)), "gt_poses": winding(16)})


@pytest.mark.parametrize(("poses", "truth"), PAIRS.values(), ids=PAIRS)
def test_they_equal_their_references(poses, truth):
    assert errors(SUMS, poses, truth) == pytest.approx(by_formula(poses, truth), abs=1e-5)
    assert errors(FITS, poses, truth) == pytest.approx(by_evo(*as_evo(poses, truth)), abs=1e-6)


def test_the_sums_of_a_case_worked_by_hand():
    """A frozen camera misses a half and then the whole of a step and of a quarter turn."""
    truth = motion((0, 0, 7), (0, 90, 0), count=3)
    matrices = np.sqrt(4 - 2 * np.sqrt(2) + 0.25) + np.sqrt(4 + 1)
    assert errors(SUMS, performed("fixed", 3), truth) == pytest.approx(
        [0.75 * np.pi, 1.5, matrices]
    )


@pytest.mark.parametrize("estimate", ["orb_mono_keyframes", "rgbdslam"])
def test_published_estimates_equal_evo(footage, estimate):
    files = [footage / "pose_files" / f"tum_fr1_xyz_{n}.txt" for n in (estimate, "groundtruth")]
    (row,) = run_of("slam", files[:1], files[1], FITS).rows
    expected = by_evo(*sync.associate_trajectories(*map(read_tum_trajectory_file, files)))
    assert [row.metrics[name].raw for name in FITS] == pytest.approx(expected, abs=1e-4)


def test_a_straight_path_gets_the_value_that_evo_gives_to_an_almost_straight_one():
    truth = performed("push_in")
    poses = jittered(motion((0, 0, 3), pace=np.square))
    with pytest.raises(GeometryException):
        by_evo(*as_evo(poses, truth))
    almost = by_evo(*as_evo(poses, jittered(truth, 1e-7, 0, seed=1)))
    assert errors(FITS, poses, truth) == pytest.approx(almost, abs=1e-6)
    assert errors(ERRORS, scaled(truth, 5), truth) == pytest.approx([0] * 6, abs=1e-6)


def test_a_motionless_camera_gets_the_spread_and_the_speed_of_the_true_path():
    truth = motion((0, 0, 2), (0, 24, 0), count=9)
    expected = [np.linspace(0, 2, 9).std(), 3, 0.25]
    assert errors(FITS, ELSEWHERE @ performed("fixed", 9), truth) == pytest.approx(expected)


def test_a_true_path_on_one_spot_has_no_fit_and_says_why():
    truth = ELSEWHERE @ performed("pan_left")
    for name in ("ate", "rpe_translation"):
        with pytest.raises(NotApplicable, match="does not move"):
            measure(name, jittered(truth), gt_poses=truth)
    assert errors(["rpe_rotation"], performed("fixed"), truth) == pytest.approx([30 / 48])
    for name in ("trans_err", "cam_mc"):
        assert "no_true_travel" in measure(name, jittered(truth), gt_poses=truth).warnings


LESS = {
    "frozen": performed("fixed", 81),
    "frozen, with jitter": jittered(performed("fixed", 81)),
    "creeping": scaled(TRUTH, 0.01),
    "barely turning": poses_from((0, 0, 0), TRUTH[:, :3, 3]),
}


@pytest.mark.parametrize("name", ERRORS)
def test_doing_less_is_marked(name):
    marks = [measure(name, poses, gt_poses=TRUTH).flattered for poses in LESS.values()]
    assert marks == [*["barely moves"] * 3, "turns too little"]
    sound = measure(name, jittered(TRUTH), gt_poses=TRUTH)
    assert (sound.flattered, sound.warnings) == (None, [])
    assert not measure(name, LESS["creeping"], gt_poses=TRUTH, unit_known=False).flattered


def test_ate_is_marked_when_its_fit_turns_a_path_round():
    found = measure("ate", performed("pull_out"), gt_poses=performed("push_in"))
    assert found.raw == pytest.approx(0, abs=1e-6)
    assert found.flattered == "goes the wrong way"


@pytest.mark.parametrize("name", ERRORS)
def test_the_worst_frame(name):
    poses = TRUTH.copy()
    poses[30] = poses[30] @ poses_from((0, 5, 0), (0.2, 0, 0))[0]
    assert measure(name, poses, gt_poses=TRUTH).worst_frame in (
        (30, 31) if "rpe" in name else (30,)
    )


def test_rows_need_no_video_and_lower_ranks_first(tmp_path):
    np.save(tmp_path / "true.npy", TRUTH)
    runs = []
    for model, noise in (("shaky", 0.02), ("steady", 0.002)):
        with (tmp_path / f"{model}.jsonl").open("w") as manifest:
            for i in range(6):
                np.save(tmp_path / f"{model}{i}.npy", jittered(TRUTH, noise, 50 * noise, i))
                row = {"sample_id": f"clip{i}", "poses": f"{model}{i}.npy", "gt_poses": "true.npy"}
                print(json.dumps(row), file=manifest)
        runs.append(score(tmp_path / f"{model}.jsonl", metrics=ERRORS, settings=FILE))
    assert {result.normalized for result in runs[0].rows[0].metrics.values()} == {None}
    leaders = {c.metric: (c.model, c.unit) for c in leaderboard(runs).cells if c.rank == 1}
    units = ("rad", "relative", "relative", "gt units", "deg", "gt units")
    assert leaders == {name: ("steady", unit) for name, unit in zip(ERRORS, units, strict=True)}
    assert [one.verdict for one in compare(*runs).differences] == ["better"] * 6


def test_only_ate_compares_paths_of_different_numbers_of_frames():
    assert [name for name in ERRORS if "length" not in POLICY_OF[name].depends_on] == ["ate"]


def test_they_run_only_when_named():
    sample = Sample("clip", frames=np.zeros((2, 64, 64, 3), np.uint8))
    assert {*ERRORS, "action_accuracy"}.isdisjoint(score(sample).rows[0].metrics)


@pytest.mark.parametrize("name", ERRORS)
def test_a_path_in_another_convention_gets_no_figure_until_that_is_stated(name):
    truth = winding(16)
    fields = {"gt_poses": np.linalg.inv(truth), "gt_convention": None}
    with pytest.raises(SampleError, match="gt_convention=world_to_camera"):
        measure(name, truth, **fields)
    stated = measure(name, truth, **fields | {"gt_convention": "world_to_camera"})
    assert stated.raw == pytest.approx(0, abs=1e-4)
