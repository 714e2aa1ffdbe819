"""The report's figures."""

import attrs
import numpy as np
import pytest
from trajan_clips import moving_disc, score_clip

import worldatlas_core
from worldatlas_core import Picture, Scored, Table, Timeline
from worldatlas_core.testing import render_clip
from worldatlas_trajan._panels.drawing import draw_tracks
from worldatlas_trajan._panels.tracks import TrackPanel


@pytest.fixture
def scored(tmp_path):
    frames = moving_disc(3, frame_count=12)
    settings = {"frames.start": 4}
    (row,) = worldatlas_core.score(
        frames, metrics="trajan", policies="benchmark", out=tmp_path, settings=settings
    ).rows
    result = row.metrics["trajan"]
    return Scored(
        result=result,
        video=row.video,
        array=lambda key: np.load(tmp_path / result.details[f"{key}_file"]),
        frame=lambda index: frames[4 + index],
    )


def kinds(scored):
    return [type(figure) for figure in TrackPanel().figures(scored)]


def test_the_worst_frame_is_shown_under_its_number_in_the_source(scored):
    timeline, picture, table = TrackPanel().figures(scored)
    assert timeline.values == scored.result.details["jaccard_per_frame"]
    assert picture.title.endswith(f"frame {4 + 1 + np.argmin(timeline.values[1:])}")
    assert np.mean(table.rows[0]) == pytest.approx(scored.result.raw)
    assert scored.array("tracks").nbytes == 1024 * len(timeline.values)


def test_the_axis_means_the_same_for_every_video(scored):
    assert next(iter(TrackPanel().figures(scored))).value_range == (0, 1)


def test_the_headline_names_a_bad_frame_by_its_number_in_the_source(scored):
    details = {"jaccard_by_threshold": {"1": 0.5, "16": 0.9}, "jaccard_per_frame": [None, 1, 0.2]}
    result = attrs.evolve(scored.result, details=details)
    assert TrackPanel().headline(attrs.evolve(scored, result=result)) == (
        "Points were reconstructed: 50% within 1 px and 90% within 16 px. "
        "The worst frame is 6, at 20%."
    )
    bare = attrs.evolve(scored.result, details={})
    assert TrackPanel().headline(attrs.evolve(scored, result=bare)) is None


@pytest.mark.parametrize(
    ("order", "policy", "words"),
    [
        ([0] * 5, "average_jaccard", "Almost nothing moves"),
        ([0] * 5, "strict", "is still, or nearly so, throughout"),
        ([0, 1, 2, 3, 4, 4, 4, 4, 4, 4, 4, 4, 4], "strict", "stops dead at frame 4"),
        ([0, 1, 2, 3, 4], "strict", "Tracked points move smoothly."),
    ],
)
def test_the_headline_says_whether_the_picture_moves(scored, order, policy, words):
    result = score_clip(render_clip(frames=5)[order], policy=policy)
    assert words in TrackPanel().headline(attrs.evolve(scored, result=result))


def test_a_strict_result_shows_the_steps_in_which_points_move(scored):
    result = score_clip(render_clip(frames=5)[[0, 1, 2, 2, 2]], policy="strict")
    predicted, picture = TrackPanel().figures(attrs.evolve(scored, result=result))
    assert [value is not None for value in predicted.values] == [0, 1, 1, 0, 0]
    assert isinstance(picture, Picture)


def test_the_kept_tracks_are_a_fair_sample(tmp_path):
    run = worldatlas_core.score(
        render_clip("corrupted"), metrics="trajan", policies="benchmark", out=tmp_path
    )
    details = run.rows[0].metrics["trajan"].details
    true, reconstructed = np.isnan(np.load(tmp_path / details["tracks_file"])[:, :, 1:, 0])
    assert (true == reconstructed).mean() == pytest.approx(details["occlusion_accuracy"], abs=0.05)


def test_what_is_gone_is_left_out(scored):
    assert kinds(scored) == [Timeline, Picture, Table]
    assert kinds(attrs.evolve(scored, frame=lambda index: None)) == [Timeline, Table]
    assert kinds(attrs.evolve(scored, array=lambda key: None)) == [Timeline, Table]
    upstream = attrs.evolve(scored.result, details={"jaccard_by_threshold": {"1": 0.5}})
    assert kinds(attrs.evolve(scored, result=upstream)) == [Table]


def test_points_are_drawn_in_the_frames_own_proportions():
    tracked = np.float32([[[np.nan, np.nan], [64, 128]], [[200, 200], [np.nan, np.nan]]])
    reconstructed = np.float32([[[np.nan, np.nan], [np.nan, np.nan]], [[np.inf, 0], [192, 64]]])
    image = draw_tracks(np.zeros((100, 200, 3), np.uint8), tracked, reconstructed).astype(int)
    assert image.shape == (640, 1280, 3)
    blue, orange = image[..., 2] > image[..., 0], image[..., 0] > image[..., 2]
    np.testing.assert_allclose(np.argwhere(blue).mean(axis=0), (319.5, 319.5), atol=1)
    np.testing.assert_allclose(np.argwhere(orange).mean(axis=0), (159.5, 959.5), atol=1)
