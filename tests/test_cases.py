"""Cases, prompts and ground truth, from the names and files that generators write."""

import json

import numpy as np
import pytest
from grey_clips import grey, write_grey

import worldatlas_core as wa
from worldatlas_core._io.cases import find_cases, stated_case, stated_in
from worldatlas_core._io.inputs.gt_videos import with_gt_videos
from worldatlas_core._io.inputs.selection import collect
from worldatlas_core._io.inputs.subsets import limited


def write(root, files):
    for name, text in (files if isinstance(files, dict) else dict.fromkeys(files, "")).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return root


def cases_of(run):
    return find_cases({row.sample_id: stated_case(row) for row in run.rows})


@pytest.mark.parametrize(
    "cases",
    [
        {f"{prompt}-{n}": prompt for prompt in ("A house.", "Mach-3") for n in range(5)},
        {"a-0": "a", "b-0": "b"},
        {"a-0": "a", "a-1": "a", "b-0": "b", "b-1": "b", "c-1": "c", "take-24": "take-24"},
        {f"episode-{n}": f"episode-{n}" for n in range(10)},
        {f"episode-{n}": f"episode-{n}" for n in range(3)} | {"intro": "intro"},
        {name: name for name in ("a-1", "a-2", "b-1", "b-2", "a_0", "b_0", "linseed7")},
        {
            "t2v-1.3B_832*480_1_1_A_cat_20250301_120000": "A cat",
            "t2v-14B_1280x720_8_1_A_cat_20250301_121500": "A cat",
            "t2v-A14B_1280*720_8_3_cats_20250801_090000": "3 cats",
            "ti2v-5B_1280*704_1_4_cats_20250801_091000": "4 cats",
        },
        {
            "2024-12-05-10:11:12_seed123_A cat": "A cat",
            "2024-12-05-10-14-59_seed9_A cat": "A cat",
            "2024-12-05-10:20:00_seed123_A dog": "A dog",
        },
        {"seed0/a": "a", "seed1/a": "a", "b_seed7": "b"},
        {name: name for name in ("drive_20240101_120000", "drive_20240101_130000")},
    ],
)
def test_names_give_the_case(cases):
    assert find_cases(dict.fromkeys(cases)) == cases


def test_a_case_is_the_field_or_else_all_that_was_given():
    fields = {
        "a": {"prompt": "A  cat\n", "seed": 1},
        "b": {"prompt_target": "A cat", "seed": 2},
        "c": {"prompt": "A cat", "camera_path": ["push_in", "pan_left"]},
        "d": {"prompt": "A cat", "camera_path": "push_in,pan_left"},
        "e": {"prompt": "A cat", "gt_video": "/data/ep1/rgb.mp4"},
        "f": {"prompt": "A cat", "gt_video": "../ep2/rgb.mp4"},
        "g": {"prompt": "A cat", "case": 7},
    }
    found = find_cases({name: stated_in(own) for name, own in fields.items()})
    moved, true = "A cat (push_in, pan_left)", "A cat (ep{}/rgb.mp4)"
    assert [*found.values()] == ["A cat"] * 2 + [moved] * 2 + [*map(true.format, "12"), "7"]


def test_names_like_seeds_stay_apart_if_their_ground_truth_differs():
    names = ["a-0", "a-1", "b-0", "b-1"]
    found = find_cases({name: stated_in({"gt_video": f"{name}.mp4"}) for name in names})
    assert list(found.values()) == names


def test_ground_truth_in_memory_sets_one_prompts_cases_apart(score):
    samples = [
        wa.Sample(name, frames=grey(1, 2), fields={"prompt": "lift", "gt_video": grey(level, 2)})
        for name, level in zip("abc", (1, 1, 9), strict=True)
    ]
    found = cases_of(score(samples))
    assert found["a"] == found["b"] != found["c"]


def test_a_limit_takes_the_same_cases_whatever_the_times():
    def taken(hour):
        names = [f"t2v-14B_832*480_1_1_p{n}_20250301_{hour}0{n}00" for n in range(9)]
        return [one.id.split("_")[4] for one in limited(list(map(wa.Sample, names)), 3)]

    assert taken(10) == taken(11)


def truths(tmp_path, predictions, true, case=None):
    samples, _ = collect(write(tmp_path / "model", predictions))
    found = with_gt_videos(samples, write(tmp_path / "true", true), case)
    return {one.id: one.file("gt_video") and one.file("gt_video").name for one in found}


def test_seeds_find_their_truth_and_the_rest_is_named(tmp_path, caplog):
    found = truths(tmp_path, ["clip1-0.mp4", "clip1-1.mp4", "x.mp4"], ["clip1.mp4", "y.mp4"])
    assert found == {"clip1-0": "clip1.mp4", "clip1-1": "clip1.mp4", "x": None}
    assert "predictions found no ground truth: x." in caplog.text
    assert "videos found no prediction: y." in caplog.text


def test_two_truths_are_ambiguous(tmp_path):
    with pytest.raises(wa.UsageError, match=r"a is ambiguous.*a\.mp4 or .*a\.webm"):
        truths(tmp_path, ["a.mp4"], ["a.mp4", "a.webm"])


def test_physics_iq_pairs_by_a_pattern_which_the_run_keeps(score, tmp_path):
    for number in ("0001", "0002"):
        write_grey(tmp_path / f"model/{number}_perspective-left_trimmed-ball.mp4")
        write_grey(tmp_path / f"true/{number}_testing-videos_30FPS_take-1_trimmed-ball.mp4")
    job = {"gt_videos": tmp_path / "true", "out": tmp_path / "run"}
    with pytest.raises(wa.UsageError, match="--case REGEX"):
        score(tmp_path / "model", **job)
    for pattern, cause in [("(", "regular expression"), (r"\d+", "brackets"), ("(z)", "none of")]:
        with pytest.raises(wa.UsageError, match=cause):
            score(tmp_path / "model", case=pattern, **job)
    score(tmp_path / "model", case=r"^(\d+)_", **job)
    run = score(tmp_path / "model", out=tmp_path / "run")
    assert list(cases_of(run).values()) == ["0001", "0002"]
    assert all(f"{row.fields['case']}_testing" in row.fields["gt_video"] for row in run.rows)


def prompts(*inputs):
    return {one.id: one.fields.get("prompt") for one in collect(list(inputs))[0]}


def test_cosmos_has_its_prompts_and_loses_its_control_videos(tmp_path, caplog):
    videos = ["a", "a_control_edge", "a_mask_edge", "b", "c", "c_control_arm", "no_control_seg"]
    write(tmp_path, [f"{name}.mp4" for name in videos])
    texts = {
        "a.txt": "\ufeffA robot/arm,\r\nslowly\r\n",
        "b.txt": "[Prompt]\nA road\n[Negative Prompt]\nblurry\n",
        "c.txt": "https://example.org/watch\n" + " ".join(map(str, np.linspace(0, 1, 19))),
        "a.json": '{"name": "a", "seed": 1}',
    }
    expected = {"a": "A robot/arm,\nslowly", "b": "A road", "c": None, "c_control_arm": None}
    assert prompts(write(tmp_path, texts)) == expected
    assert "Skipped 5 files" in caplog.text


def test_vbenchs_map_is_found_beside_the_videos_or_given(tmp_path):
    folder = write(tmp_path / "videos", ["x/a.mp4", "y/a.mp4", "b.mp4"])
    entries = {"videos/x/a.mp4": "A cat", "videos\\y\\a.mp4": "A dog"}
    write(tmp_path, {"map.json": json.dumps(entries), "videos/p.json": '{"/old/b.mp4": "猫"}'})
    assert prompts(folder) == {"b": "猫", "x/a": None, "y/a": None}
    assert prompts(folder, tmp_path / "map.json") == {"b": "猫", "x/a": "A cat", "y/a": "A dog"}
    write(folder, {"alone.json": '{"x/a.mp4": "A cow"}'})
    assert prompts(folder / "alone.json") == {"a": "A cow"}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"v/a.txt": "A cat", "v/p.json": '{"a.mp4": "A dog"}'}, "different prompts"),
        ({"map.json": '{"z.mp4": "A dog"}'}, "no prompt for any"),
        ({"map.json": '{"x/a.mp4": "A dog", "y/a.mp4": "A cat"}'}, "several prompts"),
        ({"map.json": '["A dog"]'}, "does not map"),
    ],
)
def test_unclear_prompts_stop_the_job(tmp_path, files, cause):
    write(tmp_path, files | {"v/a.mp4": ""})
    with pytest.raises(wa.UsageError, match=cause):
        prompts(tmp_path / "v", *tmp_path.glob("map.json"))
