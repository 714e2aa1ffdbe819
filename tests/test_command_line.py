import json
import shlex
import subprocess
import sys

import numpy as np
import pytest
from grey_clips import write_grey, write_manifest

from worldatlas_core import read_run

ONLY = ("--metrics", "brightness")


@pytest.fixture(autouse=True)
def _brightness(backend_log):
    pass


def test_score_prints_a_table_and_writes_a_run(worldatlas, tmp_path):
    write_grey(tmp_path / "alpha" / "dim.mp4", 50)
    scored = worldatlas("score", "alpha", *ONLY)
    assert scored.exit_code == 0
    assert ["brightness", "75.0", "1"] in [line.split()[:3] for line in scored.stdout.splitlines()]
    assert "Worth watching" not in scored.stdout
    assert "Warning" not in scored.output
    assert "not comparable with the published leaderboard" in scored.stdout
    assert "Scored 1/1" in scored.stderr
    assert read_run("runs/alpha").model == "alpha"


def test_a_metric_that_applies_to_no_video_is_mentioned_only_if_named(worldatlas, tmp_path):
    video = write_grey(tmp_path / "a.mp4")
    default = worldatlas("score", video).output
    assert "camera_error" not in default
    assert ["Smoothness", "trajan"] in [line.split()[:2] for line in default.splitlines()]
    named = worldatlas("score", video, "--metrics", "brightness,camera_error").stdout
    assert "camera_error was not scored" in named


def test_score_ends_with_the_lowest_videos_and_a_command_that_works(worldatlas, tmp_path):
    for level in (50, 110, 150, 170, 190):
        write_grey(tmp_path / "my model" / f"level_{level}.mp4", level)
    printed = worldatlas("score", "my model", "--out", "my run", *ONLY).stdout
    watch = printed.partition("Worth watching\n")[2].partition("\n\n")[0].splitlines()
    assert watch == [f"  level_{n}: brightness is {100 - n // 2}" for n in (190, 170, 150)]
    assert worldatlas(*shlex.split(printed.rpartition("Next: worldatlas")[2])).exit_code == 0
    assert (tmp_path / "reports" / "my run" / "index.html").is_file()


def test_a_failed_result_makes_the_status_1(worldatlas, tmp_path):
    manifest = write_manifest(tmp_path, {}, {"prediction_path": "gone.mp4"})
    scored = worldatlas("score", manifest, *ONLY)
    assert scored.exit_code == 1
    assert "Failed: gone: missing prediction" in scored.stdout
    unavailable = worldatlas("score", manifest, *ONLY, "--profile", "official")
    assert unavailable.exit_code == 1
    assert unavailable.output.count("lamp.bin is missing") == 1


def test_a_row_with_poses_and_no_video_is_complete(worldatlas, tmp_path):
    poses = np.tile(np.eye(4), (8, 1, 1))
    poses[:, 2, 3] = np.arange(8) / 10
    np.save(tmp_path / "path.npy", poses)
    (tmp_path / "a.csv").write_text("sample_id,poses,gt_poses\na,path.npy,path.npy")
    (tmp_path / "b.csv").write_text("sample_id,poses,gt_poses\nb,a.csv,path.npy")
    assert "--set camera_error.backend=file" in worldatlas("score", "a.csv").stderr
    whole, damaged = (
        worldatlas("score", name, "--set", "camera_error.backend=file")
        for name in ("a.csv", "b.csv")
    )
    assert (whole.exit_code, damaged.exit_code) == (0, 1)
    assert "missing prediction" not in whole.output + damaged.output
    assert read_run("runs/a").rows[0].metrics["camera_error"].normalized > 0.9
    lost = worldatlas("score", "a.csv", "--predictions", ".", "--set", "camera_error.backend=file")
    assert (lost.exit_code, lost.stdout.count(": missing prediction")) == (1, 1)


@pytest.mark.parametrize(
    "options",
    [
        ("--metrics", "brightnes"),
        ("--set", "brightness.nope=1"),
        ("--set", "brightness.offset"),
        ("--config", "absent.toml"),
        ("--shard", "5/4"),
        ("--predictions", "."),
        ("--out", "a.mp4", *ONLY),
        ("a.mp4",),
    ],
)
def test_a_job_that_cannot_start_does_nothing(worldatlas, tmp_path, options):
    write_grey(tmp_path / "a.mp4")
    refused = worldatlas("score", "a.mp4", *options)
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert refused.stderr.startswith("Error: ")
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


def test_an_id_stays_text_in_the_terminal(worldatlas, tmp_path):
    manifest = write_manifest(tmp_path, {"sample_id": "[red]a[/b]:smile:\x1b[2J"})
    write_grey(tmp_path / "s0.mp4", 190)  # Only a video with a low score is named.
    assert r"[red]a[/b]:smile:\x1b[2J" in worldatlas("score", manifest, *ONLY).stdout


def test_an_id_survives_output_that_is_not_unicode(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [sys.executable, "-m", "worldatlas_core", "score", write_grey(tmp_path / "雪.mp4")]
    scored = subprocess.run([*command, *ONLY], cwd=tmp_path, capture_output=True, check=True)
    assert rb"\u96ea" in scored.stdout


def test_doctor_gives_the_device_or_the_remedy(worldatlas):
    checked = worldatlas("doctor", *ONLY)
    assert checked.exit_code == 0
    assert "* plain: ready on cpu" in checked.stdout
    assert "weighted: cannot run. lamp.bin is missing. Set brightness.checkpoint." in checked.stdout
    assert worldatlas("doctor", *ONLY, "--profile", "official").exit_code == 1


@pytest.mark.parametrize(("offset", "status", "verdict"), [(0.25, 0, "agree"), (2, 1, "DISAGREE")])
def test_doctor_verifies_twin_backends(worldatlas, offset, status, verdict):
    checked = worldatlas("doctor", *ONLY, "--verify", "--set", f"brightness.twin_offset={offset}")
    assert checked.exit_code == status
    assert f"the backends {verdict}" in checked.stdout
    assert f"largest difference in levels: {offset}" in checked.stdout


def test_weights_prints_the_paths_or_the_remedy(worldatlas, tmp_path):
    missing = worldatlas("weights", *ONLY)
    assert (missing.exit_code, "lamp.bin is missing" in missing.stdout) == (1, True)
    found = worldatlas("weights", *ONLY, "--set", "brightness.checkpoint=lamp.bin")
    assert (found.exit_code, found.stdout) == (0, f"brightness: {tmp_path / 'lamp.bin'}\n")


def test_the_cache_is_sized_and_cleared(worldatlas, backend_log, private_cache, tmp_path):
    (private_cache / "weights.bin").touch()
    worldatlas("score", write_manifest(tmp_path, {}, {}, {}), *ONLY)
    worldatlas("score", "s0.mp4", *ONLY)
    assert "3 entries" in worldatlas("cache").stdout
    size = next(private_cache.rglob("*.npz")).stat().st_size
    assert "1 entries" in worldatlas("cache", "--max-size", f"{1.5 * size / 1000}kB").stdout
    worldatlas("score", "s0.mp4", *ONLY, "--out", "most-recently-used")
    assert len(backend_log("measure")) == 3
    assert "0 entries" in worldatlas("cache", "--clear").stdout
    assert (private_cache / "weights.bin").exists()


@pytest.mark.parametrize("command", ["--help", "plugins"])
def test_heavy_libraries_load_on_first_use(command):
    script = (
        "import json, sys; from worldatlas_core._cli import main\n"
        f"try: main([{command!r}])\n"
        "finally: print(json.dumps(list(sys.modules)))"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    heavy = {"av", "cv2", "huggingface_hub", "jax", "jinja2", "ray", "scipy", "torch"}
    assert not heavy & set(json.loads(output.splitlines()[-1]))
