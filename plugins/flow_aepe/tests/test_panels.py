import numpy as np
import pytest

import worldatlas_core
from worldatlas_core import Result, Scored, VideoInfo
from worldatlas_core.testing import render_clip
from worldatlas_flow_aepe._evidence import AEPE
from worldatlas_flow_aepe._panels.overlay import LEGEND_HEIGHT, draw_errors
from worldatlas_flow_aepe._panels.timelines import ErrorPanel, FlickerPanel, MotionPanel

DETAILS = {"pair_errors": [0.1, 2.5, 0.2], "worst_pair": 1, "measured_size": [416, 240]}
VIDEO = VideoInfo(832, 480, frame_count=4, source_frame_count=17, first_frame=10, stride=2)


def figures(panel, details=DETAILS, video=VIDEO, arrays=None, frames=None):
    result = Result(raw=1.0, backend="dis", eligibility_status="diagnostic", details=details)
    scored = Scored(result=result, video=video, array=(arrays or {}).get, frame=(frames or {}).get)
    return list(panel.figures(scored))


@pytest.fixture
def arrays():
    error_map = np.zeros((40, 80), np.float16)
    error_map[:10, 60:] = 20
    return {"worst_error_map": error_map}


def test_the_worst_pair_is_coloured_where_it_breaks(arrays):
    frame = np.full((480, 832, 3), 200, np.uint8)
    timeline, picture = figures(ErrorPanel(), arrays=arrays, frames={1: frame})
    assert timeline.values == DETAILS["pair_errors"]
    assert picture.title == "Worst pair: frames 12 and 14"
    assert picture.image.shape == (480 + LEGEND_HEIGHT, 832, 3)
    red, _, blue = picture.image[60, 750].tolist()
    assert red > blue + 100
    assert picture.image[400, 100].tolist() == [160] * 3
    assert picture.image[20, 750].tolist() == [60] * 3


def test_whatever_is_left_is_still_shown(arrays):
    _, picture = figures(ErrorPanel(), arrays=arrays, video=None)
    assert "The video is gone" in picture.caption
    assert len(figures(ErrorPanel())) == 1
    assert figures(ErrorPanel(), details={}) == figures(MotionPanel(), details={}) == []


@pytest.mark.parametrize(("width", "height"), [(64, 64), (64, 1920), (1920, 64), (479, 853)])
def test_any_shape_of_frame_can_be_drawn(arrays, width, height):
    frame = np.zeros((height, width, 3), np.uint8)
    image = draw_errors(arrays["worst_error_map"], frame, width, height)
    assert image.dtype == np.uint8
    assert (image[:-LEGEND_HEIGHT, :, 0] > image[:-LEGEND_HEIGHT, :, 2]).any()


def test_motion_timeline():
    (timeline,) = figures(MotionPanel(), details={"pair_motions": [1.0, 3.0]})
    assert (timeline.values, timeline.unit) == ([1.0, 3.0], "px")


def scored_clip(frames, folder, metric=AEPE, **options):
    run = worldatlas_core.score(frames, metrics=metric, out=folder, **options)
    (row,) = run.rows
    result = row.metrics[metric]

    def array(key):
        name = result.details.get(f"{key}_file")
        return np.load(folder / name) if name else None

    return Scored(result=result, video=row.video, array=array, frame={}.get)


@pytest.mark.parametrize(
    ("kind", "policies", "opening", "count"),
    [
        ("frozen", "benchmark", "Almost nothing moves", 2),
        ("corrupted", "benchmark", "Followed to the next frame and back", 2),
        ("frozen", "strict", "The picture is still", 1),
        ("clean", "strict", "Things keep their shape", 2),
        ("corrupted", "strict", "Things lose their shape", 2),
    ],
)
def test_each_policy_says_first_why_it_gave_its_score(tmp_path, kind, policies, opening, count):
    scored = scored_clip(render_clip(kind), tmp_path / "run", policies=policies)
    assert ErrorPanel().headline(scored).startswith(opening)
    shown = list(ErrorPanel().figures(scored))
    assert len(shown) == count
    assert shown[0].value_range == ((0, 0.5) if policies == "strict" else (0, 1.2))


def test_a_flash_is_named_and_coloured_where_it_is(tmp_path):
    frames = render_clip(frames=8)
    frames[5:, :, :128] //= 2
    scored = scored_clip(frames, tmp_path, "flicker", settings={"frames.start": 2})
    assert (
        FlickerPanel()
        .headline(scored)
        .startswith("Brightness or colour jumps badly, most at frame 5. Up to 5")
    )
    timeline, picture = FlickerPanel().figures(scored)
    assert (np.argmax(timeline.values), picture.title) == (3, "Worst frame: 5")
    red, _, blue = picture.image.astype(int).T
    assert (red[100] > blue[100] + 100).all()
    assert (red[700] == blue[700]).all()
    assert figures(FlickerPanel(), details={}) == []


def test_a_strict_result_of_version_1_shows_its_timeline():
    details = {"moving_share": 1.0, "pair_scores": [0.9, 0.2], "worst_pair": 1}
    assert [one.values for one in figures(ErrorPanel(), details)] == [[0.9, 0.2]]
