"""The `dinov2` backend's weights."""

import shutil

from memory_clips import room, scored

from worldatlas_memory._backends.dinov2 import WEIGHTS

ASKED = {"camera_path": ["pan_right", "pan_left"]}


def test_a_folder_gives_what_the_hub_does(dinov2, tmp_path):
    shutil.copy(WEIGHTS.find(download=False, by_hand=""), tmp_path / WEIGHTS.name)
    fetched, own = (
        scored(
            "revisit", room(degrees=40, count=9)[0], {**dinov2, "run.cache": False, **more}, **ASKED
        )
        for more in ({}, {"revisit.checkpoint": tmp_path})
    )
    assert own.backend == "dinov2"
    assert own.normalized == fetched.normalized > 0.8


def test_another_file_is_refused_with_its_name(tmp_path):
    (tmp_path / WEIGHTS.name).write_bytes(b"not weights")
    settings = {"revisit.backend": "dinov2", "revisit.checkpoint": tmp_path}
    result = scored("revisit", room()[0][:4], settings)
    assert (result.eligibility_status, result.normalized) == ("failed", None)
    assert str(tmp_path) in result.error
