"""Folders, ids and subsets."""

import cv2
import pytest
from grey_clips import grey, raws, write_grey

from worldatlas_core import UsageError
from worldatlas_core._io.inputs.selection import collect


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def ids(*inputs):
    return [(sample.id, sample.suite) for sample in collect(list(inputs))[0]]


def test_an_id_is_the_path_within_the_input(tmp_path):
    touch(tmp_path, "clip10.MP4", "clip2.webm", "a b, v1.5.gif", "deep/er/雪.mov", "e\u0301.mp4")
    touch(tmp_path, "image_static/x/1.mp4", "frames.v2/0.png", "frames.v2/1.png")
    assert ids(tmp_path) == [
        ("a b, v1.5", "custom"),
        ("clip2", "custom"),
        ("clip10", "custom"),
        ("deep/er/雪", "custom"),
        ("\u00e9", "custom"),
        ("frames.v2", "custom"),
        ("x/1", "image_static"),
    ]
    assert ids(tmp_path / "image_static") == [("x/1", "image_static")]
    assert ids(tmp_path / "deep/er/雪.mov", tmp_path / "frames.v2") == [
        ("雪", "custom"),
        ("frames.v2", "custom"),
    ]


def test_stray_files_are_passed_over(tmp_path):
    touch(
        tmp_path, "a.mp4", "._a.mp4", ".DS_Store", "Thumbs.db", "a_actions.json", "a.png", "b.png"
    )
    touch(tmp_path, "__MACOSX/a.mp4", "thumb/a.jpg", "report/.worldatlas", "report/preview.mp4")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert ids(tmp_path) == [("a", "custom")]


def test_frames_are_read_in_numeric_order(score, tmp_path):
    for number in (10, 2, 1):
        cv2.imwrite(str(tmp_path / f"frame{number}.PNG"), grey(number)[0])
    touch(tmp_path, "._frame1.PNG", "notes.txt")
    assert score(tmp_path).rows[0].metrics["brightness"].details["levels"] == [1, 2, 10]


@pytest.mark.parametrize("name", ["-i.mp4", "http:x.mp4", "concat:a|b.mp4", "%03d.mp4", "ü 雪.mp4"])
def test_a_file_name_is_only_a_name(score, tmp_path, monkeypatch, name):
    write_grey(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert raws(score(name)) == {name.removesuffix(".mp4"): 50}


@pytest.mark.parametrize(
    ("names", "given", "message"),
    [
        (["notes.txt"], ".", "contains no videos"),
        (["notes.txt"], "notes.txt", "is not a video"),
        ([], "absent.mp4", "does not exist"),
        (["a.mp4", "a.avi"], ".", r"`a` is repeated \(.*a.avi and .*a.mp4\)"),
    ],
)
def test_inputs_that_cannot_be_scored(tmp_path, names, given, message):
    with pytest.raises(UsageError, match=message):
        collect(touch(tmp_path, *names) / given)


def test_a_limit_takes_the_same_ids_from_every_model(score):
    clips = {f"s{number}": grey(1, 2) for number in range(20)}
    few = list(raws(score(clips, limit=5)))
    assert few == [name for name in clips if name in few] != list(clips)[:5]
    assert set(raws(score(dict(reversed(clips.items())), limit=5))) == set(few)
    assert set(raws(score(clips, limit=9))) > set(few)
