"""Checkpoints scored in one command, numbers for a logger, and ranks joined in one call."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from grey_clips import grey, raws, write_grey
from process_group import as_first_rank

import worldatlas_core as wa
from worldatlas_core.testing import render_clip

ONLY = ("--metrics", "brightness", "--set", "run.cache=false")


def test_each_folder_is_a_model(worldatlas, backend_log, tmp_path):
    root = tmp_path / "checkpoints"
    for step in (20, 100):
        write_grey(root / f"step_{step}" / "a.mp4", step)
    (root / "step_150").mkdir()
    (root / "latest").symlink_to("step_100")
    (root / "metrics.csv").write_text("step,loss\n20,0.5")

    def sweep(*options):
        return worldatlas("score", "--each", *root.iterdir(), "--out", "sweep", *ONLY, *options)

    done = sweep("--workers", "1")
    assert (done.exit_code, "step_150" in done.stderr) == (0, True)
    lines = [line.split() for line in done.stdout.splitlines() if line.startswith("step_")]
    assert lines == [["step_20", "90.0", "1"], ["step_100", "50.0", "1"]]
    assert (len(backend_log("load")), len(backend_log("measure"))) == (1, 2)
    write_grey(root / "step_150" / "a.mp4", 150)
    (root / "step_150" / "b.mp4").touch()
    again = sweep()
    assert (again.exit_code, "Failed: step_150/b: the file is empty" in again.stdout) == (1, True)
    assert len(backend_log("measure")) == 3
    found = {run.model: raws(run)["a"] for run in map(wa.read_run, tmp_path.glob("sweep/*"))}
    assert found == {"step_20": 20, "step_100": 100, "step_150": 150}
    assert sweep("--model", "mine").exit_code == 2


def test_one_manifest_serves_every_checkpoint(backend_log, tmp_path):
    for step in (1, 2):
        write_grey(tmp_path / f"step_{step}" / "videos" / "a.mp4", step)
    (tmp_path / "cases.csv").write_text("sample_id,camera_path\na,push_in")
    runs = wa.score_each([tmp_path / "cases.csv", *tmp_path.glob("*/videos")], metrics="brightness")
    assert [(run.model, raws(run)) for run in runs] == [("step_1", {"a": 1}), ("step_2", {"a": 2})]
    assert runs[1].rows[0].metrics["brightness"].details["request"] == ["push_in"]


def test_tensorboard_takes_the_scalars(score, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.summary import Writer
    from tensorboard.util.tensor_util import make_ndarray

    samples = [
        wa.Sample("a", frames=grey(40, 60)),
        wa.Sample("b", frames=grey(0, 0), fields={"act": "exhaust"}),
        wa.Sample("c", frames=grey(20, 20), suite="mine"),
    ]
    scalars = score(samples, metrics="brightness,brightness_spread").scalars()
    assert scalars == {
        "videos": 3,
        "failed": 1,
        "brightness": 0.75,
        "brightness_spread": 20,
        "brightness.failed": 1,
        "brightness_spread.failed": 1,
        "mine/brightness": 0.9,
        "mine/brightness_spread": 0,
        "mine/brightness.failed": 0,
        "mine/brightness_spread.failed": 0,
    }
    assert {type(value) for value in scalars.values()} == {int, float}
    writer = Writer(str(tmp_path))
    for name, value in scalars.items():
        writer.add_scalar(name, value, step=7)
    writer.close()
    events = EventAccumulator(str(tmp_path)).Reload()
    read = {n: make_ndarray(events.Tensors(n)[0].tensor_proto) for n in events.Tags()["tensors"]}
    assert read == pytest.approx(scalars)


def test_motion_is_by_the_second():
    wide = render_clip(frames=2, width=160, height=96)[0]
    clip = np.stack([wide[:, 2 * n : 2 * n + 128] for n in range(9)])
    every, halved = (
        wa.score(clip, metrics="drift", settings={"frames.stride": n}).scalars() for n in (1, 2)
    )
    assert every["motion"] == pytest.approx(halved["motion"], rel=0.15)
    assert every["motion"] == pytest.approx(16 * 2 / np.hypot(128, 96), rel=0.25)


RANK = """
import json, os, sys
import numpy as np, torch.distributed as dist
from torch.utils.data import DistributedSampler
import worldatlas_core as wa

dist.init_process_group("gloo", f"file://{sys.argv[1]}/store", world_size=2, rank=int(sys.argv[2]))
rank = dist.get_rank()
own = DistributedSampler(range(3), shuffle=False)
clips = {f"case_{n}": np.full((2, 8, 8, 3), 10 * n + rank, np.uint8) for n in own}
part = wa.score(clips, metrics="brightness")
whole = wa.gather(part, out=f"{sys.argv[1]}/run")
print(json.dumps([whole.scalars(), len(wa.gather(part if rank else None).rows)]), flush=True)
os._exit(0)  # Under torch 2.4, destroying a gloo group just after any collective can deadlock.
"""


def test_two_ranks_are_joined(backend_log, tmp_path):
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    options = {"stdout": subprocess.PIPE, "env": loopback}
    ranks = [subprocess.Popen([sys.executable, "-c", RANK, tmp_path, n], **options) for n in "01"]
    try:
        said = [json.loads(one.communicate(timeout=120)[0].splitlines()[-1]) for one in ranks]
    finally:
        for one in ranks:
            one.kill()
    run = wa.read_run(tmp_path / "run")
    assert (run.model, raws(run)) == ("run", {"case_0": 0, "case_1": 11, "case_2": 20})
    assert said == [[run.scalars(), 2]] * 2


@pytest.mark.parametrize(
    ("clips", "settings", "message"),
    [
        (lambda level: [grey(level, level)], {}, "the same id: clip_0"),
        (lambda level: dict.fromkeys("ab", grey(level, level)), {}, "the same id: a, b"),
        (lambda level: {level: grey(1, 2)}, {"brightness.offset": 1}, "settings or weights"),
    ],
)
def test_ranks_that_cannot_be_joined(score, monkeypatch, clips, settings, message):
    own, other = score(clips(1)), score(clips(2), settings=settings)
    assert wa.gather(own).rows == own.rows
    as_first_rank(monkeypatch, own, other)
    with pytest.raises(wa.UsageError, match=message):
        wa.gather(own)


@pytest.mark.parametrize(
    ("ids", "prompts", "joined"),
    [
        (["0123", "4012"], None, 5),  # Five clips in batches of four, as Accelerate pads them.
        (["01", "23", "01", "23"], None, 4),
        (["012", "120"], lambda name, rank: name, 3),
        (["012", "01"], None, None),
        (["0123", "4012"], lambda name, rank: f"{name}{rank}", None),
    ],
)
def test_padding_is_told_from_ids_that_clash(score, monkeypatch, ids, prompts, joined):
    def sample(name, rank):
        fields = {"prompt": prompts(name, rank)} if prompts else {}
        return wa.Sample(name, frames=grey(rank, rank), fields=fields)

    parts = [score([sample(name, rank) for name in own]) for rank, own in enumerate(ids)]
    as_first_rank(monkeypatch, *parts)
    if joined:
        assert len(wa.gather(parts[0]).rows) == joined
    else:
        with pytest.raises(wa.UsageError, match="the same id"):
            wa.gather(parts[0])
