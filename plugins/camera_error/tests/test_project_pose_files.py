"""Pose files as other projects write them: a perfect path is read right, or gets no score."""

import json
import pickle
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from camera_paths import jittered, performed, poses_from, run_on_frames, winding
from pose_writers import vectors

from worldatlas_camera_error._pose_files import read_poses
from worldatlas_camera_error._pose_files.formats import MAX_POSES
from worldatlas_core import Sample, SampleError, score

FORMS = Path(__file__).parent / "conformance" / "pose_forms"
COUNT = 25
PATH = winding(COUNT)
INVERSE = np.linalg.inv(PATH)
KEYFRAMES = np.array([0, 1, 2, 3, 4, 6, 8, 11, 14, 17, 20, 22, 24])
OPENGL = np.diag([1.0, -1, -1, 1])
STRICT = {"policy": "strict"}


def vipe(folder):
    np.savez(folder / "clip.npz", data=PATH.astype(np.float32), inds=np.arange(COUNT))
    return folder / "clip.npz"


def vggt(folder):
    others = {"intrinsic": np.zeros((COUNT, 3, 3)), "depth": np.zeros((COUNT, 4, 4, 1))}
    np.savez(folder / "predictions.npz", extrinsic=INVERSE[:, :3], **others)
    return folder / "predictions.npz"


def llff(folder):
    right, down, forward, centre = PATH[:, :3].transpose(2, 0, 1)
    lens = np.tile([480.0, 640, 500], (COUNT, 1))
    matrices = np.stack([down, right, -forward, centre, lens], axis=2).reshape(COUNT, 15)
    np.save(folder / "poses_bounds.npy", np.hstack([matrices, np.tile([1.2, 30], (COUNT, 1))]))
    return folder / "poses_bounds.npy"


def monst3r(folder):
    rows = np.column_stack([np.arange(COUNT), vectors(PATH)[:, [0, 1, 2, 6, 3, 4, 5]]])
    np.savetxt(folder / "pred_traj.txt", rows)
    return folder / "pred_traj.txt"


def spatialvid(folder):
    np.save(folder / "poses.npy", vectors(INVERSE[::4]))
    lines = [f"{row} {frame}" for row, frame in enumerate(range(0, COUNT, 4))]
    (folder / "indexes.txt").write_text("\n".join([f"# total {len(lines)} indexes", *lines]))
    return folder / "poses.npy"


def worldscore(folder):
    cameras = (np.diag([-1, -1, 1, 1]) @ PATH @ OPENGL).tolist()
    content = {"focal_length": 500, "scale": 1, "cameras": cameras[::24], "cameras_interp": cameras}
    (folder / "camera_data.json").write_text(json.dumps(content))
    return folder / "camera_data.json"


def droid_slam(folder):
    np.save(folder / "poses.npy", vectors(INVERSE[KEYFRAMES]))
    np.save(folder / "tstamps.npy", KEYFRAMES.astype(np.float32))
    return folder / "poses.npy"


BY_CONTENT = [vipe, vggt, llff, worldscore, droid_slam]
BY_SETTING = [monst3r, spatialvid]
SIDES = pytest.mark.parametrize(("field", "prefix"), [("poses", "pose"), ("gt_poses", "gt")])


def scored(field, file, settings=()):
    fields = {"poses": PATH, "gt_poses": PATH, field: file}
    return run_on_frames(COUNT, STRICT | dict(settings), **fields)


@SIDES
@pytest.mark.parametrize("write", BY_CONTENT)
def test_a_format_is_known_by_its_content(write, field, prefix, tmp_path):
    result = scored(field, write(tmp_path))
    assert result.normalized > 0.999
    assert result.details[f"{prefix}_format"] == write.__name__
    assert not result.warnings


@SIDES
@pytest.mark.parametrize("write", BY_CONTENT + BY_SETTING)
def test_a_format_can_be_named(write, field, prefix, tmp_path):
    result = scored(field, write(tmp_path), {f"{prefix}_format": write.__name__})
    assert result.normalized > 0.999
    assert not result.warnings


@SIDES
@pytest.mark.parametrize("write", BY_SETTING)
def test_where_content_cannot_tell_the_message_has_the_setting(write, field, prefix, tmp_path):
    file = write(tmp_path)
    error = scored(field, file).error
    assumed, suggested = error.partition(f"`{field}` is ambiguous. ")[2].split(
        ", which was assumed"
    )[:2]
    as_assumed, other = (
        dict(re.findall(r"camera_error\.(\w+)=(\w+)", re.split(r", or with|\. ", text)[0]))
        for text in (assumed, suggested)
    )
    assert scored(field, file, other).normalized > 0.999
    both = {f"{side}_convention": "camera_to_world" for side in ("gt", "pose")}
    assert scored(field, file, both | as_assumed).normalized < 0.6


@pytest.mark.parametrize("write", [vggt, llff, monst3r, worldscore, droid_slam])
def test_a_projects_folder_may_be_given(write, tmp_path):
    assert np.array_equal(read_poses(write(tmp_path)).poses, read_poses(tmp_path).poses)


@pytest.mark.parametrize("policy", ["pose_gt", "strict"])
@pytest.mark.parametrize(
    ("convention", "stored"),
    [
        ("world_to_camera", INVERSE),
        ("camera_to_world_opengl", PATH @ OPENGL),
        ("world_to_camera_opengl", np.linalg.inv(PATH @ OPENGL)),
    ],
)
def test_another_convention_gets_no_score_until_one_is_stated(policy, convention, stored):
    def result(**stated):
        fields = {"poses": jittered(PATH), "gt_poses": stored, **stated}
        return run_on_frames(COUNT, {"policy": policy}, **fields)

    assert re.search(
        rf"gt_convention=camera_to_world, .*gt_convention={convention}\b", result().error
    )
    assert result(gt_convention=convention).normalized > 0.95
    assert result(gt_convention="camera_to_world").normalized < 0.6


def test_the_benchmarks_annotation_states_its_reading(tmp_path):
    np.save(tmp_path / "poses.npy", np.linalg.inv(winding(4 * COUNT)))
    fields = {"poses": PATH, "annotation_path": tmp_path, "pose_convention": "camera_to_world"}
    assert run_on_frames(COUNT, {"policy": "pose_gt"}, **fields).normalized == 0


def test_recovered_poses_are_checked_against_moves_too():
    fields = {"poses": np.linalg.inv(performed("orbit_left", COUNT)), "camera_path": "orbit_left"}
    error = run_on_frames(COUNT, {"pose_scale": 1}, **fields).error
    assert "pose_convention=world_to_camera" in error


WRONG = {
    "frozen": (performed("fixed", COUNT), PATH),
    "another move": (performed("pan_left", COUNT), PATH),
    "random": (jittered(PATH, 1, 30), PATH),
}


@pytest.mark.parametrize(("poses", "truth"), WRONG.values(), ids=WRONG)
def test_a_path_that_no_reading_fits_keeps_its_low_score(poses, truth):
    assert run_on_frames(COUNT, STRICT, poses=poses, gt_poses=truth).normalized < 0.3


@pytest.mark.parametrize("policy", ["pose_gt", "strict"])
def test_a_video_that_follows_only_the_first_poses(footage, policy):
    file = footage / "pose_files" / "lingbot_world" / "poses.npy"
    fields = {"poses": np.load(file)[:161], "gt_poses": file}
    error = run_on_frames(161, {"policy": policy}, **fields).error
    assert re.search("561 poses .* 161 frames.*gt_pairing=span .*gt_pairing=per_frame", error)
    assert (
        run_on_frames(161, {"policy": policy}, gt_pairing="per_frame", **fields).normalized > 0.99
    )


def test_droid_slams_torch_file(tmp_path):
    torch = pytest.importorskip("torch")
    buffer = torch.zeros(512, 7)
    buffer[: len(KEYFRAMES)] = torch.tensor(vectors(INVERSE[KEYFRAMES]))
    saved = {
        "tstamps": torch.tensor(KEYFRAMES, dtype=torch.float),
        "images": torch.zeros(len(KEYFRAMES), 3, 384, 512, dtype=torch.uint8),
        "poses": buffer[: len(KEYFRAMES)],
    }
    torch.save(saved, tmp_path / "reconstruction.pth")
    result = scored("poses", tmp_path / "reconstruction.pth")
    assert (result.details["pose_format"], result.normalized) == ("droid_slam", pytest.approx(1))
    torch.save(torch.tensor(PATH.swapaxes(1, 2).copy()).mT, tmp_path / "poses.pt")
    np.testing.assert_array_equal(read_poses(tmp_path / "poses.pt").poses, PATH)


CASES = [json.loads(line) for line in (FORMS / "cases.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_forms_that_users_bring(case):
    video = case["row"].get("prediction_path")
    sample = Sample("clip", video and FORMS / video, fields=case["row"], folder=FORMS)
    settings = {"camera_error.backend": "file", **case["settings"]}
    result = (
        score(sample, metrics="camera_error", settings=settings).rows[0].metrics["camera_error"]
    )
    if case["expected"] == "refused":
        assert result.normalized is None
        assert re.search(r"camera_error\.gt_(format|convention)=", result.error)
    else:
        assert result.normalized > 0.99 if case["expected"] == "right" else result.normalized < 0.01
        assert not result.warnings
    assert str(FORMS) not in f"{result.error} {result.details}"


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was opened",)


@pytest.mark.parametrize("name", ["poses.pt", "poses.txt", "poses.npy"])
def test_the_code_in_a_pytorch_file_is_never_run(name, tmp_path):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("poses/data.pkl", pickle.dumps(Trap()))
    with pytest.raises(SampleError, match=r"PyTorch file.*numpy\.save"):
        read_poses(tmp_path / name)


def test_a_pickle_is_named_and_never_opened(tmp_path):
    (tmp_path / "poses.dat").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(SampleError, match="pickle"):
        read_poses(tmp_path / "poses.dat")


def test_too_many_poses_are_refused_from_the_header(tmp_path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (6_000_000, 4, 4)}
    with zipfile.ZipFile(tmp_path / "big.npz", "w") as archive, archive.open("c2w.npy", "w") as f:
        np.lib.format.write_array_header_1_0(f, header)
    with pytest.raises(SampleError, match=f"limit of {MAX_POSES:,} poses"):
        read_poses(tmp_path / "big.npz")


def test_a_borrowed_key_is_not_taken_for_worldscore(tmp_path):
    start = poses_from((0, 0, 0), (0, 0, 0))
    (tmp_path / "c.json").write_text(json.dumps({"cameras_interp": (start @ PATH).tolist()}))
    assert np.allclose(read_poses(tmp_path / "c.json").poses, PATH)


FROZEN = performed("fixed", COUNT)


def from_one_file(file, **stated):
    return run_on_frames(COUNT, STRICT, poses=file, gt_poses=file, **stated)


@pytest.mark.parametrize(
    ("own", "true"),
    [
        ("poses", "gt_poses"),
        ("c2w", "gt_c2w"),
        ("pose", "pose_GT"),
        ("pred", "target"),
        ("est_poses", "ground_truth"),
    ],
)
def test_one_file_may_have_both_paths(own, true, tmp_path):
    file, others = tmp_path / "both.npz", {"gt_depth": np.ones((COUNT, 4, 4))}
    np.savez(file, **{own: FROZEN, true: PATH[::2]}, **others)
    assert from_one_file(file).normalized == 0
    np.savez(file, **{own: PATH, true: PATH[::2]}, **others)
    assert from_one_file(file).normalized == pytest.approx(1)


@pytest.mark.parametrize("other", ["pred_poses", "input", "poses_refined"])
def test_a_usual_name_does_not_choose_between_two_paths(other, tmp_path):
    np.savez(file := tmp_path / "both.npz", poses=PATH, **{other: FROZEN})
    assert "camera_error.gt_key" in from_one_file(file).error
    assert "camera_error.pose_key" in from_one_file(file, gt_key="poses").error
    assert from_one_file(file, gt_key="poses", pose_key=other).normalized == 0


def test_a_broken_truth_is_not_replaced_by_the_estimate(tmp_path):
    np.savez(file := tmp_path / "both.npz", poses=PATH, gt_poses=PATH * np.nan)
    assert "NaN" in from_one_file(file).error


def test_one_path_may_be_saved_in_both_directions(tmp_path):
    np.savez(tmp_path / "a.npz", c2w=PATH, extrinsics=INVERSE.astype(np.float32))
    assert np.array_equal(read_poses(tmp_path / "a.npz").poses, PATH)


def test_one_folder_may_have_both_paths(tmp_path):
    for frame, pose in enumerate(PATH):
        np.savez(tmp_path / f"{frame}.npz", pose=np.eye(4), gt_pose=pose)
    assert from_one_file(tmp_path).normalized == 0
    np.save(tmp_path / "poses.npy", FROZEN)
    np.save(tmp_path / "gt_poses.npy", PATH)
    assert from_one_file(tmp_path).normalized == 0


@pytest.mark.parametrize("others", ["depths conf images", "depth conf", "depths"])
def test_each_file_of_depth_anything_3_is_world_to_camera(others, tmp_path):
    arrays = dict.fromkeys(["intrinsics", *others.split()], np.zeros((COUNT, 3, 3)))
    np.savez(tmp_path / "predictions.npz", extrinsics=INVERSE[:, :3], **arrays)
    found = read_poses(tmp_path)
    np.testing.assert_allclose(found.poses, PATH, atol=1e-9)
    assert bool(found.assumed) == ("conf" not in others)
