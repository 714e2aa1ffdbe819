"""A published name stands only over the numbers of the published method."""

from pathlib import Path

import pytest
from stored_runs import AEPE, CONFORMANCE, aepe, rows, strict, trajan, write_run

import worldatlas_core as wa
from worldatlas_core._analysis.reading.headings import heading
from worldatlas_core._engine.settings import Config

WEIGHTS = {"variant": "i3d 1, weights 7d25a54e0a0b"}
METHODS = [
    ("trajan", "proxy", "strict", {}, "Smoothness"),
    ("trajan", "proxy", "average_jaccard", {}, "Smoothness"),
    ("trajan", "trajan", "strict", {}, "Smoothness"),
    ("trajan", "trajan", "average_jaccard", WEIGHTS, "Smoothness"),
    ("trajan", "trajan", "average_jaccard", {}, "TRAJAN"),
    ("trajan", "tapnet", "average_jaccard", {"variant": 'precision="float32"'}, "TRAJAN"),
    (AEPE, "dis", "strict", {}, "Shape stability"),
    (AEPE, "dis", "mean", {}, "Shape stability"),
    (AEPE, "sea_raft", "mean", {"normalization": "error_ref"}, "Shape stability"),
    (AEPE, "sea_raft", "mean", {"variant": "error_range=[0, 2]"}, "Shape stability"),
    (AEPE, "sea_raft", "mean", {}, "AEPE score"),
    ("flicker", "sea_raft", "strict", {}, "Steady light"),
    ("motion_magnitude", "dis", "mean", {}, "Motion magnitude"),
    ("drift", "pixels", "strict", {}, "Lasting quality"),
    ("revisit", "dinov2", "hidden_parts", {}, "Scene memory"),
    ("camera_error", "geometric", "native_intended", {}, "Camera accuracy"),
    ("camera_error", "megasam", "strict", {}, "Camera accuracy"),
    ("camera_error", "megasam", "pose_gt", {}, "Camera control"),
    ("action_accuracy", "geometric", "held_keys", {}, "Action accuracy"),
    ("rot_err", "geometric", "cami2v", {}, "Rotation error"),
    ("rot_err", "file", "cami2v", {}, "RotErr"),
    ("rot_err", "file", "cami2v", {"normalization": "linear"}, "Rotation error score"),
    ("trans_err", "megasam", "cami2v", {}, "TransErr (MegaSAM)"),
    ("cam_mc", "megasam", "cami2v", WEIGHTS, "Pose error"),
    ("ate", "droid_slam", "evo", {}, "ATE (DROID-SLAM)"),
    ("rpe_rotation", "file", "evo", {}, "RPE rot"),
    ("rpe_translation", "geometric", "evo", {}, "Step error"),
    ("psnr", "pixels", "mean", {}, "PSNR"),
    ("ssim", "pixels", "mean", {}, "SSIM"),
    ("lpips", "alex", "mean", {}, "LPIPS (AlexNet)"),
    ("lpips", "vgg", "mean", {}, "LPIPS (VGG)"),
    ("lpips", "vgg", "mean", WEIGHTS, "Perceptual distance"),
    ("prompt_alignment", "xclip", "strict", {}, "Prompt fit"),
    ("prompt_alignment", "clip", "strict", {}, "Prompt fit"),
    ("prompt_alignment", "clip", "anchors", {}, "Prompt alignment"),
    ("subject_consistency", "dino", "mean", {}, "Subject stability"),
    ("fvd", "i3d", "frechet", {}, "FVD"),
    ("fvd", "i3d", "frechet", WEIGHTS, "Feature distance"),
    ("video_mmd", "vjepa2", "energy", {}, "Video MMD"),
]


def test_the_heading_of_every_metric_follows_its_method():
    registry = Config().registry
    assert {method[0] for method in METHODS} == set(registry.metrics)
    for name, backend, policy, more, expected in METHODS:
        assert backend in registry.choices("backend", name)
        assert policy in registry.choices("policy", name)
        made = wa.Result(backend=backend, policy=policy, eligibility_status="diagnostic", **more)
        assert heading(registry.metrics[name], registry, made) == expected


def test_two_methods_of_one_metric_have_a_heading_each(tmp_path):
    ours = write_run(tmp_path / "ours", rows([strict(0.5)]))
    theirs = write_run(tmp_path / "theirs", rows([trajan(0.5)]))
    board = wa.leaderboard([ours, theirs])
    assert "| Model | TRAJAN ↑ | Smoothness ↑ |" in board.to_markdown(wide=True)
    assert board.titles == {"trajan": "Smoothness"}


@pytest.mark.parametrize("setting", [{"error_range": [0, 2]}, {"normalization": "error_ref"}])
def test_another_scale_takes_the_published_name_away(setting, tmp_path):
    run = write_run(tmp_path / "run", rows([aepe(0.5)]))
    assert wa.leaderboard(run).titles == {AEPE: "AEPE score"}
    assert wa.leaderboard(run, settings={AEPE: setting}).titles == {AEPE: "Shape stability"}


def test_the_benchmarks_own_reports_have_its_names(tmp_path):
    titles = wa.leaderboard(CONFORMANCE / "steady").titles
    assert set(titles.values()) == {"TRAJAN", "AEPE score", "Camera control"}
    summary = tmp_path / "per_metric_summary.json"
    summary.write_text('{"image_dynamic": {"trajan": 0.5}}')
    assert wa.leaderboard(summary).titles == {"trajan": "Smoothness"}
    assert wa.leaderboard(summary, summary_scale="linear").titles == {"trajan": "TRAJAN"}


def test_the_default_runs_of_earlier_releases_have_plain_words():
    for release in Path(__file__).parent.glob("release_*"):
        titles = wa.leaderboard(release / "run", config=release / "settings.toml").titles
        assert (titles["trajan"], titles[AEPE]) == ("Smoothness", "Shape stability")
