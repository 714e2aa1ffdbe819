"""No finished result is lost or stale, whatever happens to the videos between or during jobs."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from grey_clips import raws, write_grey, write_manifest
from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import worldatlas_core as wa
from worldatlas_core._engine.stages.backend import Measurer
from worldatlas_core._io.runs.run_folder import RunFolder

UNCACHED = {"run.cache": False}
ALL = {"s0": 10, "s1": 20, "s2": 30, "s3": 40}


@pytest.fixture(params=["folder", "manifest"])
def job(request, tmp_path):
    (tmp_path / "videos").mkdir()
    manifest = write_manifest(tmp_path / "videos", *[{}] * 4)
    return {
        "inputs": manifest if request.param == "manifest" else manifest.parent,
        "out": tmp_path / "run",
    }


def delete(tmp_path, *names):
    for name in names:
        (tmp_path / "videos" / f"{name}.mp4").unlink()


def test_a_finished_row_outlives_its_video(score, job, tmp_path, caplog):
    before = score(**job)
    delete(tmp_path, "s0", "s1", "s3")
    run = score(**job)
    assert (run.rows, run.failed) == (before.rows, False)
    assert len(list(run.folder.glob("evidence/*"))) == 4
    assert "videos that are gone or no longer listed: s0, s1, s3" in caplog.text
    assert [raw for raw in raws(score(**job, overwrite=True)).values() if raw] == [30]


def test_a_gone_video_follows_a_new_scale_and_refuses_a_new_method(score, job, tmp_path):
    score(**job)
    delete(tmp_path, "s0")
    run = score(**job, settings={"brightness.error_range": "0,100"})
    assert run.rows[0].metrics["brightness"].normalized == 0.9
    for change in ({"brightness.offset": 1}, {"frames.crop": "0,0,8,8"}):
        with pytest.raises(wa.UsageError, match="s0 is gone"):
            score(**job, settings=change)
    assert raws(wa.read_run(job["out"])) == ALL


def test_deleted_and_replaced_videos_are_not_one_model(score, job, tmp_path):
    rows = score(**job).folder / "per_sample_scores.jsonl"
    before = rows.read_bytes()
    delete(tmp_path, "s0", "s1")
    write_grey(tmp_path / "videos" / "s2.mp4", 35)
    with pytest.raises(wa.UsageError, match=r"\(s0, s1\) .* \(s2\).* --out .* --overwrite"):
        score(**job)
    assert rows.read_bytes() == before
    assert [raw for raw in raws(score(**job, overwrite=True)).values() if raw] == [35, 40]


def test_a_renamed_video_counts_once(score, tmp_path):
    write_grey(tmp_path / "videos" / "old.mp4", 10)
    write_grey(tmp_path / "videos" / "redone.mp4", 20)
    score(tmp_path / "videos", out=tmp_path / "run")
    (tmp_path / "videos" / "old.mp4").rename(tmp_path / "videos" / "new.mp4")
    write_grey(tmp_path / "videos" / "redone.mp4", 25)
    assert raws(score(tmp_path / "videos", out=tmp_path / "run")) == {"new": 10, "redone": 25}


@pytest.mark.parametrize("metrics", ["brightness_spread", "brightness,brightness_spread"])
def test_another_metric_is_added_and_the_rest_kept(score, job, metrics):
    before = score(**job, camera_path="pan_left")
    run = score(**job, metrics=metrics)
    for old, new in zip(before.rows, wa.read_run(run.folder).rows, strict=True):
        assert new.metrics["brightness"] == old.metrics["brightness"]
        assert new.metrics["brightness_spread"].raw == 0
    assert list(run.info["settings"]) == ["brightness", "brightness_spread"]
    assert len(list(run.folder.glob("evidence/*"))) == 4


def test_a_video_replaced_before_it_is_decoded_stores_nothing(score, tmp_path, monkeypatch):
    clip, opened = write_grey(tmp_path / "a.mp4", 10), Measurer.open

    def replace_first(*arguments):
        write_grey(clip, 99)
        return opened(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Measurer, "open", replace_first)
        assert "changed while it was being scored" in score(clip).rows[0].error
    assert raws(score(write_grey(clip, 10))) == {"a": 10}


def test_rows_cut_from_a_complete_run_are_missed_and_restored(score, job):
    rows = score(**job).folder / "per_sample_scores.jsonl"
    rows.write_text("".join(rows.read_text().splitlines(keepends=True)[:2]))
    board = wa.leaderboard(job["out"])
    assert (board.cells[0].numeric_count, board.cells[0].expected_count) == (2, 4)
    assert "2 of the 4 rows" in board.warnings[0]
    assert raws(score(**job)) == ALL


@pytest.mark.parametrize("size", [0, 130])
def test_damaged_evidence_files_are_made_again(score, job, size):
    file = next(score(**job).folder.glob("evidence/*"))
    whole = file.read_bytes()
    os.truncate(file, size)
    score(**job)
    assert file.read_bytes() == whole


def test_a_manifest_s_own_columns_are_kept(score, tmp_path):
    own = {"CFG scale": 7.5, "seed": 3, "scene": "city", "matrix": [[1, 0], [0, 1]]}
    run = score(write_manifest(tmp_path, own), out=tmp_path / "run")
    assert wa.read_run(run.folder).rows[0].fields == {"cfg_scale": 7.5, "seed": 3}


NAMES = st.sampled_from("abc")
METRICS = ("brightness", "brightness_spread")


class Researcher(RuleBasedStateMachine):
    """Keeps its own account of what each finished result must be."""

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.levels = {}
        self.finished = {}
        """The level that each (video, metric) was measured at."""
        self.write("keeper", 1)

    def teardown(self):
        shutil.rmtree(self.root)

    @rule(name=NAMES, level=st.integers(1, 3))
    def write(self, name, level):
        self.levels[name] = level + 10 * (ord(name[0]) - ord("a"))
        write_grey(self.root / "videos" / f"{name}.mp4", self.levels[name])

    @rule(name=NAMES)
    def delete(self, name):
        self.levels.pop(name, None)
        (self.root / "videos" / f"{name}.mp4").unlink(missing_ok=True)

    @rule(metrics=st.sets(st.sampled_from(METRICS), min_size=1), stop_after=st.integers(0, 4))
    def score(self, metrics, stop_after):
        add, added = RunFolder.add, []
        now = [self.levels.get(name) for name, _ in self.finished]
        changed = any(a not in (None, b) for a, b in zip(now, self.finished.values(), strict=True))
        mixes = changed and None in now

        def add_or_stop(folder, row, arrays):
            if len(added) == stop_after:
                raise KeyboardInterrupt
            added.append(row.sample_id)
            return add(folder, row, arrays)

        with (
            mock.patch.object(RunFolder, "add", add_or_stop),
            pytest.raises(wa.UsageError) if mixes else contextlib.suppress(KeyboardInterrupt),
        ):
            wa.score(self.root / "videos", metrics=sorted(metrics), out=self.root / "run")
            added = list(self.levels)
        for name in added:
            level = self.levels[name]
            self.finished = {k: v for k, v in self.finished.items() if k[0] != name or v == level}
            self.finished |= {(name, metric): level for metric in metrics}

    @invariant()
    def the_folder_holds_exactly_what_was_finished(self):
        rows = wa.read_run(self.root / "run").rows if self.finished else ()
        found = {
            (row.sample_id, name): result.raw
            for row in rows
            for name, result in row.metrics.items()
            if result.measured
        }
        assert found == {k: v if k[1] == "brightness" else 0 for k, v in self.finished.items()}


def test_any_order_of_events_loses_nothing(backend_log):
    quick = settings(
        max_examples=15, stateful_step_count=15, deadline=None, derandomize=True, database=None
    )
    run_state_machine_as_test(Researcher, settings=quick)
