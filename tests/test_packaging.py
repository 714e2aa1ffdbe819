"""The packages install and work outside the checkout, each without the others."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from worldatlas_core import read_run

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).parent.parent
PROJECTS = [ROOT, *ROOT.glob("plugins/*"), *ROOT.glob("examples/*_plugin")]
UV = (sys.executable, "-m", "uv")


def run(*command, cwd=None, status=0):
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """Each project's wheel, by package. It is made from the source distribution."""
    folder = tmp_path_factory.mktemp("wheels")
    for project in PROJECTS:
        run(*UV, "build", "--no-build-isolation", "--python", sys.executable, "-o", folder, project)
    return {
        path.name.split("-")[0].removeprefix("worldatlas_"): path for path in folder.glob("*.whl")
    }


def installer(environment, folder, python, *tool):
    """A function that installs in a new environment, and returns one that runs `worldatlas`."""
    shutil.copy(ROOT / "examples/clips/clean.mp4", folder)
    run(*UV, "venv", "--python", python, environment)

    def install(*requirements):
        run(*tool, *requirements, cwd=folder)
        command = environment / "bin/worldatlas"
        return lambda *arguments, **options: run(command, *arguments, cwd=folder, **options)

    return install


@pytest.fixture
def install(wheels, tmp_path, tmp_path_factory, monkeypatch):
    """Installs beside the core. Every environment has one path, so libraries compile once."""
    shared = tmp_path_factory.getbasetemp()
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(shared / "compiled"))
    environment = shared / "environment"
    tool = (*UV, "pip", "install", "--python", environment, wheels["core"])
    yield installer(environment, tmp_path, sys.executable, *tool)
    shutil.rmtree(environment)


def measured(folder):
    (row,) = read_run(folder).rows
    return {name for name, result in row.metrics.items() if result.measured}


def test_the_core_alone_asks_for_a_plugin(install):
    assert "pip install" in install()("score", "clean.mp4", status=2).stderr


@pytest.mark.parametrize(
    ("package", "metrics"),
    [
        ("flow_aepe", {"optical_flow_aepe", "flicker", "motion_magnitude"}),
        ("trajan", {"trajan"}),
        ("camera_error", {"camera_error"}),
    ],
)
def test_the_core_with_one_metric_plugin(wheels, install, tmp_path, package, metrics):
    worldatlas = install(wheels[package])
    worldatlas("score", "clean.mp4", "--camera-path", "move_right", "--out", "run")
    assert measured(tmp_path / "run") == metrics
    worldatlas("report", "run", "--out", "report")

    job = ("score", "clean.mp4", "--camera-path", "move_right", "--out", "official")
    without_extras = worldatlas(*job, "--profile", "official", status=1)
    assert without_extras.stderr.count("cannot run") == 1
    assert measured(tmp_path / "official") == set()


def test_memory_with_the_camera_plugin_that_it_requires(wheels, install, tmp_path):
    worldatlas = install("--find-links", wheels["memory"].parent, wheels["memory"])
    job = ("score", "clean.mp4", "--metrics", "drift,revisit", "--camera-path", "a,d")
    worldatlas(*job, "--out", "run")
    assert measured(tmp_path / "run") == {"drift", "revisit"}
    assert (
        'pip install "matplotlib' in worldatlas("plot", "run", "--out", "figures", status=2).stderr
    )


def test_the_core_with_fidelity_and_other_people_s_plugins(wheels, install, tmp_path):
    worldatlas = install(wheels["fidelity"])
    assert "--gt-videos" in worldatlas("score", "clean.mp4", status=2).stderr
    job = ("score", "clean.mp4", "--gt-videos", ".", "--metrics", "all", "--out", "paired")
    assert "It needs torch" in worldatlas(*job, status=1).stderr
    assert measured(tmp_path / "paired") == {"psnr", "ssim"}
    install(wheels["flicker"])("score", "clean.mp4", "--out", "run")
    assert measured(tmp_path / "run") == {"temporal_flickering"}
    listed = install(wheels["ray"], wheels["camera_error"], wheels["extension"])("plugins").stdout
    assert "executor: ray" in listed
    assert "trimmed_mean" in listed


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_installing_from_git_beside_a_model(tmp_path):
    found = subprocess.run([*UV, "python", "find", ">=3.11,<3.13"], capture_output=True, text=True)
    if found.returncode:
        pytest.skip("NumPy 1 needs Python 3.11 or 3.12, and neither is installed")
    python, url = tmp_path / "environment/bin/python", f"git+{ROOT.as_uri()}"
    pip = (sys.executable, "-m", "pip", "--python", python)
    tool = (*pip, "install", "--no-compile")
    install = installer(tmp_path / "environment", tmp_path, found.stdout.strip(), *tool)
    install("numpy==1.26.4", "opencv-python==4.10.0.84")
    worldatlas = install(url)
    hint = re.search(r'pip install "(.*)NAME"', worldatlas("score", "clean.mp4", status=2).stderr)
    install(f"{hint[1]}flow_aepe")("score", "clean.mp4", "--out", "run")
    assert "optical_flow_aepe" in measured(tmp_path / "run")
    kept = run(python, "-c", "import cv2, numpy; print(cv2.__version__, numpy.__version__)")
    assert kept.stdout.split() == ["4.10.0", "1.26.4"]
    assert "headless" not in run(*pip, "list").stdout


def test_an_old_python_is_told_so_and_leaves_no_environment(tmp_path):
    python = tmp_path / "python3"
    python.write_text(f"#!{sys.executable}\nimport sys; sys.version_info = 3, 9; exec(sys.argv[2])")
    python.chmod(0o755)
    done = run("make", "demo", f"PYTHON={python}", f"VENV={tmp_path}/venv", cwd=ROOT, status=2)
    assert "needs Python 3.11 or later" in done.stderr
    assert "is 3.9" in done.stderr
    assert not (tmp_path / "venv").exists()
