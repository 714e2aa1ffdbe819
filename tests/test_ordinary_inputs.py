"""Inputs as generators and editors really leave them are read right, or refused with the cause."""

import json
import struct
import zlib

import av
import cv2
import numpy as np
import pytest
from grey_clips import grey, raws, write_grey, write_manifest
from PIL import Image

from worldatlas_core import Sample
from worldatlas_core._io.video import decoding
from worldatlas_core.testing import write_video


def write_frames(folder, names):
    """Each image is as bright as ten times its place in `names`."""
    for index, name in enumerate(names.split()):
        cv2.imwrite(str(folder / name), grey(10 * index)[0])
    return folder


@pytest.mark.parametrize(
    ("names", "levels"),
    [
        ("0.0.png 0.125.png 0.25.png 1.png 1.5.png 10.0.png", [0, 10, 20, 30, 40, 50]),
        ("t_0.05s.png t_0.1s.png t_0.15s.png", [0, 10, 20]),
        ("v2.1.png v2.2.png v2.10.png", [0, 10, 20]),
        ("0.png 1.png 0.jpg 1.jpg", [0, 10]),
        ("0.jpg 1.jpg 2.jpg 0.png", [0, 10, 20]),
        ("0.png 1.bmp 2.png", [0, 10, 20]),
        ("000.png 001.png 002.png mask_0.png", [0, 10, 20]),
        ("000.png 001.png 002.png 001_depth.png grid.png", [0, 10, 20]),
        ("000.png 001.png mask_0.png grid.png cover.png", [0, 10]),
        ("1_ab3.png 2_ff.png 3_c7c.png", [0, 10, 20]),
        ("a.png b.png c.png", [0, 10, 20]),
        ("part0_0.png part0_1.png part1_2.png part1_3.png", [0, 10, 20, 30]),
        ("0_0.png 1_33.png 2_66.png", [0, 10, 20]),
        ("58_566.png 58_900.png 59_233.png 59_566.png", [0, 10, 20, 30]),
    ],
)
def test_a_folder_s_one_sequence_is_read_in_order(score, tmp_path, caplog, names, levels):
    (row,) = score(write_frames(tmp_path, names)).rows
    assert row.metrics["brightness"].details["levels"] == levels
    assert ("Skipped" in caplog.text) == (len(levels) < len(names.split()))


@pytest.mark.parametrize(
    ("names", "two"),
    [
        ("0.png 1.png mask_0.png mask_1.png", "0.png and mask_0.png"),
        ("0_rgb.png 1_rgb.png 0_depth.png 1_depth.png", "0_depth.png and 0_rgb.png"),
        ("0.png 1.png 1.jpg 2.jpg", "1.jpg and 1.png"),
    ],
)
def test_two_sequences_are_refused_by_name(score, tmp_path, names, two):
    assert two in score(write_frames(tmp_path, names)).rows[0].error


@pytest.mark.parametrize(
    ("names", "clips"),
    [
        (
            "N_000000_0000.png N_000000_0001.png N_000001_0000.png N_000001_0001.png",
            {"N_000000": [0, 10], "N_000001": [20, 30]},
        ),
        (
            "v1.5_1-0.png v1.5_1-5.png v1.5_1-10.png v1.5_10-0.png v1.5_10-5.png",
            {"v1.5_1": [0, 10, 20], "v1.5_10": [30, 40]},
        ),
        (
            "0_cam1.png 1_cam1.png 0_cam2.png 1_cam2.png",
            {"cam1": [0, 10], "cam2": [20, 30]},
        ),
    ],
)
def test_each_clip_of_one_folder_is_scored(score, tmp_path, caplog, names, clips):
    rows = score(write_frames(tmp_path, names)).rows
    assert {row.sample_id: row.metrics["brightness"].details["levels"] for row in rows} == clips
    assert not caplog.text


def test_a_manifest_names_one_clip_of_a_folder(score, tmp_path):
    (tmp_path / "images").mkdir()
    write_frames(tmp_path / "images", "N_0_0.png N_0_1.png N_1_0.png N_1_1.png")
    manifest = tmp_path / "cases.csv"
    manifest.write_text("prediction_path\nimages/N_1_*.png\nimages\nimages/N_2_*")
    one, whole, absent = score(manifest).rows
    assert (one.sample_id, one.metrics["brightness"].raw) == ("N_1", 25)
    assert "2 clips. Name one, as in N_0_*" in whole.error
    assert absent.error == "missing prediction"
    manifest.write_text("sample_id\nN_0")
    assert raws(score(manifest, predictions=tmp_path / "images")) == {"N_0": 5}


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_too_many_frames_are_refused_before_any_is_decoded(score, tmp_path, monkeypatch, name):
    path = write_video(tmp_path / name, grey(*range(6)))
    monkeypatch.setattr(decoding, "MAX_FRAMES", 6)
    assert not score(path, settings={"run.cache": False}).failed
    monkeypatch.setattr(decoding, "MAX_FRAMES", 5)
    monkeypatch.delattr(decoding, "VideoReformatter")
    assert "limit of 5 frames" in score(path).rows[0].error


def test_an_empty_cell_of_pandas_is_blank(score, tmp_path):
    blank = {"extra": np.nan, "suite": np.nan, "camera_path": np.nan}
    inputs = [write_manifest(tmp_path, blank), Sample("s", frames=grey(1, 3), fields=blank)]
    run = score(inputs)
    assert raws(run) == {"s0": 10, "s": 2}
    assert [row.fields for row in run.rows] == [{}, {}]


def test_a_scan_reads_each_generation_once_and_counts_the_rest(score, tmp_path, caplog):
    for name in ("x_00007.mp4", "x_00007-audio.mp4", "y-audio.mp4"):
        write_grey(tmp_path / name, 50)
    write_video(tmp_path / "stream.ts", grey(50, 50, 50))
    (tmp_path / "viewer.ts").write_text("Game.start();\n" * 30)
    write_frames(tmp_path, "x_00007.png")
    assert list(raws(score(tmp_path))) == ["stream", "x_00007", "y-audio"]
    assert "Skipped 3 files" in caplog.text


def test_mixed_sizes_and_rates_are_pointed_out_where_they_matter(score, tmp_path, caplog):
    write_grey(tmp_path / "a.mp4")
    write_grey(tmp_path / "b.mp4")
    score(tmp_path, policies="peak")
    write_video(tmp_path / "c.mp4", np.zeros((2, 32, 32, 3), np.uint8), fps=24)
    score(tmp_path)
    assert not caplog.text
    score(tmp_path, policies="peak")
    assert "sizes (2 at 24x16, 1 at 32x32)" in caplog.text
    assert "frame rates (2 at 16 fps, 1 at 24 fps)" in caplog.text


def test_a_misspelt_suite_gets_its_near_match(score, tmp_path, caplog):
    score(write_manifest(tmp_path, {"suite": "image_statc"}, {"suite": "my_static"}))
    write_grey(tmp_path / "tree" / "video_dynamc" / "a.mp4")
    score(tmp_path / "tree")
    assert [line.split("`")[1::2] for line in caplog.messages] == [
        ["image_statc", "image_static"],
        ["video_dynamc", "video_dynamic"],
    ]


class Pipe:
    def __init__(self, file):
        self.write = file.write


def test_an_avi_that_was_written_to_a_pipe(score, tmp_path):
    with (tmp_path / "a.avi").open("wb") as file, av.open(Pipe(file), "w", "avi") as container:
        stream = container.add_stream("mjpeg", 10, width=24, height=16, pix_fmt="yuvj420p")
        for frame in grey(*[50] * 10):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
    (row,) = score(tmp_path).rows
    assert (row.video.frame_count, row.video.warnings) == (10, ())


@pytest.mark.parametrize("side", [9000, 20000])
def test_a_huge_picture_is_refused_from_its_header(score, tmp_path, monkeypatch, side):
    write_frames(tmp_path, "0.png 1.png")
    png = bytearray((tmp_path / "0.png").read_bytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "0.png").write_bytes(png)
    monkeypatch.delattr(cv2, "imdecode")
    assert "limit of 8192 px" in score(tmp_path).rows[0].error


def test_an_animated_webp_is_read_frame_by_frame_within_limits(score, tmp_path, monkeypatch):
    first, *rest = map(Image.fromarray, grey(10, 20, 30, 40))
    first.save(tmp_path / "a.webp", append_images=rest, save_all=True, lossless=True, duration=50)
    (row,) = score(tmp_path, settings={"run.cache": False}).rows
    assert (row.metrics["brightness"].details["levels"], row.video.fps) == ([10, 20, 30, 40], 20)
    monkeypatch.setattr(decoding, "MAX_FRAMES", 3)
    assert "limit of 3 frames" in score(tmp_path).rows[0].error
    monkeypatch.setattr("worldatlas_core._io.media.MAX_PICTURE_BYTES", 10)
    assert "a.webp exceeds the limit" in score(tmp_path).rows[0].error


@pytest.mark.parametrize(
    ("content", "message"),
    [("a = " + "[" * 5000 + "]" * 5000, "too deeply"), ("#" * 2**21, "limit of 1 MiB")],
    ids=["deep", "large"],
)
def test_an_outlandish_configuration_file(worldatlas, tmp_path, content, message):
    (tmp_path / "settings.toml").write_text(content)
    done = worldatlas("doctor", "--config", "settings.toml")
    assert (done.exit_code, message in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "damage",
    [{"job": 3}, {"job": {"inputs": 3}}, {"settings": {"a": []}}, {"methods": None}, {"model": []}],
)
def test_a_damaged_run_json_is_named_by_every_command(worldatlas, score, tmp_path, damage):
    manifest = write_manifest(tmp_path, {})
    info = score(manifest, out=tmp_path / "run", shard="0/1").folder / "run.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | damage))
    for command in (
        ["leaderboard", "run"],
        ["merge", "run", "--out", "all"],
        ["score", manifest, "--out", "run"],
    ):
        done = worldatlas(*command)
        assert (done.exit_code, "run.json is damaged" in done.stderr) == (2, True)
