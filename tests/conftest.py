"""Fixtures that install throwaway plugins and run the command."""

import functools
import importlib
import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import worldatlas_core
from worldatlas_core._cli import main
from worldatlas_core._engine.workers.executors import InProcess, Processes


@pytest.fixture
def install_plugin(tmp_path_factory, monkeypatch):
    """Install a module's source as a package with an entry point, for subprocesses too."""
    site = tmp_path_factory.mktemp("site")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    modules = []

    def install(module, source):
        (site / f"{module}.py").write_text(source)
        info = site / f"{module}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[worldatlas]\n{module} = {module}\n")
        importlib.invalidate_caches()
        modules.append(module)

    yield install
    for module in modules:
        sys.modules.pop(module, None)


@pytest.fixture
def backend_log(install_plugin, tmp_path_factory, monkeypatch):
    """Install the metric `brightness`. Returns a function that lists the (pid, GPU) of events."""
    source = Path(__file__).parent / "support" / "brightness_plugin.py"
    install_plugin("brightness_plugin", source.read_text())
    log = tmp_path_factory.mktemp("log") / "events"
    log.touch()
    monkeypatch.setenv("BRIGHTNESS_LOG", str(log))

    def events(name):
        lines = [line.split() for line in log.read_text().splitlines()]
        return [tuple(rest) for event, *rest in lines if event == name]

    return events


@pytest.fixture
def score(backend_log):
    """`score`, with the metric `brightness` alone."""
    return functools.partial(worldatlas_core.score, metrics=["brightness"])


@pytest.fixture
def worldatlas(tmp_path, monkeypatch):
    """Run the command in a scratch folder. An exception, which is a traceback, fails the test.

    To save the workers' start, it scores in this process unless `--workers` is given.
    """
    monkeypatch.chdir(tmp_path)
    pooled = Processes.run
    monkeypatch.setattr(
        Processes, "run", lambda self, job: (pooled if job.workers else InProcess.run)(self, job)
    )
    return lambda *arguments: CliRunner().invoke(
        main, [*map(str, arguments)], catch_exceptions=False
    )
