"""From a sample to its results: statuses, evidence and its cache."""

import functools
import hashlib
import platform
import subprocess
import sys
import time
import weakref

import cv2
import numpy as np
import pytest
from grey_clips import grey, raws, write_grey, write_manifest

from worldatlas_core import Sample, UsageError, report
from worldatlas_core._engine.stages.fanout import fan_out
from worldatlas_core._engine.workers.machine import sharing_cores

CLIP = grey(40, 60)


def result(run, metric="brightness"):
    return run.rows[0].metrics[metric]


@pytest.fixture
def lamp(tmp_path):
    (tmp_path / "lamp.bin").write_bytes(b"lamp")
    return tmp_path / "lamp.bin"


def test_frames_in_memory_score_as_their_file_does(score, tmp_path):
    from_file = result(score(write_grey(tmp_path / "a.mp4", 50, frames=2)))
    assert (from_file.raw, from_file.normalized) == (50, 0.75)
    assert result(score(grey(50, 50))) == from_file
    assert result(score(list(grey(50, 50)))) == from_file
    assert raws(score({"a": grey(1, 3), "b": CLIP})) == {"a": 2, "b": 50}
    assert raws(score([grey(1, 3), CLIP])) == {"clip_0": 2, "clip_1": 50}


@pytest.mark.parametrize("frames", [CLIP / 255, CLIP.transpose(0, 3, 1, 2), CLIP[..., 0]])
def test_an_array_of_another_kind_is_refused(score, frames):
    with pytest.raises(UsageError, match="time x height x width x RGB with dtype uint8"):
        score(frames)


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({}, "official"),
        ({"brightness.batch": 8}, "official"),
        ({"brightness.known_hash": "", "brightness.published_weights": True}, "official"),
        ({"brightness.known_hash": ""}, "diagnostic"),
        ({"brightness.backend": "plain"}, "diagnostic"),
        ({"brightness.policy": "peak"}, "diagnostic"),
        ({"brightness.offset": 1}, "diagnostic"),
        ({"brightness.error_range": [0, 99]}, "diagnostic"),
        ({"frames.count": 2}, "diagnostic"),
        ({"frames.crop": "0,0,8,8"}, "diagnostic"),
        ({"frames.gt_start": 1}, "official"),
    ],
)
def test_only_the_protocol_on_published_weights_is_official(score, lamp, settings, status):
    published = {"checkpoint": lamp, "known_hash": hashlib.sha256(b"lamp").hexdigest()}
    run = score(CLIP, profile="official", settings={"brightness": published, **settings})
    assert result(run).eligibility_status == status


def test_a_crop_picks_one_panel(score):
    beside = np.concatenate([CLIP, grey(7, 9)], axis=2)
    assert result(score(beside)).raw == 29
    (row,) = score(beside, settings={"frames.crop": "24,2,24,10"}).rows
    assert (row.metrics["brightness"].raw, row.video.width, row.video.height) == (8, 24, 10)
    outside = score(beside, settings={"frames.crop": [24, 0, 48, 16]})
    assert "reaches to 72x16, outside the video's 48x16" in outside.rows[0].error
    for crop in ("1,2,3", "-1,0,8,8", "0,0,0,8"):
        with pytest.raises(UsageError, match=r"frames\.crop"):
            score(beside, settings={"frames.crop": crop})


def test_keys_of_frames_that_a_job_does_not_use_leave_no_trace(score):
    plain, unused = (
        score(CLIP, settings={"frames.count": 2, "frames.gt_start": n}) for n in ("", 1)
    )
    assert plain.rows == unused.rows
    assert plain.info["frames"] == {"start": 0, "stride": 1, "count": 2}
    assert result(plain).variant == 'plain 1, frames={"start": 0, "stride": 1, "count": 2}'


def test_an_official_backend_names_its_version_apart_from_the_variant(score, lamp):
    official = result(score(CLIP, profile="official", settings={"brightness.checkpoint": lamp}))
    embedded = result(score(CLIP))
    assert official.details["backend_version"] == "1"
    assert "backend_version" not in embedded.details
    assert "plain 1" in embedded.variant


def test_missing_weights_are_told_once_and_give_null(score, caplog):
    run = score([CLIP, CLIP], profile="official")
    for row in run.rows:
        failed = row.metrics["brightness"]
        assert (failed.eligibility_status, failed.raw, failed.normalized) == ("failed", None, None)
        assert failed.error == "lamp.bin is missing. Set brightness.checkpoint."
    assert caplog.text.count("lamp.bin is missing") == 1
    assert run.summary() == {}


def test_weights_that_do_not_load_are_tried_once(score, backend_log, lamp, caplog):
    lamp.write_bytes(b"wrong")
    run = score([CLIP, CLIP], profile="official", settings={"brightness.checkpoint": lamp})
    assert all("`bulb`" in row.metrics["brightness"].error for row in run.rows)
    assert len(backend_log("load")) == caplog.text.count("`bulb`") == 1


@pytest.mark.parametrize(
    ("act", "cause"),
    [("nan", "not a finite number"), ("exhaust", "MemoryError"), ("scribble", "read-only")],
)
def test_a_failing_backend_costs_one_result(score, tmp_path, act, cause):
    run = score(write_manifest(tmp_path, {"act": act}, {}))
    assert raws(run) == {"s0": None, "s1": 20}
    assert cause in result(run).error
    assert run.failed


def test_a_known_suite_limits_the_metrics(score, backend_log, tmp_path):
    suites = ["image_dynamic", "image_static", "my_own"]
    run = score(write_manifest(tmp_path, *({"suite": suite} for suite in suites)))
    assert result(run).eligibility_status == "not_applicable"
    assert run.summary() == {"image_static": {"brightness": 0.9}, "my_own": {"brightness": 0.85}}
    assert len(backend_log("measure")) == 2
    assert not run.failed


def test_metrics_share_evidence_and_its_settings(score, backend_log):
    settings = {"brightness.offset": 5, "run.cache": False}
    run = score(CLIP, metrics=["brightness_spread", "luma"], settings=settings)
    assert result(run).raw == 55
    spread = result(run, "brightness_spread")
    assert (spread.raw, spread.normalized) == (20, None)
    assert len(backend_log("measure")) == 1


def test_the_cache_key(score, backend_log, lamp, tmp_path):
    extra = tmp_path / "extra.txt"
    extra.write_text("one")

    def runs_backend(frames=CLIP, name="a", **settings):
        before = len(backend_log("measure"))
        sample = Sample(name, frames=frames, fields={"extra": extra})
        table = {"checkpoint": lamp, **settings}
        assert result(score(sample, profile="official", settings={"brightness": table})).measured
        return len(backend_log("measure")) > before

    assert runs_backend()
    assert not runs_backend()
    assert not runs_backend(name="b", policy="peak", error_range="0,9", batch=4)
    assert runs_backend(offset=1)
    assert runs_backend(grey(40, 61))
    extra.write_text("two")
    assert runs_backend()
    lamp.write_bytes(b"another lamp")
    assert runs_backend()


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-30],
        lambda content: content.replace(np.float64(40).tobytes(), np.float64(41).tobytes()),
    ],
)
def test_a_damaged_entry_is_recomputed(score, backend_log, private_cache, damage):
    first = score(CLIP)
    (entry,) = private_cache.rglob("*.npz")
    entry.write_bytes(damage(entry.read_bytes()))
    assert score(CLIP).rows == score(CLIP).rows == first.rows
    assert len(backend_log("measure")) == 2


def test_a_full_cache_drops_the_least_recently_used(score, backend_log, private_cache, tmp_path):
    write_manifest(tmp_path, {}, {}, {})
    first, second, third = (tmp_path / f"s{index}.mp4" for index in range(3))
    score(first)
    size = next(private_cache.rglob("*.npz")).stat().st_size
    for video in (second, first, third, first):
        time.sleep(0.02)  # The file system's clock is coarse.
        score(video, settings={"run.cache_gb": 2.5 * size / 1e9})
    assert (len(list(private_cache.rglob("*.npz"))), len(backend_log("measure"))) == (2, 3)


def test_a_run_is_whole_when_nothing_fits_in_the_cache(score, private_cache, tmp_path):
    run = score(write_manifest(tmp_path, {}), out=tmp_path / "run", settings={"run.cache_gb": 1e-9})
    assert (raws(run), list(private_cache.rglob("*.npz"))) == ({"s0": 10}, [])
    assert report(run, out=tmp_path / "report").is_file()


def test_a_cache_that_cannot_be_written_costs_no_result(score, private_cache, caplog):
    (private_cache / "evidence").write_text("in the way")
    assert result(score(CLIP)).raw == 50
    assert "Cannot write to the cache" in caplog.text


@pytest.mark.parametrize(
    ("callers", "backends", "cores", "during"), [(8, 3, 8, 6), (2, 3, 2, 1), (2, 1, 8, 2)]
)
def test_opencv_gets_the_spare_cores_and_then_the_callers_setting_back(
    request, callers, backends, cores, during
):
    request.addfinalizer(functools.partial(cv2.setNumThreads, cv2.getNumThreads()))
    cv2.setNumThreads(callers)
    if cv2.getNumThreads() != callers:
        pytest.skip("this build of OpenCV chooses its own number of threads")
    with sharing_cores(backends, cores):
        assert cv2.getNumThreads() == during
    assert cv2.getNumThreads() == callers


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's heaps are set")
@pytest.mark.parametrize(
    ("setup", "shared"),
    [("claim_process()", True), ("", False), ("claim_process(); sys.modules['jax'] = None", False)],
    ids=["our process", "a caller's process", "beside JAX"],
)
def test_when_threads_share_one_heap(setup, shared):
    program = f"""
import sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from worldatlas_core._engine.workers.machine import claim_process, sharing_cores
{setup}
def place():
    return np.empty(2**20, np.uint8).ctypes.data
with sharing_cores(2, 2), ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
    first, second = [pool.submit(place).result() for pool in (one, other, one, other)][2:]
print(abs(first - second) < 2**20)
"""
    answer = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert answer.stdout.strip() == str(shared), answer.stderr


@pytest.mark.parametrize("threads", [1, 4])
def test_one_pass_feeds_all_consumers_and_holds_few_frames(threads):
    made, most_alive = [], 0

    def frames():
        nonlocal most_alive
        for _ in range(200):
            frame = np.empty((1080, 1920, 3), np.uint8)
            made.append(weakref.ref(frame))
            most_alive = max(most_alive, sum(ref() is not None for ref in made))
            yield frame

    consumers = [
        lambda frames, check: sum(1 for _ in frames),
        lambda frames, check: next(frames).shape,
        lambda frames, check: 1 / 0,
    ]
    count, shape, error = fan_out(frames(), consumers, threads)
    assert (count, shape, type(error)) == (200, (1080, 1920, 3), ZeroDivisionError)
    assert most_alive < 20
