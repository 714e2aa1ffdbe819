"""Run folders and configuration files that a release stored keep working.

Each folder `release_N` was made by that release, so never edit it: `run/` is `examples/clips`,
scored with `settings.toml` and `--camera-path move_right`, and `leaderboard.json` is what
`worldatlas leaderboard` printed for it. Releases 1 to 3 are commits 8a38e23, 0f88065 and 832395d.
"""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

import worldatlas_core as wa

CLIPS = Path(__file__).parent.parent.resolve() / "examples" / "clips"


@pytest.fixture(params=sorted(Path(__file__).parent.glob("release_*")), ids=lambda path: path.name)
def release(request):
    return request.param


def test_the_run_folder_opens_whole(release, tmp_path):
    stored = map(json.loads, (release / "run/per_sample_scores.jsonl").read_text().splitlines())
    for old, row in zip(stored, wa.read_run(release / "run").rows, strict=True):
        assert (row.sample_id, row.video_sha256) == (old["sample_id"], old["video_sha256"])
        assert row.metrics.keys() == old["metrics"].keys()
        for name, result in old["metrics"].items():
            assert {key: getattr(row.metrics[name], key) for key in result} == result
    index = wa.report(release / "run", tmp_path / "report", config=release / "settings.toml")
    assert release.name in index.read_text()
    assert not any("The panel" in page.read_text() for page in index.parent.rglob("*.html"))


def test_its_leaderboard_has_the_same_cells(release):
    board = wa.leaderboard(release / "run", config=release / "settings.toml").to_dict()
    old = json.loads((release / "leaderboard.json").read_text())
    for before, now in zip(old["cells"], board["cells"], strict=True):
        for key in ("model", "metric", "rank", "backend", "variant", "status", "numeric_count"):
            assert now[key] == before[key]
        assert now["score"] == pytest.approx(before["score"])


def test_its_run_is_resumed_with_its_settings(release, tmp_path, caplog):
    out = shutil.copytree(release / "run", tmp_path / "run")
    info = json.loads((out / "run.json").read_text())
    info["job"]["inputs"] = [str(CLIPS)]
    (out / "run.json").write_text(json.dumps(info))
    config = release / "settings.toml"
    run = wa.score(CLIPS, out=out, config=config, camera_path="move_right", model=release.name)
    failures = {
        (row.sample_id, name, "path is in doubt" in result.error)
        for row in run.rows
        for name, result in row.metrics.items()
        if result.eligibility_status == "failed"
    }
    assert failures <= {("corrupted", "camera_error", True)}  # Its estimated path is 9 degrees off.
    old = wa.read_run(release / "run")
    for before, now in zip(old.rows, run.rows, strict=True):
        assert now.metrics.keys() >= before.metrics.keys()
    for metric, table in tomllib.loads(config.read_text()).items():
        if metric in old.info["settings"]:
            stored, used = old.info["settings"][metric], run.info["settings"][metric]
            for key in table.keys() & stored.keys():
                if key in used:
                    assert used[key] == stored[key]
                else:
                    assert f"`{metric}.{key}` has no effect" in caplog.text
