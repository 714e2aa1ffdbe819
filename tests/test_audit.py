"""`audit`, from Python and from the command line."""

import functools
import importlib
import json
import tempfile
import tracemalloc
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from grey_clips import grey, write_manifest

import worldatlas_core
from worldatlas_core import Sample, UsageError
from worldatlas_core._io.progress import Progress
from worldatlas_core.testing import render_clip, write_video

RAMP = grey(*range(20, 180, 10))
"""It brightens by 10 a frame, for which `calm` gives 75."""


@pytest.fixture
def calm(install_plugin):
    source = Path(__file__).parent / "support" / "calm_plugin.py"
    install_plugin("installed_calm_plugin", source.read_text())
    return importlib.import_module("installed_calm_plugin")


@pytest.fixture
def audit(calm):
    return functools.partial(worldatlas_core.audit, metrics=["calm"])


@pytest.fixture
def ramp_file(tmp_path):
    return write_video(tmp_path / "clips" / "ramp.mp4", RAMP, fps=12, lossless=True)


def changes(found, name, metric="calm"):
    return [step.change for step in found.metrics[metric].responses[name].steps]


def test_a_metric_that_likes_stillness_is_found_out(audit):
    found = audit(RAMP)
    assert found.metrics["calm"].baseline == 75
    assert found.verdicts("calm") == {
        "warping": "missed",
        "flicker": "caught",
        "dropped_frames": "missed",
        "swapped_frames": "caught",
        "repeated_frames": "rewarded",
        "freezing": "rewarded",
        "reversal": "missed",
        "creeping": "rewarded",
        "grainy_still": "rewarded",
        "blur": "missed",
        "slow_decay": "missed",
        "reencoding": "stable",
        "half_size": "stable",
        "half_frame_rate": "sensitive",
    }
    assert changes(found, "freezing") == pytest.approx([25 * 4 / 15, 25 * 8 / 15, 25])
    assert changes(found, "half_frame_rate") == [-25]
    assert not found.failures


def test_variants_keep_the_id_the_path_and_the_request(audit, calm, ramp_file):
    audit(ramp_file, camera_path="pan_left")
    assert [request for request, _, _ in calm.SEEN] == [["ramp", str(ramp_file), ["pan_left"]]] * 37


def test_changes_apply_inside_the_window_and_keep_its_place(audit, calm, ramp_file):
    audit(ramp_file, settings={"frames.start": 2, "frames.stride": 2, "frames.count": 5})
    *others, (_, halved, _), (_, thinned, thinned_levels) = calm.SEEN
    assert {video for _, video, _ in others} == {others[0][1]}
    assert [120, 100, 80, 60, 40] in [levels for _, _, levels in others]
    assert (halved.width, halved.height, halved.fps) == (12, 8, 12)
    assert (list(thinned.frame_indices), thinned_levels) == ([2, 6, 10], [40, 80, 120])


def test_the_seed_and_the_id_decide_the_faults(audit):
    def flicker(clips, **options):
        return audit(clips, **options).metrics["calm"].responses["flicker"].steps[-1].changes

    both = flicker({"a": RAMP, "b": RAMP})
    assert both["a"] != both["b"]
    assert flicker({"b": RAMP}, settings={"run.cache": False}) == {"b": both["b"]}
    assert flicker({"b": RAMP}, seed=1) != {"b": both["b"]}


def test_evidence_is_cached_apart_from_the_originals(score, backend_log):
    first = worldatlas_core.audit(RAMP, metrics="brightness")
    assert (len(backend_log("load")), len(backend_log("measure"))) == (1, 37)
    assert worldatlas_core.audit(RAMP, metrics="brightness") == first
    scored = score(RAMP).rows[0].metrics["brightness"]
    assert 100 * scored.normalized == first.metrics["brightness"].baseline
    assert len(backend_log("measure")) == 37


def test_workers_load_once_and_give_the_same_findings(backend_log, ramp_file):
    options = {"metrics": "brightness", "settings": {"run.cache": False}}
    in_workers = worldatlas_core.audit(ramp_file, workers=2, **options)
    assert len(set(backend_log("load"))) == len(backend_log("load")) <= 2
    assert in_workers == worldatlas_core.audit(ramp_file, **options)


def test_half_size_is_not_tried_where_the_manifest_may_give_pixels(audit):
    with_lens = Sample("lens", frames=RAMP, fields={"lens": [20, 20, 12, 8]})
    findings = audit([with_lens, Sample("plain", frames=RAMP, fields={"x": 1})]).metrics["calm"]
    assert list(findings.responses["half_size"].steps[0].changes) == ["plain"]
    assert any(note.startswith("half_size: not tried on 1 clip") for note in findings.notes)
    assert audit(with_lens).verdicts("calm")["half_size"] == "untested"


def test_a_clip_too_short_to_change_is_no_failure(audit):
    found = audit(RAMP[:3])
    assert set(found.verdicts("calm").values()) == {"untested"}
    assert "No change was tried on 1 clip" in " ".join(found.metrics["calm"].notes)
    assert not found.failures


def test_a_score_that_cannot_fall_is_pointed_out(audit):
    notes = audit(grey(0, 200, 0, 200)).metrics["calm"].notes
    assert "1 clip scored under 2 as given, so the score cannot fall there." in notes


def test_unranked_metrics_get_raw_values_or_a_word(calm, backend_log):
    found = worldatlas_core.audit(RAMP, metrics="brightness_spread,ends")
    assert found.metrics["brightness_spread"].baseline == 150
    assert changes(found, "freezing", "brightness_spread") == [-40, -80, -150]
    assert found.verdicts("brightness_spread") == found.verdicts("ends") == {}
    assert found.metrics["ends"].notes[0].startswith("Left out")


def test_a_full_temporary_folder_is_named(audit, monkeypatch):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    monkeypatch.setattr(tempfile, "TemporaryFile", functools.partial(open, "/dev/full", "r+b"))
    found = audit(RAMP)
    assert set(found.verdicts("calm").values()) == {"failed"}
    assert all("point TMPDIR at a larger disk" in failure.error for failure in found.failures)


def test_no_version_of_a_clip_is_held_in_memory(audit, monkeypatch):
    monkeypatch.setattr("worldatlas_core._engine.stages.fanout._BUFFER_BYTES", 0)
    clip = np.broadcast_to(np.uint8(90), (200, 96, 96, 3)).copy()
    audit(clip[:4])  # Imports are not the subject.

    def peak():
        tracemalloc.start()
        try:
            audit(clip)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Now and then Python rebuilds its table of interned strings, which takes up to 8 MB.
    assert any(peak() < clip.nbytes / 2 for _ in range(2))


def test_a_folder_that_cannot_be_written_is_refused_first(audit, calm, ramp_file):
    with pytest.raises(UsageError, match="Cannot write to the folder"):
        audit(ramp_file, out=ramp_file)
    assert not calm.SEEN


def test_the_command_shows_a_table_and_a_conclusion(worldatlas, calm, ramp_file):
    done = worldatlas("audit", ramp_file, "--metrics", "calm")
    assert done.exit_code == 0
    (freezing,) = [line for line in done.stdout.splitlines() if line.startswith("freezing")]
    assert freezing.split() == ["freezing", "+6.7", "+13.3", "+25.0", "rewarded"]
    assert "not comparable with the published leaderboard" in done.stdout
    assert done.stdout.splitlines()[-1] == (
        "calm misses warping, dropped_frames, reversal, blur, slow_decay; "
        "rewards repeated_frames, freezing, creeping, grainy_still; "
        "is sensitive to half_frame_rate."
    )


def test_a_broken_clip_is_reported_and_not_counted(worldatlas, calm, ramp_file):
    ramp_file.with_name("broken.mp4").write_bytes(b"not a video")
    done = worldatlas("audit", ramp_file.parent, "--metrics", "calm", "--json", "--out", "found")
    assert done.exit_code == 1
    found = json.loads(done.stdout)
    assert found == json.loads(Path("found/audit.json").read_text())
    assert [(one["sample_id"], one["change"]) for one in found["failures"]] == [("broken", None)]
    assert found["metrics"]["calm"]["baseline"] == 75
    assert found["metrics"]["calm"]["responses"]["freezing"]["steps"][2]["change"] == 25


def test_a_failure_on_a_damaged_clip_is_shown(worldatlas, calm, ramp_file):
    done = worldatlas("audit", ramp_file, "--metrics", "calm", "--set", "calm.needs_motion=true")
    assert done.exit_code == 1
    assert "1 failed" in done.stdout
    assert "Failed: calm on ramp with freezing, ramp with creeping: nothing moves" in done.stdout


def test_a_backend_that_cannot_run_fails_alone(worldatlas, calm, backend_log, tmp_path):
    manifest = write_manifest(tmp_path, {}, {})
    options = ["--metrics", "calm,brightness", "--profile", "official", "--limit", 1]
    done = worldatlas("audit", manifest, *options, "--out", "found")
    assert done.exit_code == 1
    assert "lamp.bin is missing" in done.stdout
    assert "mean score as given 100.0, over 1/1 clips" in done.stdout


def test_a_job_that_cannot_start_exits_with_2(worldatlas, ramp_file):
    done = worldatlas("audit", ramp_file, "--metrics", "nonsense")
    assert (done.exit_code, done.stdout) == (2, "")


def test_the_chart_stands_alone_and_keeps_names_as_text(audit, tmp_path):
    audit({"<script>a&b</script>\x1b[2J": RAMP}, out=tmp_path)
    elements = list(ElementTree.parse(tmp_path / "audit.svg").iter())
    tags = {element.tag.rpartition("}")[2] for element in elements}
    assert tags == {"svg", "title", "rect", "text", "tspan", "g", "path", "circle"}
    texts = [element.text for element in elements]
    assert "<script>a&b</script>\\x1b[2J" in texts
    assert texts.count("rewarded") == 4
    assert "Diagnostic scores are not comparable with the published leaderboard." in texts


def test_the_flow_metric_on_a_rendered_clip():
    clip = render_clip(frames=6, width=128, height=128)
    found = worldatlas_core.audit(clip, metrics="optical_flow_aepe", policies="benchmark")
    verdicts = found.verdicts("optical_flow_aepe")
    assert (verdicts["warping"], verdicts["reversal"]) == ("caught", "missed")
    assert changes(found, "freezing", "optical_flow_aepe")[-1] > 0


def audit_known_poses(video, policy):
    """The camera speeds up, so poses that are paired with the wrong frames lower the score."""
    poses = np.tile(np.eye(4), (len(RAMP), 1, 1))
    poses[:, 0, 3] = np.linspace(0, 1, len(RAMP)) ** 3
    np.save(video.with_name("poses.npy"), poses)
    fields = {"poses": "poses.npy", "gt_poses": "poses.npy"}
    camera = {"backend": "file", "policy": policy, "pose_scale": 1}
    return worldatlas_core.audit(
        Sample("ramp", video, fields=fields, folder=video.parent),
        metrics="camera_error",
        settings={"camera_error": camera, "frames.start": 3},
    )


def test_an_action_file_beside_the_video_serves_its_variants(ramp_file):
    ramp_file.with_name("ramp_actions.json").write_text('{"actions": ["move_right"]}')
    found = audit_known_poses(ramp_file, "strict_intent")
    assert changes(found, "warping", "camera_error") == [0, 0, 0]


def test_true_poses_stay_paired_at_half_the_frame_rate(ramp_file):
    found = audit_known_poses(ramp_file, "strict_pose")
    assert found.metrics["camera_error"].baseline == pytest.approx(100)
    assert changes(found, "half_frame_rate", "camera_error") == pytest.approx([0], abs=1e-6)


def test_every_trial_counts_as_work_for_the_time_that_is_left(audit, ramp_file, monkeypatch):
    reuses = []
    monkeypatch.setattr(Progress, "finish", lambda self, index, *, reused: reuses.append(reused))
    audit(ramp_file)
    assert set(reuses) == {False}
