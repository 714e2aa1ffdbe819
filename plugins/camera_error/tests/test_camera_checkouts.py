"""The backends `megasam` and `droid_slam`, on the stand-ins in `stand_ins/`."""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import psutil
import pytest
from camera_paths import poses_from

import worldatlas_core
from worldatlas_camera_error import worldatlas_backends
from worldatlas_camera_error._backends.megasam import MODULES
from worldatlas_core import Context, Sample, SampleError, Unavailable

BACKENDS = {backend.name: backend for backend in worldatlas_backends()}
WEIGHTS = {
    "megasam": [
        "Depth-Anything/checkpoints/depth_anything_vitl14.pth",
        "checkpoints/megasam_final.pth",
    ],
    "droid_slam": ["droid.pth"],
}
EXTENSIONS = {
    "megasam": [
        f"{name.replace('.', '/')}.py" for name in MODULES if name not in ("torch", "numpy", "cv2")
    ],
    "droid_slam": [
        f"droid_slam/{name}.py" for name in ("torch_scatter", "lietorch", "droid_backends")
    ],
}
FIRST_SCRIPT = "Depth-Anything/run_videos.py"
TRACKER = "camera_tracking_scripts/test_demo.py"
NUMBERS = np.arange(12)[:, None]
FRAMES = np.broadcast_to((NUMBERS * [10, 0, 1])[:, None, None], (12, 48, 64, 3)).astype(np.uint8)
EXPECTED = poses_from(NUMBERS * [0, 1, 0], NUMBERS * [0.1, 0, 0])
HANG = """
import os, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
with open("pids.part", "w") as file:
    print(os.getpid(), child.pid, file=file)
os.rename("pids.part", "pids")
time.sleep(60)
"""
both = pytest.mark.parametrize("name", WEIGHTS)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The folder of temporary files, which every test must leave empty."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert list(folder.iterdir()) == []


@pytest.fixture
def root(tmp_path):
    return tmp_path / "my checkout"


def install(name, root):
    """Return the settings of a fresh stand-in."""
    shutil.copytree(Path(__file__).parent / "stand_ins" / name, root)
    for module in [*EXTENSIONS[name], "base/droid_slam/droid.py"]:
        (root / module).parent.mkdir(parents=True, exist_ok=True)
        (root / module).touch()
    for weights in WEIGHTS[name]:
        (root / weights).parent.mkdir(exist_ok=True)
        (root / weights).write_text("not the published weights")
    return {f"{name}_root": root, f"{name}_python": Path(sys.executable)}


def score(name, settings, out=None, sample_id="clip", **fields):
    sample = Sample(sample_id, frames=FRAMES, fields={"camera_path": "move_right", **fields})
    settings = {
        f"camera_error.{key}": value for key, value in {"backend": name, **settings}.items()
    }
    run = worldatlas_core.score(sample, metrics=["camera_error"], settings=settings, out=out)
    return run.rows[0].metrics["camera_error"]


def log_in(out):
    (log,) = out.rglob("*.log")
    return log.read_text()


def assert_all_end(root):
    for pid in map(int, (root / "pids").read_text().split()):
        deadline = time.monotonic() + 10
        try:
            while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.01)
        except psutil.NoSuchProcess:
            continue


def test_megasam(root, tmp_path):
    out = tmp_path / "run"
    result = score("megasam", install("megasam", root), out, sample_id="--weights [x]")
    np.testing.assert_allclose(np.load(out / result.details["poses_file"]), EXPECTED, atol=1e-6)
    assert (result.eligibility_status, result.warnings) == ("diagnostic", ())
    assert [*(root / "reconstructions").iterdir(), *(root / "outputs").iterdir()] == []
    commands = log_in(out).splitlines()
    assert len(commands) == 3
    assert not any("[x]" in command or "--localhub" in command for command in commands)


def test_megasam_is_official_with_the_published_weights(root, tmp_path):
    settings = install("megasam", root)
    (root / "torchhub/facebookresearch_dinov2_main").mkdir(parents=True)
    result = score(
        "megasam",
        {**settings, "published_weights": True, "policy": "native_intended"},
        tmp_path / "run",
    )
    assert result.eligibility_status == "official"
    assert "--localhub" in log_in(tmp_path / "run")


def test_each_video_gets_a_scene_name_of_its_own(root):
    backend = BACKENDS["megasam"](**install("megasam", root))
    (root / FIRST_SCRIPT).write_text("import os, sys; sys.exit(os.path.basename(sys.argv[-1]))")
    messages = set()
    for _ in range(2):
        with pytest.raises(SampleError, match="worldatlas_") as failure:
            backend.measure(iter(FRAMES), Context())
        messages.add(str(failure.value))
    assert len(messages) == 2


@pytest.mark.parametrize(
    ("fields", "lens"),
    [
        ({}, "591.0 443.0 295.5 221.5"),
        ({"intrinsics": "64, 64, 64, 48", "intrinsics_size": "128x96"}, "295.5 295.3 295.5 221.5"),
    ],
)
def test_droid_slam_keeps_its_axes(fields, lens, root, tmp_path):
    out = tmp_path / "run"
    result = score("droid_slam", install("droid_slam", root), out, gt_poses=EXPECTED, **fields)
    np.testing.assert_allclose(np.load(out / result.details["poses_file"]), EXPECTED, atol=1e-6)
    assert (result.normalized, result.warnings) == (pytest.approx(1), ())
    assert f"size 440 584 intrinsics {lens}" in log_in(out)


@both
def test_what_is_missing_is_named(name, root):
    assert f"camera_error.{name}_root" in score(name, {}).error
    settings = install(name, root)
    assert "is not a program" in score(name, settings | {f"{name}_python": root / "python"}).error
    assert BACKENDS[name](**settings).check().device == "cuda"
    (root / WEIGHTS[name][0]).unlink()
    result = score(name, settings)
    assert (result.eligibility_status, result.normalized) == ("failed", None)
    assert WEIGHTS[name][0] in result.error
    (root / (TRACKER if name == "megasam" else "droid_slam/droid.py")).unlink()
    with pytest.raises(Unavailable, match=r"\.py is missing"):
        BACKENDS[name](**settings).check()


@both
def test_a_clone_cannot_run_without_its_extensions(name, root):
    settings = install(name, root)
    for module in EXTENSIONS[name][-2:]:
        (root / module).unlink()
    with pytest.raises(Unavailable, match=r"lacks .*lietorch, droid_backends"):
        BACKENDS[name](**settings).check()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("raise MemoryError('CUDA out of memory')", "status 1 in test_demo.py: MemoryError: CUDA"),
        ("", "no usable poses"),
        ("import os; open(os.path.abspath('a b/weights.pth'))", "directory: 'weights.pth'"),
        (
            "{tracker}\nfor p in Path().glob('rec*/*/poses.npy'): np.save(p, np.load(p)[:5])",
            "5 poses for 12",
        ),
    ],
)
def test_a_failure_has_its_cause_and_its_log(script, message, root, tmp_path):
    settings = install("megasam", root)
    for stage in (FIRST_SCRIPT, "UniDepth/scripts/demo_mega-sam.py"):
        if "{tracker}" not in script:
            (root / stage).write_text("")
    (root / TRACKER).write_text(script.format(tracker=(root / TRACKER).read_text()))
    result = score("megasam", settings, tmp_path / "run")
    assert message in result.error
    assert (tmp_path / "run" / result.error.partition("run folder is ")[2]).is_file()
    assert str(tmp_path) not in result.error
    assert list(root.glob("reconstructions/*")) == []


@both
@pytest.mark.parametrize(("visible", "shown"), [(None, "2"), ("4, 5, GPU-c, 7", "GPU-c")])
def test_the_estimator_sees_only_the_callers_card(name, visible, shown, root, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    settings = install(name, root)
    script = root / (FIRST_SCRIPT if name == "megasam" else "droid_slam/droid.py")
    script.write_text("import os, sys; sys.exit('card ' + os.environ['CUDA_VISIBLE_DEVICES'])")
    with pytest.raises(SampleError, match=f"card {shown}$"):
        BACKENDS[name](**settings).on("cuda:2").measure(iter(FRAMES[:2]), Context())


def test_megasam_gets_the_colours_of_the_tags_as_from_ffmpeg(root, tmp_path):
    with av.open(tmp_path / "red.mp4", "w") as file:
        stream = file.add_stream("libx264", rate=8, width=64, height=48)
        stream.codec_context.colorspace = 1  # BT.709, in which these planes are pure red.
        planes = np.repeat([63, 102, 240], [48 * 64, 12 * 64, 12 * 64]).astype(np.uint8)
        frames = [av.VideoFrame.from_ndarray(planes.reshape(72, 64), "yuv420p") for _ in range(2)]
        for frame in [*frames, None]:
            file.mux(stream.encode(frame))
    settings = {"backend": "megasam", **install("megasam", root)}
    (root / FIRST_SCRIPT).write_text(
        "import cv2, sys; folder = sys.argv[sys.argv.index('--img-path') + 1]\n"
        "sys.exit(f\"red {cv2.imread(folder + '/000001.png')[0, 0, 2]}\")"
    )
    run = worldatlas_core.score(
        tmp_path / "red.mp4",
        metrics="camera_error",
        camera_path="fixed",
        settings={f"camera_error.{key}": value for key, value in settings.items()},
    )
    assert "red 25" in run.rows[0].metrics["camera_error"].error  # As BT.601, it is 233.


def test_the_time_limit_ends_the_estimator(root):
    settings = install("megasam", root)
    (root / FIRST_SCRIPT).write_text("import time; time.sleep(60)")
    assert "time limit of 0.3 s" in score("megasam", settings | {"time_limit": 0.3}).error


def test_stopping_the_job_ends_the_estimator_and_its_children(root):
    def interrupt_once_running(fraction):
        if (root / "pids").exists():
            raise KeyboardInterrupt

    backend = BACKENDS["megasam"](**install("megasam", root))
    (root / FIRST_SCRIPT).write_text(HANG)
    with pytest.raises(KeyboardInterrupt):
        backend.measure(iter(FRAMES), Context(progress=interrupt_once_running))
    assert_all_end(root)


def test_an_extension_that_does_not_import_is_named_with_its_error(root):
    settings = install("megasam", root)
    (root / "timm.py").write_text("raise ImportError('/my env/lib/a.so: undefined symbol: x')")
    with pytest.raises(Unavailable, match=r"lacks timm \(a.so: undefined symbol"):
        BACKENDS["megasam"](**settings).check()
    (root / "base/droid_slam/droid.py").unlink()
    with pytest.raises(Unavailable, match="with its submodules"):
        BACKENDS["megasam"](**settings).check()
