"""Programs, plugins, run folders and configuration files of release 1 keep working."""

import json
import shutil
from pathlib import Path

import pytest
from public_surface import surface

import worldatlas_core as wa
from worldatlas_core.testing import check_metric

RELEASE = Path(__file__).parent / "release_1"
CLIPS = Path(__file__).parent.parent / "examples" / "clips"
PROMISED = json.loads((RELEASE / "surface.json").read_text())
JOB = {"config": RELEASE / "settings.toml", "camera_path": "move_right", "model": "release_1"}


@pytest.fixture(scope="module")
def today():
    return surface()


def accepts_the_same_calls(old, new):
    """Old parameters keep their place, kind and default, and new ones are optional."""
    by_name = {name: (kind, default) for name, kind, default in new}
    kept = all(
        name in by_name and by_name[name][0] == kind and default in (None, by_name[name][1])
        for name, kind, default in old
    )
    old_order, new_order = ([one[0] for one in each if "POS" in one[1]] for each in (old, new))
    added = by_name.keys() - {one[0] for one in old}
    optional = all(by_name[name][1] is not None for name in added)
    return kept and optional and new_order[: len(old_order)] == old_order


def test_names_and_signatures(today):
    broken = [
        name
        for name, old in PROMISED["names"].items()
        if name not in today["names"]
        or (old is not None and not accepts_the_same_calls(old, today["names"][name]))
    ]
    assert broken == []


@pytest.mark.parametrize("part", ["abstract", "flags", "settings", "metrics"])
def test_what_must_not_change(today, part):
    assert {key: today[part].get(key, "gone") for key in PROMISED[part]} == PROMISED[part]


def test_the_hook_version():
    assert wa.HOOK_VERSION == 1


def install(install_plugin, name):
    install_plugin(name, (RELEASE / "plugins" / f"{name}.py").read_text())


def test_the_plugin_that_adds_a_metric(install_plugin):
    install(install_plugin, "worldatlas_flicker")
    check_metric("temporal_flickering")
    (row,) = wa.score(CLIPS / "frozen.mp4", metrics="temporal_flickering").rows
    assert row.metrics["temporal_flickering"].normalized == pytest.approx(1, abs=1e-3)


def test_the_plugin_that_extends_a_metric(install_plugin):
    install(install_plugin, "worldatlas_extension")
    config = RELEASE / "plugins" / "extension.toml"
    clips = [CLIPS / "clean.mp4", CLIPS / "frozen.mp4"]
    run = wa.score(clips, metrics="camera_error", camera_path="move_right", config=config)
    assert [row.metrics["camera_error"].raw for row in run.rows] == [1, 0]
    (cell,) = wa.leaderboard(run, config=config).cells
    assert (cell.aggregation, cell.score) == ("trimmed_mean", 50)


def test_the_run_folder_opens_whole(tmp_path):
    stored = map(json.loads, (RELEASE / "run/per_sample_scores.jsonl").read_text().splitlines())
    for old, row in zip(stored, wa.read_run(RELEASE / "run").rows, strict=True):
        assert (row.sample_id, row.video_sha256) == (old["sample_id"], old["video_sha256"])
        assert row.metrics.keys() == old["metrics"].keys()
        for name, result in old["metrics"].items():
            assert {key: getattr(row.metrics[name], key) for key in result} == result
    page = wa.report(RELEASE / "run", tmp_path / "report", config=JOB["config"])
    assert "release_1" in page.read_text()


def test_its_leaderboard_has_the_same_cells():
    board = wa.leaderboard(RELEASE / "run", config=JOB["config"]).to_dict()
    old = json.loads((RELEASE / "leaderboard.json").read_text())
    for before, now in zip(old["cells"], board["cells"], strict=True):
        for key in ("model", "metric", "rank", "backend", "variant", "status", "numeric_count"):
            assert now[key] == before[key]
        assert now["score"] == pytest.approx(before["score"])


def test_its_run_is_resumed_and_its_settings_give_the_same_numbers(tmp_path):
    out = shutil.copytree(RELEASE / "run", tmp_path / "run")
    info = json.loads((out / "run.json").read_text())
    info["job"]["inputs"] = [str(CLIPS.resolve())]
    (out / "run.json").write_text(json.dumps(info))
    run = wa.score(CLIPS.resolve(), out=out, **JOB)
    for old, new in zip(wa.read_run(RELEASE / "run").rows, run.rows, strict=True):
        assert new.metrics.keys() == old.metrics.keys(), "the default set of metrics has grown"
        for name in ("optical_flow_aepe", "motion_magnitude", "trajan"):
            # OpenCV's flow differs in its last digits from one processor to another.
            assert new.metrics[name].raw == pytest.approx(old.metrics[name].raw, abs=5e-3)
            assert new.metrics[name].variant == old.metrics[name].variant
