"""The two example packages get the whole product without a change to it."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from grey_clips import grey, write_manifest

from worldatlas_core import Sample, read_run, report, score
from worldatlas_core.testing import check_metric

EXAMPLES = Path(__file__).parent.parent / "examples"
FLICKER = (EXAMPLES / "flicker_plugin" / "worldatlas_flicker.py").read_text()
ONLY = ("--metrics", "temporal_flickering")


@pytest.fixture
def flicker(install_plugin):
    install_plugin("worldatlas_flicker", FLICKER)


def test_the_flicker_plugin_is_short_public_and_the_one_in_the_manual():
    assert len(FLICKER.splitlines()) < 50
    assert not re.search(r"(wa|worldatlas_core)\._", FLICKER)
    assert FLICKER in (EXAMPLES.parent / "docs" / "writing-a-plugin.md").read_text()


@pytest.mark.usefixtures("flicker")
def test_flicker_is_the_mean_absolute_difference():
    check_metric("temporal_flickering")
    settings = {"temporal_flickering.error_range": [0, 100]}
    run = score(grey(10, 50, 40), metrics="temporal_flickering", settings=settings)
    result = run.rows[0].metrics["temporal_flickering"]
    assert (result.raw, result.normalized) == (25, 0.75)


@pytest.mark.usefixtures("flicker")
def test_flicker_has_workers_cache_leaderboard_report_and_audit(worldatlas, tmp_path):
    clips = EXAMPLES / "clips"
    assert worldatlas("score", clips, *ONLY, "--workers", "2", "--out", "run").exit_code == 0
    assert "3 entries" in worldatlas("cache").stdout
    (cell,) = json.loads(worldatlas("leaderboard", "run", "--json").stdout)["cells"]
    mean = read_run("run").summary()["custom"]["temporal_flickering"]
    assert cell["score"] == pytest.approx(100 * mean, abs=0.01)
    assert worldatlas("report", "run", "--out", "report").exit_code == 0
    assert "temporal_flickering" in (tmp_path / "report" / "index.html").read_text()
    audited = worldatlas("audit", clips / "clean.mp4", *ONLY, "--set", "frames.count=8")
    assert audited.exit_code == 0
    assert "temporal_flickering" in audited.stdout


def test_the_plugin_that_the_guide_grows(install_plugin, tmp_path):
    guide = (EXAMPLES.parent / "docs" / "writing-a-plugin.md").read_text()
    install_plugin("worldatlas_grown", "".join(re.findall(r"```python\n(.*?)```", guide, re.S)))
    np.save(tmp_path / "weights.npy", [0.3, 0.6, 0.1])
    table = {"backend": "weighted", "checkpoint": tmp_path / "weights.npy"}
    settings = {"policies": "strict", "temporal_flickering": table}
    check_metric("temporal_flickering", settings, fields={"camera_path": "move_right"})
    sample = Sample("a", frames=grey(0, 10, 50, 40), fields={"gt_video": grey(9, 10, 20, 30)})
    excess = {"temporal_flickering.backend": "excess", "frames.start": 1, "policies": "mean"}
    (row,) = score(sample, metrics="temporal_flickering", settings=excess).rows
    assert row.metrics["temporal_flickering"].details["per_pair"] == [30, 20]
    job = {"metrics": "temporal_flickering", "settings": settings, "out": tmp_path / "run"}
    clean, _, frozen = (
        row.metrics[job["metrics"]] for row in score(EXAMPLES / "clips", **job).rows
    )
    assert (clean.normalized > 0.9, frozen.normalized, frozen.warnings) == (True, 0, ("too_still",))
    pages = report(job["out"], tmp_path / "report").parent.glob("videos/*.html")
    assert ["Pixels change by up to" in page.read_text() for page in pages] == [True] * 3


@pytest.mark.parametrize(
    ("fault", "broken_promise"),
    [
        (("np.abs(", "np.random.rand() + np.abs("), "two results"),
        (
            ("np.mean(evidence.per_pair)", "1 / evidence.per_pair[0]"),
            "frozen clip was not measured",
        ),
    ],
)
def test_the_contract_check_finds_faults(install_plugin, fault, broken_promise):
    install_plugin("worldatlas_flicker", FLICKER.replace(*fault))
    with pytest.raises(AssertionError, match=broken_promise):
        check_metric("temporal_flickering")


def test_an_outside_policy_and_aggregation_are_chosen_in_a_file(
    install_plugin, worldatlas, tmp_path
):
    folder = EXAMPLES / "extension_plugin"
    install_plugin("worldatlas_extension", (folder / "worldatlas_extension.py").read_text())
    depths = {"ahead": [0, 1, 2], "again": [0, 2, 4], "behind": [0, -1, -2], "turns": [0, 1, 0]}
    for name, z in depths.items():
        poses = np.tile(np.eye(4), (3, 1, 1))
        poses[:, 2, 3] = z
        np.save(tmp_path / f"{name}.npy", poses)
    records = [{"poses": f"{name}.npy", "camera_path": ["push_in"]} for name in depths]
    config = ("--config", folder / "settings.toml")
    job = ("--metrics", "camera_error", "--set", "camera_error.backend=file", "--out", "run")
    assert worldatlas("score", write_manifest(tmp_path, *records), *job, *config).exit_code == 0
    assert [row.metrics["camera_error"].raw for row in read_run("run").rows] == [1, 1, 0, 0.5]
    for options, expected in (((), 62.5), (config, 75)):
        (cell,) = json.loads(worldatlas("leaderboard", "run", "--json", *options).stdout)["cells"]
        assert (cell["policy"], cell["score"]) == ("on_course", pytest.approx(expected))
