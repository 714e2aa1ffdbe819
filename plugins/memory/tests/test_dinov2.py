"""The `dinov2` backend's weights."""

from memory_clips import room, scored

from worldatlas_memory._backends.dinov2 import Dinov2

ASKED = {"camera_path": ["pan_right", "pan_left"]}


def test_a_folder_with_only_the_weights_gives_what_the_hub_does(dinov2, tmp_path):
    (weights,) = Dinov2().checkpoints(download=False)
    (tmp_path / weights.name).symlink_to(weights.path)
    fetched, own, file = (
        scored(
            "revisit", room(degrees=40, count=9)[0], {**dinov2, "run.cache": False, **more}, **ASKED
        )
        for more in (
            {},
            *({"revisit.checkpoint": at} for at in (tmp_path, tmp_path / weights.name)),
        )
    )
    assert (own.backend, own.variant) == ("dinov2", fetched.variant)
    assert own.normalized == file.normalized == fetched.normalized > 0.8


def test_another_file_is_refused_with_its_folders_name(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"not weights")
    settings = {"revisit.backend": "dinov2", "revisit.checkpoint": tmp_path}
    result = scored("revisit", room()[0][:4], settings)
    assert (result.eligibility_status, result.normalized) == ("failed", None)
    assert result.error.startswith(f"{tmp_path.name} is not a model for the backend dinov2")
