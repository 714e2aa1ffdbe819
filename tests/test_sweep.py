"""Which folders `score --each` takes for models, and what it calls them."""

import numpy as np
import pytest
from grey_clips import write_grey
from PIL import Image

import worldatlas_core as wa
from worldatlas_core._tools.model_names import name_models


@pytest.fixture
def sweep(backend_log, tmp_path):
    def sweep(pattern):
        runs = wa.score_each(tmp_path.glob(pattern), out=tmp_path / "runs", metrics="brightness")
        assert {run.model for run in runs} == {run.name for run in tmp_path.glob("runs/*")}
        return [run.model for run in runs]

    return sweep


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("checkpoints/step_100/videos", "step_100"),
        ("checkpoints/epoch=1-step=500.ckpt/i2v/cfg_7", "epoch=1-step=500.ckpt"),
        ("checkpoints/500/eval/generated_videos", "500"),
        ("models/wan2.1/samples", "wan2.1"),
        ("models/base", "base"),
    ],
)
def test_a_lone_model_is_named_as_it_will_be_among_others(tmp_path, path, name):
    (tmp_path / path).mkdir(parents=True)
    assert name_models([tmp_path / path], None) == {name: tmp_path / path}


def test_no_checkpoint_appears_twice_as_others_arrive(sweep, backend_log, tmp_path):
    write_grey(tmp_path / "a/step_1/videos/a.mp4", 10)
    (tmp_path / "a/latest").symlink_to("step_1")
    assert sweep("*/*/videos") == ["step_1"]
    write_grey(tmp_path / "a/step_2/videos/a.mp4", 20)
    assert sweep("*/*/videos") == ["step_1", "step_2"]
    write_grey(tmp_path / "b/step_1/videos/a.mp4", 30)
    assert sweep("*/*/videos") == ["b_step_1", "step_1", "step_2"]
    assert len(backend_log("measure")) == 3


def test_loose_pictures_are_no_model_and_numbered_frames_are(sweep, tmp_path, caplog):
    pictures = ["logs/loss_1", "plots/loss", "plots/lr", "step_1/a/0", "step_1/a/1"]
    for path in (tmp_path / "all" / f"{name}.png" for name in pictures):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.zeros((16, 24, 3), np.uint8)).save(path)
    assert sweep("all/*") == ["step_1"]
    assert all(name in caplog.text for name in ("logs", "plots"))
