"""Poses and actions find their frames, or the result says what to state."""

import numpy as np
import pytest
from camera_paths import POLICIES, chain, jittered, performed, winding
from key_responses import POLICY_OF
from pose_writers import tum

from worldatlas_camera_error import worldatlas_backends
from worldatlas_core import Context, Sample, SampleError, VideoInfo

FILE = next(backend for backend in worldatlas_backends() if backend.name == "file")()
PATH = winding(49)
KEYFRAMES = np.array([0, 3, 7, 12, 20, 26, 35, 44])
WHOLE = VideoInfo(64, 48, 49, 49, 16.0)
AFTER_NINE = VideoInfo(64, 48, 49, 58, 16.0, first_frame=9)
CONDITIONED = chain(performed("pan_left", 10), PATH)


def scored(video, policy="strict", **fields):
    """`video` is None for a row that has none."""
    sample = Sample("clip", fields=fields)
    inputs, chosen = FILE.inputs(sample), (POLICIES | POLICY_OF)[policy]()
    count = FILE.frames_without_video(inputs)
    evidence = FILE.measure(iter(()), Context(inputs=inputs))
    return chosen.score(evidence, chosen.request(sample), video or VideoInfo(0, 0, count, count))


@pytest.fixture
def stamped(tmp_path):
    def write(poses, stamps):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.txt"
        path.write_text(tum(poses, stamps))
        return path

    return write


CLOCKS = {
    "frame numbers": lambda frames: frames,
    "from 1": lambda frames: frames + 1,
    "seconds": lambda frames: frames / 16,
    "seconds at another rate": lambda frames: frames / 30,
    "since 1970": lambda frames: 1.7e9 + frames / 16,
}


@pytest.mark.parametrize("video", [WHOLE, None], ids=["video", "no video"])
@pytest.mark.parametrize("frames", [np.arange(49), KEYFRAMES], ids=["all", "keyframes"])
@pytest.mark.parametrize("true_clock", [None, "frame numbers", "seconds"])
@pytest.mark.parametrize("clock", CLOCKS)
def test_a_perfect_path_on_any_clock(clock, true_clock, frames, video, stamped):
    truth = stamped(PATH, CLOCKS[true_clock](np.arange(49))) if true_clock else PATH
    fields = {"poses": stamped(PATH[frames], CLOCKS[clock](frames)), "gt_poses": truth}
    if (clock, true_clock) == ("seconds at another rate", "seconds"):  # The two clocks disagree.
        with pytest.raises(SampleError, match="gt_pairing=per_frame"):
            scored(video, **fields)
        fields["gt_pairing"] = "per_frame"
    found = scored(video, **fields)
    assert (found.raw, found.warnings) == (pytest.approx(1), [])
    assert scored(video, "ate", **fields).raw < 1e-6


@pytest.mark.parametrize("poses", [CONDITIONED, CONDITIONED[9:]], ids=["video", "window"])
@pytest.mark.parametrize("truth", [CONDITIONED, PATH], ids=["video", "window"])
def test_either_file_may_cover_only_the_scored_frames(poses, truth):
    assert scored(AFTER_NINE, "rot_err", poses=poses, gt_poses=truth).raw < 1e-4


@pytest.mark.parametrize(
    ("video", "poses", "truth", "pairing"),
    [
        (WHOLE, PATH, chain(PATH, PATH), "per_frame"),
        (WHOLE, PATH, PATH[:45], "per_frame"),
        (AFTER_NINE, CONDITIONED, chain(PATH, PATH), "per_scored_frame"),
        (AFTER_NINE, CONDITIONED, winding(97), "span_scored"),
    ],
)
def test_a_count_of_true_poses_that_does_not_fit(video, poses, truth, pairing):
    with pytest.raises(SampleError, match=f"gt_pairing=span .*gt_pairing={pairing} "):
        scored(video, poses=poses, gt_poses=truth)
    assert scored(video, poses=poses, gt_poses=truth, gt_pairing=pairing).raw == pytest.approx(1)
    assert scored(video, poses=poses, gt_poses=truth, gt_pairing="span").raw < 0.99


@pytest.mark.parametrize("count", [13, 200])
def test_true_poses_that_do_span_the_video_need_no_setting(count):
    assert scored(WHOLE, poses=jittered(PATH, 0.05, 2), gt_poses=winding(count)).raw > 0.9
    assert scored(WHOLE, poses=performed("fixed"), gt_poses=winding(count)).raw == 0


@pytest.mark.parametrize(("kept", "pairing"), [(np.s_[::4], "span"), (np.s_[::5], "every_5")])
def test_a_count_of_recovered_poses_that_does_not_fit(kept, pairing, stamped):
    poses = stamped(PATH[kept], np.arange(len(PATH[kept])))  # As DPVO counts with a stride.
    with pytest.raises(SampleError, match=r"49 frames.*pose_pairing"):
        scored(WHOLE, poses=poses, gt_poses=PATH)
    assert scored(WHOLE, poses=poses, gt_poses=PATH, pose_pairing=pairing).raw == pytest.approx(1)


@pytest.mark.parametrize("field", ["poses", "gt_poses"])
def test_lost_frames_are_left_out(field, tmp_path):
    for frame, pose in enumerate(PATH):
        np.savetxt(tmp_path / f"{frame + 1}.txt", pose * (np.nan if frame in (0, 20, 48) else 1))
    assert scored(WHOLE, "ate", **{"poses": PATH, "gt_poses": PATH, field: tmp_path}).raw < 1e-9


@pytest.mark.parametrize("policy", ["strict", "action_accuracy"])
def test_actions_for_more_frames_than_the_video_has(policy):
    fields = {
        "poses": chain(performed("push_in", 25), performed("pan_left", 25)),
        "pose_scale": 1,
        "actions": ["w", "j", "s"],
        "action_frame_counts": [24, 24, 50],
    }
    with pytest.raises(SampleError, match=r"98 frames.*gt_pairing=per_frame"):
        scored(WHOLE, policy, **fields)
    assert scored(WHOLE, policy, gt_pairing="per_frame", **fields).raw == pytest.approx(1)


@pytest.mark.parametrize("policy", ["strict", "action_accuracy"])
@pytest.mark.parametrize(("actions", "counts"), [("l,w,j", [9, 24, 24]), ("w,j", [24, 24])])
def test_actions_may_count_all_frames_or_the_scored_ones(policy, actions, counts):
    poses = chain(performed("pan_right", 10), performed("push_in", 25), performed("pan_left", 25))
    fields = {"poses": poses, "pose_scale": 1, "actions": actions, "action_frame_counts": counts}
    assert scored(AFTER_NINE, policy, **fields).raw == pytest.approx(1)


def test_a_bad_field_fails_its_row_and_is_named():
    with pytest.raises(SampleError, match="'sideways' for the field `gt_convention`"):
        scored(WHOLE, poses=PATH, gt_poses=PATH, gt_convention="sideways")


CORNERS = chain(*(performed(one, 7) for one in ("push_in", "pan_left", "move_right", "tilt_up")))


@pytest.mark.parametrize("stride", [2, 3, 4, 5, 8])
@pytest.mark.parametrize("clock", [None, 1, 1 / 16], ids=["every_N", "frames", "seconds"])
def test_paths_are_compared_where_the_truth_is_given(stride, clock, stamped):
    video, frames = VideoInfo(64, 48, 25, 25, 16.0), np.arange(25)
    fields = {"poses": CORNERS, "gt_poses": CORNERS[::stride], "gt_pairing": f"every_{stride}"}
    if clock:
        truth = stamped(CORNERS[::stride], clock * frames[::stride])
        fields = {"poses": stamped(CORNERS, clock * frames), "gt_poses": truth}
    assert scored(video, **fields).raw == pytest.approx(1)
    for metric in ("rot_err", "rpe_translation"):
        assert scored(video, metric, **fields).raw < 1e-5


def test_a_sparse_truth_still_sees_a_move_that_was_left_out():
    video, truth = VideoInfo(64, 48, 25, 25), {"gt_poses": CORNERS[::4], "gt_pairing": "every_4"}
    assert scored(video, poses=CORNERS[np.arange(25).clip(max=12)], **truth).raw < 0.5
    # The benchmark interpolates the truth instead.
    assert scored(video, "pose_gt", poses=CORNERS, **truth).raw["rotation_error"] > 0.1


def test_one_true_pose_stands_for_every_frame():
    out_and_back = chain(performed("push_in", 25), performed("pull_out", 25))
    assert scored(WHOLE, poses=out_and_back, gt_poses=np.eye(4)[None], pose_scale=1).raw == 0
