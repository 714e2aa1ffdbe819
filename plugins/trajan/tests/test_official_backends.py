"""Both official backends from a video file to a result."""

import pytest
from trajan_clips import CASES, conformance_clip, score_clip

import worldatlas_core
from worldatlas_core.testing import render_clip, write_video
from worldatlas_trajan._backends.base import _collect
from worldatlas_trajan._backends.official import TrajanBackend
from worldatlas_trajan._preprocessors import SquareEpisode

pytest.importorskip("jax")


def published_checkpoints():
    """Look in the user's own cache, before a fixture gives each test an empty one."""
    try:
        return {file.name: file.path for file in TrajanBackend().checkpoints(download=False)}
    except worldatlas_core.Unavailable:
        return None


PUBLISHED = published_checkpoints()
needs_published = pytest.mark.skipif(
    PUBLISHED is None, reason="`worldatlas weights` has not fetched the published checkpoints"
)


@pytest.mark.parametrize("backend", ["trajan", "tapnet"])
def test_the_conformance_clip(stand_in_checkpoints, tmp_path, backend):
    if backend == "tapnet":
        pytest.importorskip("tapnet.models.tapir_model")
    case = CASES["end_to_end"]
    video = write_video(tmp_path / "clip.mkv", conformance_clip(), lossless=True)
    counts = {key: case[key] for key in ("support_track_count", "target_track_count")}
    settings = {"backend": backend, "precision": "float32", **stand_in_checkpoints, **counts}
    result, strict = (
        worldatlas_core.score(
            worldatlas_core.Sample(case["sample_id"], video),
            metrics="trajan",
            policies=policies,
            settings={"trajan": settings},
        )
        .rows[0]
        .metrics["trajan"]
        for policies in ("benchmark", "strict")
    )
    assert (strict.backend, strict.policy, strict.measured) == (backend, "strict", True)
    assert (result.eligibility_status, result.error) == ("diagnostic", None)
    assert result.details["precision"] == "float32"
    found = {"raw": result.raw, **result.details}
    for key, tolerance in CASES["tolerances"]["end_to_end"].items():
        assert found[key] == pytest.approx(case[key], abs=tolerance["atol"])


def test_an_episode_is_150_frames_of_256_x_256():
    frames = render_clip(frames=2)
    assert len(_collect(SquareEpisode().process(iter([frames[0]] * 152)))) == 150
    with pytest.raises(worldatlas_core.SampleError, match="256x192"):
        _collect(iter(frames))


@needs_published
def test_the_published_weights_prefer_clean_motion():
    settings = {"backend": "trajan", "support_track_count": 256, "target_track_count": 64}
    clean, corrupted = (
        score_clip(render_clip(kind, frames=12), **settings, **PUBLISHED)
        for kind in ("clean", "corrupted")
    )
    assert clean.raw > corrupted.raw


@needs_published
def test_both_backends_agree_on_the_published_weights():
    pytest.importorskip("tapnet.models.tapir_model")
    (agreement,) = worldatlas_core.verify_backends(
        metrics=["trajan"], settings={"trajan": PUBLISHED}
    )
    assert agreement.holds, agreement
