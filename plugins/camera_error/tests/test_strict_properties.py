"""What must hold for both strict policies on any path."""

import itertools

import pytest
from camera_paths import MOVES, chain, jittered, judge, motion, performed, poses_from, scaled
from hypothesis import given, settings, strategies as st

seeded = settings(max_examples=20, derandomize=True, deadline=None, database=None)
requests = st.lists(st.sampled_from(["fixed", *MOVES]), min_size=1, max_size=4)
frames = st.builds(
    poses_from,
    st.tuples(*[st.floats(-100, 100)] * 3),
    st.tuples(*[st.floats(-50, 50)] * 3),
)
policies = pytest.mark.parametrize("policy", ["strict_intent", "strict_pose"])


def path_of(tokens, count=13):
    return chain(*(performed(token, count) for token in tokens))


def falls(scores):
    steadily = all(after <= before + 1e-9 for before, after in itertools.pairwise(scores))
    return steadily and scores[0] > 0.99 and scores[-1] < 0.5


@policies
@seeded
@given(asked=requests, done=requests, world=frames, seed=st.integers(0, 99))
def test_a_rigid_change_of_world_frame_changes_nothing(policy, asked, done, world, seed):
    poses = jittered(path_of([*asked[:-1], *done]), 0.01, 0.5, seed)
    score = judge(policy, poses, camera_path=asked).raw
    assert 0 <= score <= 1
    assert judge(policy, world @ poses, camera_path=asked).raw == pytest.approx(score, abs=1e-7)


@seeded
@given(asked=requests, world=frames, true_world=frames, unit=st.floats(1e-3, 1e3))
def test_nor_does_the_frame_or_unit_of_the_truth(asked, world, true_world, unit):
    truth, poses = path_of(asked), jittered(path_of(asked), 0.02, 1)
    moved = judge("strict_pose", world @ poses, gt_poses=scaled(true_world @ truth, unit))
    assert moved.raw == pytest.approx(judge("strict_pose", poses, gt_poses=truth).raw, abs=1e-7)


@policies
@seeded
@given(asked=requests, count=st.integers(5, 60), repeats=st.integers(1, 50))
def test_a_request_done_as_asked_scores_high_however_it_is_listed(policy, asked, count, repeats):
    poses = jittered(path_of(asked, count), 0.002, 0.1)
    score = judge(policy, poses, camera_path=asked).raw
    assert score >= 0.9
    finely = [token for token in asked for _ in range(repeats)]
    assert judge(policy, poses, camera_path=finely).raw == pytest.approx(score)


@policies
@seeded
@given(asked=requests, seed=st.integers(0, 99))
def test_the_score_falls_as_noise_grows(policy, asked, seed):
    sizes = (0, 0.01, 0.05, 0.3, 1)
    paths = (jittered(path_of(asked, 25), size, 30 * size, seed) for size in sizes)
    scores = [judge(policy, poses, camera_path=asked).raw for poses in paths]
    # Once little but noise is left, it can agree with the request by chance.
    assert falls([max(score, 0.1) for score in scores])


@policies
@seeded
@given(length=st.floats(0.2, 5), axis=st.sampled_from([(1, 0, 0), (0, 1, 0), (0, 0, 1)]))
def test_the_score_falls_as_the_path_goes_astray(policy, length, axis):
    def score(poses):
        return judge(policy, poses, camera_path=["push_in"]).raw

    angles = range(0, 181, 15)
    headings = (poses_from((0, angle, 0))[0, :3, 2] for angle in angles)
    assert falls([score(motion(length * heading)) for heading in headings])
    assert falls([score(motion((0, 0, length), [angle * x for x in axis])) for angle in angles])
    assert falls([score(motion((0, 0, length * share))) for share in (1, 0.5, 0.1, 0.01, 0)])
