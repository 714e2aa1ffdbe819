"""Finding and reading what a video was asked to do."""

import contextlib
import json
import os
from pathlib import Path

import pytest
from camera_paths import MOVES, judge, motion, with_actions
from hypothesis import given, settings, strategies as st

from worldatlas_camera_error import CameraRequest, Move, Segment
from worldatlas_core import NotApplicable, Sample, SampleError

seeded = settings(max_examples=80, derandomize=True, deadline=None, database=None)
POLICIES = pytest.mark.parametrize("policy", ["native_intended", "strict_intent"])


def request_for(*tokens):
    return CameraRequest.from_sample(Sample("clip", fields={"camera_path": list(tokens)}))


def labels(policy, sample):
    details = judge(policy, motion(), sample).details
    return [s["label"] for s in details.get("segments") or details["native_intent_segments"]]


@pytest.mark.parametrize(
    ("spelling", "tokens"),
    [
        ("Dolly In", "push_in"),
        ("zoom-out", "pull_out"),
        ("go \N{NO-BREAK SPACE}back", "pull_out"),
        ("PanLeft", "pan_left"),
        ("camera pan right", "pan_right"),
        ("pan_up", "tilt_up"),
        ("truck_left", "move_left"),
        ("crane up", "pedestal_up"),
        ("roll counter-clockwise", "roll_ccw"),
        ("stay", "fixed"),
        ("No-Op", "fixed"),
        ("w+s", "fixed"),
        ("wk", "push_in+tilt_down"),
        ("wa+j", "push_in+move_left+pan_left"),
        ("wa_camera_l", "push_in+move_left+pan_left"),
        ("go forward and left", "push_in+move_left"),
        ("idle+w", "push_in"),
        ("a+l", "orbit_left"),
    ],
)
def test_spellings(spelling, tokens):
    assert request_for(spelling).moves == request_for(tokens).moves


@pytest.mark.parametrize("word", ["sad", "walk", "up", "+", "look up left", "3"])
def test_unknown_and_ambiguous_words_are_refused(word):
    with pytest.raises(SampleError, match=r"nearest known|ambiguous"):
        request_for(word)


def test_segments_join_equal_neighbours():
    push, pan = Move("w", (0, 0, 1), (0, 0, 0)), Move("j", (0, 0, 0), (0, -1, 0))
    segments = request_for("w", "push_in", "forward", "j").segments(9)
    assert segments == [Segment(push, 0, 7), Segment(pan, 6, 9)]


@pytest.mark.parametrize(
    ("payload", "tokens"),
    [
        ({"actions": [{"Move": "go back", "View": "turn up and right"}]}, ["s+i+l"]),
        (
            {"actions": [{"move": "no-op", "view": None, "note": "wait"}, {"w": "yes", "d": 0}]},
            ["fixed", "w"],
        ),
        ({"actions": [[1, 0, 0, 0, 0, 1, 0, 0]]}, ["w+j"]),
        ({"action_seq": ["w", "idle", "j"], "mode": "matrix_game"}, ["w+j"]),
        ({"actions": ["pan_left", "fixed", "push_in"], "mode": "matrix_game"}, ["j", "idle", "w"]),
    ],
)
def test_strict_payloads(payload, tokens, tmp_path):
    found = CameraRequest.from_sample(with_actions(tmp_path, payload))
    assert found.moves == request_for(*tokens).moves


@pytest.mark.parametrize(
    ("payload", "message"),
    [
        ({"actions": [{"action": "forward"}]}, "has no known key"),
        ({"actions": [{"dx": 0, "frame": 0}]}, "has no known key"),
        ({"actions": [{"w": 1, "d": "maybe"}]}, "true or false"),
        ({"actions": [{"move": "uncertain"}]}, "move_uncertain"),
        ({"actions": ["w", "j"], "action_frame_counts": [5]}, "2 positive numbers"),
        (["w"], "not a JSON object"),
    ],
)
def test_strict_refuses_what_the_benchmark_guesses(payload, message, tmp_path):
    sample = with_actions(tmp_path, payload, camera_path="push_in")
    with pytest.raises(SampleError, match=rf"clip_actions\.json.*{message}"):
        CameraRequest.from_sample(sample)


def test_the_benchmark_policy_names_what_it_drops(tmp_path):
    score = judge("native_intended", motion(), camera_path="pedestal_up, push_in")
    assert (score.warnings, score.details["dropped_tokens"]) == (
        ["dropped_tokens"],
        ["pedestal_up"],
    )
    sample = with_actions(
        tmp_path, {"actions": ["w+jump", "foward_left", "idle+d", "go_back", "wa+j"]}
    )
    assert judge("native_intended", motion(), sample).details["dropped_tokens"] == [
        "jump",
        "foward_left",
        "wa",
    ]
    sample = with_actions(tmp_path, ["w"], camera_path="push_in")
    assert judge("native_intended", motion(), sample).warnings == ["ignored_action_files"]
    assert judge("native_intended", motion(), camera_path="push_in").warnings == []


@pytest.mark.parametrize(
    ("counts", "warned"), [([24, 25], False), ([49], True), ([9, 0], True), ([100, 60], True)]
)
def test_the_benchmark_policy_says_when_frame_counts_do_not_fit(counts, warned, tmp_path):
    sample = with_actions(tmp_path, {"actions": ["w", "j"], "action_frame_counts": counts})
    assert judge("native_intended", motion(), sample).warnings == ["frame_count_mismatch"] * warned


@POLICIES
def test_the_row_outranks_a_file_beside_the_video(policy, tmp_path):
    assert labels(policy, with_actions(tmp_path, {"actions": ["s"]}, actions=["w"])) == ["w"]
    (tmp_path / "own.json").write_text('{"actions": ["j"]}')
    sample = with_actions(tmp_path, {"actions": ["s"]}, actions=str(tmp_path / "own.json"))
    assert labels(policy, sample) == ["j"]


@POLICIES
def test_a_sample_with_an_id_policy_has_only_its_bound_record(policy, tmp_path):
    (tmp_path / "generation_records.jsonl").write_text('{"sample_id": "a", "actions": ["s"]}')
    (tmp_path / "spec.json").write_text('{"actions": ["j"]}')
    fields = {"sample_id_policy": "content_v2", "camera_path": "push_in"}
    video = tmp_path / "image_static" / "a.mp4"
    assert labels(policy, Sample("a", video, fields=fields)) == ["push_in"]
    fields["prediction_binding"] = {
        "predictions_root": "/moved/away",
        "path": "/moved/away/image_static/a.mp4",
        "generation_record": {"action_spec_path": "/moved/away/spec.json"},
    }
    assert labels(policy, Sample("a", video, fields=fields)) == ["j"]


@POLICIES
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("clip_actions.json", '\ufeff{\r\n"actions": ["W", "Arrow Left"]\r\n}\r\n'),
        ("clip.ACTIONS.JSON", '{"Actions": ["w", "arrow_left"]}'),
        (
            "Generation_Records.jsonl",
            '\ufeff\r\n{"Prediction_Path": "D:\\\\out\\\\clip.mp4", "actions": ["w", "arrow_left"]}'
            "\r\n\r\n",
        ),
    ],
)
def test_action_files_as_windows_saves_them(policy, name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    assert labels(policy, Sample("id", tmp_path / "clip.mp4")) == ["w", "arrow_left"]


def test_a_folder_of_frames_keeps_the_dots_in_its_name(tmp_path):
    (tmp_path / "take.2").mkdir()
    (tmp_path / "take.2_actions.json").write_text('{"actions": "w"}')
    assert labels("native_intended", Sample("id", tmp_path / "take.2")) == ["w"]


@POLICIES
def test_a_pinned_request_ignores_action_files(policy, tmp_path):
    pinned = {"sample_id_policy": "retained_video_camera_intent_v1", "camera_path": "pan_left"}
    assert labels(policy, with_actions(tmp_path, {"actions": ["w"]}, **pinned)) == ["pan_left"]


@POLICIES
def test_a_broken_record_fails_only_the_videos_that_it_may_belong_to(policy, tmp_path):
    records = '{"sample_id": "a", "actions": ["w"]}\n{"sample_id": "b", "act'
    (tmp_path / "generation_records.jsonl").write_text(records)
    assert labels(policy, Sample("a", tmp_path / "a.mp4")) == ["w"]
    with pytest.raises(SampleError, match=r"generation_records\.jsonl, line 2"):
        labels(policy, Sample("b", tmp_path / "b.mp4", fields={"camera_path": "push_in"}))


def test_records_are_read_once_until_they_change(tmp_path, monkeypatch):
    def write(action):
        lines = (json.dumps({"sample_id": name, "actions": [action]}) for name in "abc")
        (tmp_path / "generation_records.jsonl").write_text("\n".join(lines))
        os.utime(tmp_path, (1e9, 1e9))

    def requested():
        samples = (Sample(name, tmp_path / f"{name}.mp4") for name in "abc")
        return [CameraRequest.from_sample(sample).moves[0].label for sample in samples]

    def spy_on(method):
        def spy(*args, **options):
            calls.append(method.__name__)
            return method(*args, **options)

        monkeypatch.setattr(Path, method.__name__, spy)

    calls = []
    spy_on(Path.open)
    write("w")
    assert requested() == ["w"] * 3
    write("back")
    assert requested() == ["back"] * 3
    assert calls.count("open") == 4  # Each is written, then read.


words = st.sampled_from(
    ["w", "j", "idle", "pan_left", "move", "view", "1", "{'w': true}", "{[]: 1}"]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=6) | words,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
keys = ["key_order", "action_frame_counts", "num_frames", "mouse_condition", "mode"]
payloads = st.fixed_dictionaries(
    {"actions": st.lists(words, max_size=4) | values}, optional=dict.fromkeys(keys, values)
)


@POLICIES
@seeded
@given(payload=payloads)
def test_any_payload_gives_segments_that_cover_the_video_or_a_message(
    policy, payload, tmp_path_factory
):
    sample = with_actions(tmp_path_factory.getbasetemp(), payload)
    with contextlib.suppress(SampleError, NotApplicable):
        details = judge(policy, motion(count=9), sample).details
        segments = details.get("segments") or details["native_intent_segments"]
        starts = [segment["start_frame"] for segment in segments]
        assert [*starts, 8] == [0, *(segment["end_frame"] - 1 for segment in segments)]


@settings(seeded, max_examples=50)
@given(
    tokens=st.lists(st.sampled_from(MOVES), min_size=1, max_size=5),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    joint=st.sampled_from("_- "),
    separator=st.sampled_from([",", ", ", ";", " | "]),
)
def test_any_typed_camera_path_is_the_clean_one(tokens, case, joint, separator):
    typed = separator.join(case(token.replace("_", joint)) for token in tokens)
    found = CameraRequest.from_sample(Sample("clip", fields={"camera_path": typed}))
    assert found == request_for(*tokens)


def test_dreamx_actions_are_understood(footage, tmp_path):
    for payload in json.loads((footage / "pose_files" / "dreamx_actions.json").read_text()):
        sample = with_actions(tmp_path, payload)
        for policy in ("native_intended", "strict_intent"):
            assert labels(policy, sample) == payload["action_seq"]
