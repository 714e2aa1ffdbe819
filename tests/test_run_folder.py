"""What a run folder holds, and how a job resumes, refuses and merges them."""

import errno
import json
import os
import shutil
from pathlib import Path

import filelock
import numpy as np
import pytest
from grey_clips import grey, raws, write_grey, write_manifest

from worldatlas_core import UsageError, merge, read_run
from worldatlas_core._contract.errors import WorldAtlasError
from worldatlas_core._engine.workers.executors import InProcess

UNCACHED = {"run.cache": False}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_the_files_of_a_run(score, tmp_path):
    manifest = write_manifest(tmp_path, {"scene": "city", "suite": "image_static"}, {})
    run = score(manifest, out=tmp_path / "alpha")
    first, second = map(
        json.loads, (run.folder / "per_sample_scores.jsonl").read_text().splitlines()
    )
    assert (first["sample_id"], first["scene"], second["suite"]) == ("s0", "city", "custom")
    result = first["metrics"]["brightness"]
    assert (result["raw"], result["normalized"], result["backend"]) == (10, 0.95, "plain")
    assert (result["eligibility_status"], result["details"]["warnings"]) == ("diagnostic", [])
    assert np.load(run.folder / result["details"]["levels_file"]).tolist() == [10, 10, 10]
    summary = json.loads((run.folder / "per_metric_summary.json").read_text())
    assert summary == {"image_static": {"brightness": 0.95}, "custom": {"brightness": 0.9}}
    info = json.loads((run.folder / "run.json").read_text())
    assert (info["format_version"], info["model"], info["complete"]) == (1, "alpha", True)
    assert info["settings"]["brightness"]["error_range"] == [0, 200]
    assert info["versions"]["brightness_plugin"] == "1.0"
    assert read_run(run.folder) == run


def test_an_id_never_becomes_a_path(score, tmp_path):
    names = ["../../up", "/tmp/root", "C:\\x", "..", "a" * 500, "A", "a", "\udcff"]
    clips = {name: grey(index, index) for index, name in enumerate(names)}
    run = score(clips, out=tmp_path / "deep" / "run")
    assert {path.parent for path in tmp_path.rglob("*.npy")} == {run.folder / "evidence"}
    for index, row in enumerate(read_run(run.folder).rows):
        assert np.load(run.folder / row.metrics["brightness"].details["levels_file"])[0] == index


def test_resuming_scores_only_what_changed_or_failed(score, backend_log, tmp_path, monkeypatch):
    manifest, out = write_manifest(tmp_path, {}, {}, {}, {"act": "flaky"}), tmp_path / "run"

    def again(**settings):
        before = len(backend_log("measure"))
        run = score(manifest, out=out, settings=UNCACHED | settings)
        return list(raws(run).values()), len(backend_log("measure")) - before

    assert again() == ([10, 20, 30, None], 4)
    monkeypatch.setenv("BRIGHTNESS_MENDED", "1")
    assert again() == ([10, 20, 30, 40], 1)
    assert again(**{"brightness.batch": 2}) == ([10, 20, 30, 40], 0)
    write_grey(tmp_path / "s0.mp4", 15)
    assert again() == ([15, 20, 30, 40], 1)
    manifest.write_text(
        manifest.read_text().replace('"s1.mp4"', '"s1.mp4", "camera_path": "fixed"')
    )
    assert again() == ([15, 20, 30, 40], 1)
    next(out.glob("evidence/s2.*")).unlink()
    assert again() == ([15, 20, 30, 40], 1)
    assert again(**{"brightness.offset": 1}) == ([16, 21, 31, 41], 4)
    assert len(list(out.glob("evidence/*"))) == 4


def test_a_full_disk_costs_no_finished_work(score, backend_log, tmp_path, monkeypatch):
    manifest, out = write_manifest(tmp_path, {}, {}, {}, {}), tmp_path / "run"

    def fill_up(descriptor):
        if len(backend_log("measure")) == 3:
            os.ftruncate(descriptor, os.fstat(descriptor).st_size - 40)
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        with pytest.raises(WorldAtlasError, match="No space left"):
            score(manifest, out=out, settings=UNCACHED)
    assert raws(read_run(out)) == {"s0": 10, "s1": 20}
    score(manifest, out=out, settings=UNCACHED)
    assert len(backend_log("measure")) == 5
    score(manifest, out=tmp_path / "unbroken" / "run", settings=UNCACHED)
    assert contents(out) == contents(tmp_path / "unbroken" / "run")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": "beta"}, "its model is run"),
        ({"inputs": "s0.mp4"}, "results for .*manifest.jsonl"),
        ({"limit": 1}, "more samples"),
        ({"shard": "0/2", "model": "run"}, "not a shard"),
        ({"metrics": "brightness_spread", "settings": {"frames.start": 1}}, "on other frames"),
    ],
)
def test_another_job_s_folder_is_kept_unless_told(score, tmp_path, monkeypatch, change, message):
    monkeypatch.chdir(tmp_path)
    job = {"inputs": write_manifest(tmp_path, {}, {}), "out": tmp_path / "run"}
    before = contents(score(**job).folder)
    with pytest.raises(UsageError, match=f"different job: .*{message}.*--overwrite"):
        score(**job | change)
    assert contents(tmp_path / "run") == before
    assert contents(score(**job | change, overwrite=True).folder) != before


def test_finished_results_outlive_a_backend_that_cannot_run(score, tmp_path):
    (tmp_path / "lamp.bin").touch()
    job = {"out": tmp_path / "run", "profile": "official"}
    run = score(grey(1, 2), settings={"brightness.checkpoint": tmp_path / "lamp.bin"}, **job)
    before = contents(run.folder)
    with pytest.raises(UsageError, match="replaced by failures"):
        score(grey(1, 2), **job)
    assert contents(run.folder) == before


def test_an_executor_that_cannot_start_changes_nothing(score, tmp_path, monkeypatch):
    def refuse(self, job):
        raise UsageError("no cluster")

    before = contents(score(grey(1, 2), out=tmp_path).folder)
    monkeypatch.setattr(InProcess, "run", refuse)
    with pytest.raises(UsageError, match="no cluster"):
        score(grey(1, 2), out=tmp_path, overwrite=True)
    assert contents(tmp_path) == before


def test_folders_of_other_tools_and_running_jobs_are_refused(score, tmp_path):
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(UsageError, match="Another job"):
        score(grey(1, 2), out=tmp_path)
    (tmp_path / "per_sample_scores.jsonl").write_text("theirs")
    with pytest.raises(UsageError, match="another tool"):
        score(grey(1, 2), out=tmp_path)
    (tmp_path / "run.json").write_text('{"format_version": 2}')
    with pytest.raises(UsageError, match="format_version 2"):
        score(grey(1, 2), out=tmp_path)
    assert (tmp_path / "per_sample_scores.jsonl").read_text() == "theirs"


@pytest.fixture
def shard(score, tmp_path):
    manifest = write_manifest(tmp_path, *[{}] * 5)

    def run(part, name=None, **options):
        out = tmp_path / (name or part.replace("/", "of"))
        return score(manifest, out=out, shard=part, **options).folder

    return run


@pytest.mark.parametrize("parts", [("2/3", "0/3", "1/3"), ("1/3", "2/3", "3/3")])
def test_shards_merge_into_the_unsharded_run(score, shard, tmp_path, parts):
    merged = merge([shard(part) for part in parts], tmp_path / "merged")
    whole = score(tmp_path / "manifest.jsonl", out=tmp_path / "whole")
    ours, theirs = contents(merged.folder), contents(whole.folder)
    del ours[Path("run.json")], theirs[Path("run.json")]
    assert ours == theirs
    assert merged.model == "manifest"


def test_gaps_and_overlaps_are_reported(worldatlas, shard, tmp_path):
    copy = shutil.copytree(shard("0/3"), tmp_path / "copy")
    merged = worldatlas("merge", shard("0/3"), copy, shard("1/3"), "--out", "merged")
    assert merged.exit_code == 1
    assert "Gap: 1 of the samples are in no shard: s2" in merged.stderr
    assert "Overlap: 2 of the samples are in several shards: s0, s3" in merged.stderr
    assert [row.failed for row in read_run("merged").rows] == [False, False, True, False, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "other"}, "model"),
        ({"limit": 3}, "samples"),
        ({"settings": {"brightness.offset": 1}}, "settings or weights for brightness"),
        ({"settings": {"brightness.error_range": "0,9"}}, "settings or weights for brightness"),
    ],
)
def test_shards_of_different_jobs_do_not_merge(shard, tmp_path, options, message):
    with pytest.raises(UsageError, match=f"differ in their {message}"):
        merge([shard("0/2"), shard("1/2", **options)], tmp_path / "merged")
