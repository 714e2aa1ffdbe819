"""Every pose format gives the same camera-to-world poses, or an error that names the place."""

import itertools
import json
import re

import numpy as np
import pose_writers
import pytest
from camera_paths import poses_from, winding
from hypothesis import given, settings, strategies as st
from pose_writers import TABLES, kitti, tum, vectors

from worldatlas_camera_error import TruePoses
from worldatlas_core import Sample, SampleError

POSES = poses_from((20, -70, 110), (3, -2, 5)) @ winding()
seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def read(source, convention=None):
    return TruePoses.from_sample(Sample("clip", fields={"gt_poses": source}), convention)


def saved(folder, text, name="poses.txt"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def assert_poses(found, expected=POSES):
    np.testing.assert_allclose(found.poses, expected, atol=1e-9)


def in_cells(text, separator, cell=str):
    """As a spreadsheet saves a table that it has split into cells."""
    rows = (re.split(", *" if "," in line else " ", line) for line in text.split("\n"))
    return "\n".join(separator.join(map(cell, row)) for row in rows)


def decimal_comma(cell):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", cell)


HABITS = {
    "as written": str,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n") + "\r\n",
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n;;;\n,,,\n"),
    "title": lambda text: "sep=;\nCamera path, take 2, 2026-03-01\n\n" + text,
    "upper case": str.upper,
    "commas": lambda text: in_cells(text, ","),
    "tabs": lambda text: in_cells(text, "\t"),
    "semicolons": lambda text: in_cells(text, ";"),
    "decimal commas": lambda text: in_cells(text, ";", decimal_comma),
    "quoted cells": lambda text: in_cells(text, ",", lambda cell: f'"{decimal_comma(cell)}"'),
    "quoted rows": lambda text: "\n".join(f'"{line}"' for line in text.split("\n")),
    "empty columns": lambda text: ",," + in_cells(text, ",").replace("\n", ",,\n,,"),
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("name", TABLES)
def test_tables_as_people_save_them(name, habit, tmp_path):
    found = read(saved(tmp_path, HABITS[habit](TABLES[name](POSES))))
    assert_poses(found)
    assert found.details["gt_format"] == name
    assert found.details["gt_convention_assumed"] == (name in ("kitti", "tum"))
    if name not in ("kitti", "colmap"):
        np.testing.assert_allclose(np.diff(found.times), 0.1, atol=1e-5)


@pytest.mark.parametrize("habit", ["as written", "byte-order mark", "CRLF", "upper case"])
def test_transforms_json(habit, tmp_path):
    saved(tmp_path, HABITS[habit](pose_writers.transforms(POSES)), "transforms.json")
    assert_poses(read(tmp_path))


def test_a_header_names_the_columns(tmp_path):
    rows = [
        f"f{i}.png,{','.join(map(str, v[[6, 3, 4, 5, 0, 1, 2]]))}"
        for i, v in enumerate(vectors(POSES))
    ]
    assert_poses(read(saved(tmp_path, "\n".join(["Image,QW,QX,QY,QZ,X (m),Y (m),Z (m)", *rows]))))


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("pos_x,pos_y,pos_z,rot_w,rot_x,rot_y,rot_z", [0, 1, 2, 6, 3, 4, 5]),
        ("Pos X,Pos Y,Pos Z,Rot W,Rot X,Rot Y,Rot Z", [0, 1, 2, 6, 3, 4, 5]),
        (",x,y,z,qw,qx,qy,qz", [7, 0, 1, 2, 6, 3, 4, 5]),
        ("Unnamed: 0,x,y,z,qw,qx,qy,qz", [7, 0, 1, 2, 6, 3, 4, 5]),
        (",0,1,2,3,4,5,6", [7, 0, 1, 2, 3, 4, 5, 6]),
        ("0,1,2,3,4,5,6", [0, 1, 2, 3, 4, 5, 6]),
        ("qx,qy,qz,qw,frame,tx,ty,tz", [3, 4, 5, 6, 7, 0, 1, 2]),
    ],
)
@pytest.mark.parametrize("habit", ["as written", "title", "tabs", "decimal commas", "quoted cells"])
def test_headers_and_the_index_of_pandas(header, columns, habit, tmp_path):
    rows = np.column_stack([vectors(POSES), range(12)])[:, columns].tolist()
    text = "\n".join([header, *(",".join(map(str, row)) for row in rows)])
    assert_poses(read(saved(tmp_path, HABITS[habit](text))))


@pytest.mark.parametrize("header", ["x,y,z,q0,q1,q2,q3", "east,north,up,a,b,c,d"])
def test_a_header_that_leaves_the_order_open_needs_a_format(header, tmp_path):
    rows = [",".join(map(str, row[[0, 1, 2, 6, 3, 4, 5]])) for row in vectors(POSES)]
    fields = {"gt_poses": saved(tmp_path, "\n".join([header, *rows]))}
    with pytest.raises(SampleError, match=r"gt_format=nx7 .*gt_format=nx7_wxyz"):
        TruePoses.from_sample(Sample("clip", fields=fields))
    assert_poses(TruePoses.from_sample(Sample("clip", fields=fields), format="nx7_wxyz"))


def test_a_comment_may_have_words_around_the_names(tmp_path):
    text = tum(POSES).replace("# ", "# Columns: ").replace("qw", "qw, all in metres")
    assert_poses(read(saved(tmp_path, text)))


@pytest.mark.parametrize("per_second", [1, 1e3, 1e6, 1e9])
def test_times_since_1970_may_be_in_any_unit(per_second, tmp_path):
    seconds = 1305031098.5 + np.arange(12) / 10
    found = read(saved(tmp_path, tum(POSES, seconds * per_second)))
    np.testing.assert_allclose(found.times, seconds, rtol=0, atol=1e-5)


def test_cameractrl_has_no_times(tmp_path):
    text = re.sub(r"(?m)^\d+ ", "0 ", pose_writers.realestate10k(POSES))
    found = read(saved(tmp_path, text))
    assert_poses(found)
    assert found.times is None


@pytest.mark.parametrize(
    "array",
    [POSES, POSES[:, :3], POSES[:, :3].reshape(-1, 12), POSES.reshape(-1, 16), vectors(POSES)],
)
def test_arrays_in_memory_and_in_files(array, tmp_path):
    np.save(tmp_path / "a.npy", array)
    np.savez(tmp_path / "one.npz", array)
    np.savez(tmp_path / "named.npz", focal=500, poses=array)
    saved(tmp_path, json.dumps(array.tolist()), "list.JSON")
    for source in (array, array.tolist(), *tmp_path.iterdir()):
        found = read(source)
        assert_poses(found)
        assert found.details["gt_convention"] == "camera_to_world"


def test_megasam_outputs(tmp_path):
    scene = tmp_path / "swing"
    scene.mkdir()
    np.save(scene / "poses.npy", vectors(np.linalg.inv(POSES)))
    np.save(scene / "motion_prob.npy", np.zeros(1))
    np.savez(tmp_path / "swing_droid.npz", depths=0, intrinsic=np.eye(3), cam_c2w=POSES)
    for source in (scene, scene / "poses.npy", tmp_path / "swing_droid.npz"):
        found = read(source)
        assert_poses(found)
        assert (found.details["gt_format"], found.details["gt_convention_assumed"]) == (
            "megasam",
            False,
        )


def test_a_setting_overrides_the_assumed_convention(tmp_path):
    opengl = POSES @ np.diag([1, -1, -1, 1])
    for convention, stored in {
        "world_to_camera": np.linalg.inv(POSES),
        "camera_to_world_opengl": opengl,
        "world_to_camera_opengl": np.linalg.inv(opengl),
    }.items():
        found = read(saved(tmp_path, kitti(stored)), convention)
        assert_poses(found)
        assert (found.details["gt_convention"], found.details["gt_convention_assumed"]) == (
            convention,
            False,
        )


@pytest.mark.parametrize("direction", ["camera_to_world", "world_to_camera"])
@pytest.mark.parametrize("mirrored_world", [False, True])
def test_any_three_letters_name_the_axes(direction, mirrored_world):
    ways = dict(zip("RDFLUB", [*np.eye(4)[:3], *-np.eye(4)[:3]], strict=True))
    for pairs in itertools.permutations(["RL", "DU", "FB"]):
        for letters in itertools.product(*pairs):
            axes = np.column_stack([*map(ways.get, letters), np.eye(4)[3]])
            stored = np.diag([-1 if mirrored_world else 1, 1, 1, 1]) @ POSES @ axes
            stored = stored if direction == "camera_to_world" else np.linalg.inv(stored)
            found = read(stored, f"{direction}_{''.join(letters)}").poses
            relative = [np.linalg.inv(poses[0]) @ poses for poses in (found, POSES)]
            np.testing.assert_allclose(*relative, atol=1e-9)


MATRICES, INVERSES = POSES.tolist(), np.linalg.inv(POSES).tolist()


@pytest.mark.parametrize(
    ("content", "key"),
    [
        ({"fps": 16, "my_w2c": INVERSES, "K": np.eye(3).tolist()}, None),
        ({"camera": {"path": MATRICES}, "hand": {"path": INVERSES}}, "camera.path"),
        ({"cam01": INVERSES, "cam02": MATRICES}, "CAM02"),
        ({"cam01": {"poses": INVERSES}, "cam02": {"poses": MATRICES}}, "cam02.poses"),
        ({f"{i}.png": MATRICES[i] for i in reversed(range(12))}, None),
        ({"frames": [{"camera": {"world_to_cam": one}, "id": 1} for one in INVERSES]}, None),
        ([{"left": one, "right": INVERSES[0]} for one in MATRICES], "left"),
    ],
)
def test_a_key_finds_the_poses_in_any_json(content, key, tmp_path):
    sample = Sample("clip", fields={"gt_poses": saved(tmp_path, json.dumps(content), "a.json")})
    assert_poses(TruePoses.from_sample(sample, key=key))
    if key:
        with pytest.raises(SampleError, match="gt_key"):
            TruePoses.from_sample(sample)


@pytest.mark.parametrize("name", ["{}.txt", "frame-{:06}.pose.txt", "{}.npy", "{}.json"])
def test_a_folder_has_a_file_for_each_frame_and_may_have_lost_some(name, tmp_path):
    for frame, pose in enumerate(POSES):
        pose, path = (
            np.full((4, 4), -np.inf) if frame in (0, 5) else pose,
            tmp_path / name.format(frame),
        )
        (tmp_path / f"{frame}.png").touch()
        if name.endswith("json"):
            path.write_text(json.dumps({"c2w": pose.tolist(), "fx": 500}))
        else:
            (np.save if name.endswith("npy") else np.savetxt)(path, pose)
    found = read(tmp_path)
    assert_poses(found, np.delete(POSES, [0, 5], axis=0))
    assert found.lost.tolist() == [0, 5]


def spoilt(change):
    poses = POSES.copy()
    poses[3] = change(poses[3])
    return poses


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (spoilt(lambda pose: pose * [-1, 1, 1, 1]), "row 3 .*reflection"),
        (spoilt(lambda pose: pose * np.nan), "row 3 .*NaN"),
        (spoilt(lambda pose: pose * [2, 2, 2, 1]), "row 3 .*not a rotation"),
        (spoilt(np.transpose), "row 3 .*transposed"),
        (vectors(POSES)[:, ::-1], "row 0 .*quaternion"),
        (POSES[:, :3, :3], r"shape is \(12, 3, 3\)"),
        (POSES[:0], "no poses"),
        (np.array([{"pose": 1}]), "plain numbers"),
    ],
)
def test_bad_arrays(array, message, tmp_path):
    np.save(tmp_path / "bad.npy", array)
    with pytest.raises(SampleError, match=rf"bad\.npy.*{message}"):
        read(tmp_path / "bad.npy")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title\n" + kitti(spoilt(lambda pose: pose * [1, -1, 1, 1])), "line 5: .*reflection"),
        (kitti(spoilt(lambda pose: pose * np.nan)), "line 4: .*NaN"),
        (re.sub(r"^\S+", "#REF!", kitti(POSES)), "line 1: '#REF!' is not a number"),
        (re.sub(r"^\S+", "n/a", kitti(POSES)), "line 1: 'n/a' is not a number"),
        (kitti(POSES)[:-60], "line 12: found .* but other lines have 12"),
        (kitti(POSES).partition(" ")[2], "line 1: found 11 values"),
        ("1 2 3 4 5 6", "line 1 has 6"),
        (tum(POSES, np.arange(12) // 5 + 1), "line 3: .*spreadsheet"),
        (tum(POSES, -np.arange(12)), "line 3: .*earlier"),
        (pose_writers.colmap(POSES) + "\n1 2 3 4", "neither an image nor its points"),
        ("# nothing\n", "no poses"),
    ],
)
def test_bad_tables(text, message, tmp_path):
    with pytest.raises(SampleError, match=rf"poses\.txt.*{message}"):
        read(saved(tmp_path, text))


def test_files_that_cannot_be_read(tmp_path):
    (tmp_path / "utf16.txt").write_text(kitti(POSES), "utf-16")
    np.savez(tmp_path / "other.npz", depth=1, image=2)
    saved(tmp_path, "PK\x03\x04 cut short", "cut.npz")
    for name, message in {
        "utf16.txt": "UTF-8",
        "other.npz": "gt_key",
        "cut.npz": "damaged",
        "absent.npy": "No such file",
        "absent.txt": "No such file",
        "images.bin": "model_converter",
        "poses.xlsx": "CSV",
    }.items():
        with pytest.raises(SampleError, match=f"{name}.*{message}") as failure:
            read(tmp_path / name)
        assert str(tmp_path) not in str(failure.value)


triples = st.lists(st.tuples(*[st.floats(-180, 180)] * 6), min_size=1, max_size=6).map(np.array)


@seeded
@given(rows=triples, name=st.sampled_from(list(TABLES)), habit=st.sampled_from(list(HABITS)))
def test_any_poses_survive_any_table(rows, name, habit, tmp_path_factory):
    poses = poses_from(rows[:, :3], rows[:, 3:])
    text = HABITS[habit](TABLES[name](poses))
    assert_poses(read(saved(tmp_path_factory.getbasetemp(), text)), poses)


@settings(seeded, max_examples=200)
@given(
    name=st.sampled_from([*TABLES, "transforms"]),
    start=st.integers(0, 700),
    length=st.integers(0, 40),
    junk=st.text('0123456789.,;-e \n"#[]{}xé', max_size=8),
)
def test_damage_gives_rigid_poses_or_a_message(name, start, length, junk, tmp_path_factory):
    text = getattr(pose_writers, name)(POSES[:3])
    text = text[:start] + junk + text[start + length :]
    path = saved(
        tmp_path_factory.getbasetemp(), text, "p.json" if name == "transforms" else "p.txt"
    )
    try:
        poses = read(path).poses
    except SampleError as error:
        message = str(error)
    else:
        message = path.name
        assert np.isfinite(poses).all()
        np.testing.assert_allclose(np.linalg.det(poses), 1, atol=0.1)
    assert path.name in message
    assert str(path.parent) not in message


@pytest.mark.parametrize(
    ("name", "format_", "count"),
    [
        ("tum_fr1_xyz_groundtruth.txt", "tum", 3000),
        ("kitti_00_gt.txt", "kitti", 300),
        ("euroc_v102_groundtruth.csv", "euroc", 2019),
        ("videox_fun_Pan_Left.txt", "realestate10k", 81),
        ("motionctrl_test_camera_L.json", "kitti", 16),
        ("nerf_transforms.json", "transforms", 12),
        ("colmap", "colmap", 40),
        ("worldscore_style_camera_data.json", "4x4", 81),
        ("lingbot_world", "4x4", 561),
    ],
)
def test_published_files(name, format_, count, footage):
    found = read(footage / "pose_files" / name)
    assert (found.details["gt_format"], len(found.poses)) == (format_, count)


def test_realestate10k_matches_the_poses_checked_against_its_video(footage):
    found = read(footage / "pose_files" / "re10k_0bf152ef84195293.txt").poses
    checked = np.load(footage / "posed" / "re10k_0bf152.poses.npy")
    relative = [np.linalg.inv(poses[0]) @ poses for poses in (found, checked)]
    np.testing.assert_allclose(*relative, atol=1e-5)
