"""Running an estimator from the user's own checkout, with its own interpreter."""

import contextlib
import functools
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import attrs

from worldatlas_core import Context, Frame, Readiness, SampleError, Unavailable, operational

from .._pose_files import Reading, Trajectory, read_poses
from .._settings import positive

GUIDE = "docs/megasam-and-droid-slam.md"

_POLL_SECONDS = 0.5
_PROBE_SECONDS = 120
_FOLDERS = re.compile(r"(?<![\w.:/])/(.*/)?")
"""From the start of an absolute path to the line's last slash, since folders may have spaces."""
_PROBE = """
import importlib, json, sys
missing = []
for name in sys.argv[1:]:
    try:
        importlib.import_module(name)
    except Exception as error:  # An extension that was built for another torch fails only here.
        absent = getattr(error, "name", None) == name and isinstance(error, ModuleNotFoundError)
        missing.append(name if absent else f"{name} ({error})")
print(json.dumps([missing, not missing and sys.modules["torch"].cuda.is_available()]))
"""


def _a_card(_: object, field: "attrs.Attribute[str]", value: str) -> None:
    if not re.fullmatch(r"cuda(:\d+)?", value):
        raise ValueError(f"{field.name} must be cuda or cuda:N, not {value}")


@attrs.frozen(slots=False, kw_only=True)
class RunsCheckout:
    """The settings of a backend whose estimator is another program."""

    time_limit: float = operational(3600.0, validator=positive)
    device: str = operational("cuda", validator=_a_card)

    def on(self, device: str) -> Self:
        return attrs.evolve(self, device=device)


@attrs.frozen
class Checkout:
    """An estimator's source tree, and the interpreter that has its extensions."""

    title: str
    root: Path
    python: Path
    import_folders: tuple[str, ...]
    """Folders of the checkout that its scripts import from."""
    device: str = "cuda"
    """The card that it runs on, as this process numbers them."""

    @classmethod
    def find(
        cls,
        title: str,
        prefix: str,
        root: Path | None,
        python: Path | None,
        device: str,
        *import_folders: str,
    ) -> "Checkout":
        """Check the settings `<prefix>_root` and `<prefix>_python`, or raise `Unavailable`."""
        remedy = (
            f"Install {title} as in {GUIDE}, then set camera_error.{prefix}_root to its checkout"
            f" and camera_error.{prefix}_python to its interpreter."
        )
        if sys.platform == "win32":
            raise Unavailable(f"{title} is not supported on Windows", "Use WSL.")
        if root is None or python is None:
            raise Unavailable(f"{title} is not set up", remedy)
        if not root.expanduser().is_dir():
            raise Unavailable(f"camera_error.{prefix}_root is not a folder", remedy)
        # Links stay as they are: a virtual environment's interpreter is one.
        interpreter = shutil.which(python.expanduser())
        if interpreter is None:
            raise Unavailable(f"camera_error.{prefix}_python is not a program", remedy)
        return cls(
            title,
            root.expanduser().absolute(),
            Path(interpreter).absolute(),
            import_folders,
            device,
        )

    def require(self, name: str, remedy: str | None = None) -> Path:
        """The path of a file in the checkout, or `Unavailable`."""
        path = self.root / name
        if not path.is_file():
            remedy = remedy or f"Clone {self.title} with its submodules, as in {GUIDE}."
            raise Unavailable(f"{name} is missing from {self.title}'s checkout", remedy)
        return path

    def environment(self) -> dict[str, str]:
        """Ours, with the checkout's modules and the interpreter's own libraries first.

        The estimators always take the first card that they see, so they are shown only one.
        """
        ours = {**os.environ, "PYTHONUNBUFFERED": "1"}
        if card := self.device.partition(":")[2]:
            listed = ours.get("CUDA_VISIBLE_DEVICES")
            shown = card if listed is None else "".join(listed.split(",")[int(card) :][:1])
            ours["CUDA_VISIBLE_DEVICES"] = shown.strip()
        libraries = self.python.parent.parent / "lib"
        leading = {
            "PYTHONPATH": [self.root / folder for folder in self.import_folders],
            "LD_LIBRARY_PATH": [libraries, *libraries.glob("python*/site-packages/torch/lib")],
        }
        return ours | {
            name: os.pathsep.join(filter(None, [*map(str, folders), os.environ.get(name)]))
            for name, folders in leading.items()
        }

    def readiness(self, modules: tuple[str, ...], how_to_build: str = "") -> Readiness:
        """Have the interpreter import these modules, torch first, and look for a GPU."""
        missing, cuda = _probe(self, modules)
        if cuda:
            return Readiness(self.device)
        lack = f"lacks {', '.join(map(_cause, missing))}" if missing else "sees no CUDA device"
        remedy = f"{how_to_build if missing else ''}See {GUIDE}."
        raise Unavailable(f"The Python of {self.title} {lack}", remedy)


@functools.cache
def _probe(checkout: Checkout, modules: tuple[str, ...]) -> tuple[list[str], bool]:
    remedy = f"Repair the environment of {checkout.title}; see {GUIDE}."
    try:
        finished = subprocess.run(
            [checkout.python, "-c", _PROBE, *modules],
            cwd=checkout.root,
            env=checkout.environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_PROBE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = getattr(error, "strerror", "it gave no answer in time")
        raise Unavailable(f"The Python of {checkout.title} does not run: {cause}", remedy) from None
    try:
        missing, cuda = json.loads(_last_line(finished.stdout))
    except (TypeError, ValueError):
        cause = _cause(finished.stderr) or "it does not answer as Python would"
        raise Unavailable(f"The Python of {checkout.title} does not run: {cause}", remedy) from None
    return missing, cuda


def _last_line(output: str) -> str:
    return "".join(output.strip().splitlines()[-1:])


def _cause(output: str) -> str:
    """The last line of another program's output, without the folders that only its log may show."""
    return _FOLDERS.sub("", _last_line(output))


@attrs.frozen
class Job:
    """One video's work: its frames as files in a scratch folder, a log and a deadline."""

    checkout: Checkout
    context: Context
    scratch: Path
    frame_count: int
    time_limit: float
    started: float = attrs.Factory(time.monotonic)

    @property
    def frames(self) -> Path:
        """The folder of frames. No name in it comes from the user."""
        return self.scratch / "frames"

    def run(self, script: Path, *arguments: str | Path, done: float) -> None:
        """Run a script in the checkout. `done` is the share of the work that came before it."""
        command = [str(part) for part in (self.checkout.python, script, *arguments)]
        log_file = self.context.log_file or self.scratch / "log.txt"
        with log_file.open("a+b", buffering=0) as log:
            log.write(os.fsencode(f"$ {shlex.join(command)}\n"))
            start = log.tell()
            process = subprocess.Popen(
                command,
                cwd=self.checkout.root,
                env=self.checkout.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            try:
                status = self._wait(process, done)
            finally:
                # The whole group, so that no helper process is left holding the GPU.
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            if status is None:
                limit = f"{self.time_limit:g} s (camera_error.time_limit)"
                raise self._failure(f"passed its time limit of {limit} in {script.name}")
            if status:
                log.seek(max(start, log.seek(0, os.SEEK_END) - 500))
                cause = _cause(log.read().decode(errors="replace")) or "no output"
                raise self._failure(f"ended with status {status} in {script.name}: {cause}")

    def _wait(self, process: "subprocess.Popen[bytes]", done: float) -> int | None:
        while (left := self.started + self.time_limit - time.monotonic()) > 0:
            self.context.progress(done)
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(min(left, _POLL_SECONDS))
        return None

    def read_poses(self, path: Path, convention: str) -> Trajectory:
        """Read the estimator's result, which must have a pose for every frame."""
        try:
            trajectory = read_poses(path, Reading("pose", convention=convention))
        except SampleError as error:
            raise self._failure(f"gave no usable poses: {error}") from None
        if len(trajectory.poses) != self.frame_count:
            raise self._failure(f"gave {len(trajectory.poses)} poses for {self.frame_count} frames")
        return trajectory

    def _failure(self, what: str) -> SampleError:
        file = self.context.log_file
        log = f". Its log in the run folder is {file.parent.name}/{file.name}" if file else ""
        return SampleError(f"{self.checkout.title} {what}{log}")


@contextlib.contextmanager
def start_job(
    checkout: Checkout, frames: Iterator[Frame], context: Context, time_limit: float
) -> Iterator[Job]:
    """Write the frames to a scratch folder, which is removed whatever happens."""
    import cv2

    if context.log_file:
        context.log_file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="worldatlas_") as name:
        scratch, count = Path(name).absolute(), 0
        (scratch / "frames").mkdir()
        for count, frame in enumerate(frames, 1):
            _, png = cv2.imencode(".png", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
            (scratch / "frames" / f"{count:06d}.png").write_bytes(png.tobytes())
        yield Job(checkout, context, scratch, count, time_limit)
