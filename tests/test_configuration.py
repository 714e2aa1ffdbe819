import re

import pytest
from grey_clips import grey

from worldatlas_core import UsageError

CLIP = grey(10, 20, 30, 40, 50, 60)


def result(run):
    return run.rows[0].metrics["brightness"]


def test_overrides_beat_the_file_which_beats_the_profile(score, tmp_path):
    file = tmp_path / "settings.toml"
    file.write_text('profile = "official"\n[luma]\nbackend = "plain"\noffset = 1\npolicy = "peak"')
    assert result(score(CLIP, config=file)).raw == 61
    assert result(score(CLIP, config=file, settings={"brightness.offset": "2.5"})).raw == 62.5
    assert score(CLIP, config=file).info["profile"] == "official"
    assert score(CLIP, config=file, profile="embedded").info["profile"] == "embedded"


def test_a_file_as_windows_saves_it(score, tmp_path):
    file = tmp_path / "settings.toml"
    file.write_bytes(
        b'\xef\xbb\xbf[Brightness]\r\n\r\nPolicy = "Peak"\r\nError-Range = [0, 120]\r\n'
    )
    assert result(score(CLIP, config=file)).normalized == 0.5


def test_a_path_in_a_file_is_relative_to_that_file(score, tmp_path):
    (tmp_path / "lamp.bin").write_bytes(b"lamp")
    (tmp_path / "settings.toml").write_text("[brightness]\ncheckpoint = 'lamp.bin'")
    assert result(score(CLIP, config=tmp_path / "settings.toml", profile="official")).measured


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("brightness.ofset", 1, "`ofset`. Did you mean `offset`?"),
        ("brightnes.offset", 1, "Did you mean `brightness`?"),
        ("offset", 1, "TABLE.KEY"),
        ("brightness.backend", "plane", "Did you mean `plain`?"),
        ("brightness.offset", "1,5", "`brightness.offset`: it must be a number"),
        ("brightness.offset", "nan", "finite"),
        ("brightness.batch", 2.5, "`brightness.batch`: it must be a whole number"),
        ("brightness.batch", True, "whole number"),
        ("brightness.batch", "0", "`brightness.batch`"),
        ("brightness.twin_offset", "x", "`brightness.twin_offset`"),
        ("brightness.error_range", "5", "list of 2"),
        ("brightness.error_range", "5,1", "`brightness.error_range`: the low end"),
        ("brightness.published_weights", "maybe", "true or false"),
        ("frames.stride", 0, "`frames.stride`"),
        ("run.executor", "slurm", "Unknown executor `slurm`"),
        ("profile", "fast", "Unknown profile `fast`"),
    ],
)
def test_a_bad_setting_is_an_error_that_names_it(score, key, value, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        score(CLIP, settings={key: value})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"format_version = 2", "format_version 2"),
        (b"[brightness]\npolicy = peak", "line 2"),
        (b"[brightness]\noffset = 1\nOffset = 2", "twice"),
        ("[brightness]".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_an_error_that_names_it(score, tmp_path, content, message):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(UsageError, match=f"bad.toml.*{message}"):
        score(CLIP, config=tmp_path / "bad.toml")


def test_a_setting_of_another_backend_is_pointed_out(score, caplog):
    score(CLIP, settings={"brightness.checkpoint": "lamp.bin"})
    assert "`brightness.checkpoint` has no effect: it is for backend weighted" in caplog.text


def test_the_frame_window(score):
    row = score(CLIP, settings={"frames": {"start": 1, "stride": 2, "count": 2}}).rows[0]
    assert row.metrics["brightness"].details["levels"] == [20, 40]
    assert list(row.video.frame_indices) == [1, 3]
    assert row.video.source_frame_count == 6
    assert "keeps 1 of 6 frames" in score(CLIP, settings={"frames.start": 5}).rows[0].error
