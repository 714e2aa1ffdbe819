"""All three metrics together, as a new user meets them."""

from pathlib import Path

import pytest

from worldatlas_core import read_run, score

CLIPS = Path(__file__).parent.parent / "examples" / "clips"


def test_the_demo_tells_its_clips_apart_with_any_number_of_workers(tmp_path):
    job = {"camera_path": "move_right", "settings": {"run.cache": False}}
    run = score(CLIPS, out=tmp_path / "threads", **job)
    clean, corrupted, frozen = (row.metrics for row in run.rows)
    for metric in ("optical_flow_aepe", "trajan"):
        assert clean[metric].normalized > corrupted[metric].normalized + 0.3
        assert "static" in frozen[metric].warnings
    assert clean["camera_error"].normalized > 0.9
    assert frozen["camera_error"].normalized == pytest.approx(0.5)
    assert score(CLIPS, out=tmp_path / "processes", workers=2, **job).rows == run.rows


def test_the_footage(worldatlas, footage):
    assert worldatlas("score", footage / "index.jsonl", "--out", "run").exit_code == 0
    rows = {row.sample_id: row for row in read_run("run").rows}
    errors = {name: row.metrics["optical_flow_aepe"].raw for name, row in rows.items()}
    assert len(errors) == 19
    assert all(row.metrics["trajan"].measured for row in rows.values())
    assert 0 < errors["worldscore_room_steady"] < errors["worldscore_room_unsteady"] / 3
    assert "frame_count_overstated" in rows["tree_sparse_frames"].metrics["trajan"].warnings
