"""Pose files as other projects write them: a perfect path is read right, or the hint mends it."""

import json
import pickle
import zipfile

import numpy as np
import pytest
from camera_paths import jittered, performed, poses_from, run_on_frames, winding
from estimated_paths import estimated
from pose_writers import vectors
from rendered_scenes import camera_path, render

from worldatlas_camera_error._pose_files import read_poses
from worldatlas_camera_error._pose_files.formats import MAX_POSES
from worldatlas_core import SampleError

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
    assert result.normalized > 0.97
    assert result.details[f"{prefix}_format"] == write.__name__
    assert not {"convention_suspect", "pose_count_mismatch"} & set(result.warnings)


@SIDES
@pytest.mark.parametrize("write", BY_CONTENT + BY_SETTING)
def test_a_format_can_be_named(write, field, prefix, tmp_path):
    result = scored(field, write(tmp_path), {f"{prefix}_format": write.__name__})
    assert result.normalized > 0.97
    assert not {"convention_suspect", "pose_count_mismatch"} & set(result.warnings)


@SIDES
@pytest.mark.parametrize("write", BY_SETTING)
def test_where_content_cannot_tell_the_hint_mends_the_score(write, field, prefix, tmp_path):
    file = write(tmp_path)
    misread = scored(field, file)
    assert misread.normalized < 0.6
    assert "convention_suspect" in misread.warnings
    assert scored(field, file, misread.details["suggested_settings"]).normalized > 0.97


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
def test_another_convention_is_named_and_changes_no_score(policy, convention, stored):
    fields = {"poses": jittered(PATH), "gt_poses": stored}
    guessed = run_on_frames(COUNT, {"policy": policy}, **fields)
    assert guessed.details["suggested_convention"] == convention
    assert f"--set camera_error.gt_convention={convention}" in " ".join(guessed.advice)
    told = {"policy": policy, "gt_convention": "camera_to_world"}
    assert guessed.raw == run_on_frames(COUNT, told, **fields).raw


WRONG = {
    "frozen": (performed("fixed", COUNT), PATH),
    "another move": (performed("pan_left", COUNT), PATH),
    "random": (jittered(PATH, 1, 30), PATH),
    "the opposite pan": (performed("pan_left", COUNT), performed("pan_right", COUNT)),
}


@pytest.mark.parametrize(("poses", "truth"), WRONG.values(), ids=WRONG)
def test_a_path_that_is_simply_wrong_gets_no_hint(poses, truth):
    known = {"gt_convention": "camera_to_world", "pose_convention": "camera_to_world"}
    result = run_on_frames(COUNT, STRICT | known, poses=poses, gt_poses=truth)
    assert result.normalized < 0.3
    assert "convention_suspect" not in result.warnings


@pytest.mark.parametrize("policy", ["pose_gt", "strict"])
def test_a_video_that_follows_only_the_first_poses(footage, policy):
    file = footage / "pose_files" / "lingbot_world" / "poses.npy"
    fields = {"poses": np.load(file)[:161], "gt_poses": file}
    squeezed = run_on_frames(161, {"policy": policy}, **fields)
    assert "pose_count_mismatch" in squeezed.warnings
    words = (str(len(np.load(file))), "161", "per_frame")
    assert all(word in " ".join(squeezed.advice) for word in words)
    paired = run_on_frames(161, {"policy": policy, "gt_pairing": "per_frame"}, **fields)
    assert paired.normalized > 0.99 > squeezed.normalized
    assert "pose_count_mismatch" not in paired.warnings


def test_true_poses_that_do_span_the_video_get_no_hint():
    result = run_on_frames(COUNT, STRICT, poses=PATH, gt_poses=winding(4 * COUNT - 3))
    assert result.normalized > 0.99
    assert "pose_count_mismatch" not in result.warnings


@pytest.mark.parametrize(("size", "suspect"), [(1, False), (2, True), (0.5, True)])
def test_intrinsics_of_another_size_are_pointed_out(size, suspect):
    lens = [size * number for number in (307, 307, 192, 128)]
    result, _ = estimated(render(camera_path(["fixed"], 3))[0], intrinsics=lens)
    assert ("intrinsics_suspect" in result.warnings) == suspect


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was opened",)


@pytest.mark.parametrize("name", ["poses.pt", "poses.txt", "poses.npy"])
def test_a_pytorch_file_is_named_and_never_opened(name, tmp_path):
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
