import functools

import attrs
import pytest
from content_loops import Alignment
from content_models import TOKENS, clip_of, scored

import worldatlas_core as wa
from worldatlas_content import PromptSimilarity
from worldatlas_content._backends import prompts
from worldatlas_content._backends.frames import evenly, pick
from worldatlas_content._policies import Anchors, anchors
from worldatlas_core.testing import write_video

PROMPT = {"prompt": "A Cow walks"}
aligned = functools.partial(scored, "prompt_alignment", fields=PROMPT)


@pytest.mark.parametrize("kind", ["xclip", "clip", "siglip", "siglip2"])
def test_it_equals_a_plain_loop(tiny, kind):
    loop, backend = Alignment(tiny(kind)), "xclip" if kind == "xclip" else "clip"
    for frames in (clip_of(17), clip_of(3)):
        result = aligned(frames, backend=backend, checkpoint=tiny(kind))
        assert result.raw == pytest.approx(loop(frames, "A Cow walks").mean(), abs=1e-5)
        assert (result.details["network"], result.warnings) == (f"tiny-{kind}", ())


def test_the_official_profile_has_the_benchmarks_frames_and_formula(tiny):
    frames, settings = clip_of(81), {"profile": "official", "checkpoint": tiny("clip")}
    fields = {"prompt_target": " a cow\n", "prompt": "something else"}
    result = aligned(frames, fields=fields, published_weights=True, **settings)
    cosines = Alignment(tiny("clip"))(frames[[15, 36, 51, 80]], "a cow")
    assert result.raw == result.normalized == pytest.approx(cosines.mean(), abs=1e-5)
    assert result.details["frames"] == [15, 36, 51, 80]
    assert (result.backend, result.eligibility_status) == ("clip", "official")
    assert aligned(frames, **settings).eligibility_status == "diagnostic"
    assert (anchors(2, "a"), anchors(4, "b")) == ([0, 1], [0, 1, 2, 3])


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"has_instruction": False}, "not_applicable"),
        ({"conditioning_strategy": "self"}, "not_applicable"),
        ({"evaluation_start_ratio": 0.25, "fps": 8, "duration_seconds": 3}, "official"),
        ({"evaluation_start_ratio": 0.25, "fps": 8, "duration_seconds": 2}, "diagnostic"),
    ],
)
def test_the_benchmarks_conditions(tiny, fields, status):
    settings = {"profile": "official", "checkpoint": tiny("clip"), "published_weights": True}
    assert aligned(clip_of(), fields=PROMPT | fields, **settings).eligibility_status == status


def test_only_the_benchmarks_policy_depends_on_the_name(tiny):
    for profile, distinct in (("embedded", 1), ("official", 2)):
        settings = {"profile": profile, "backend": "clip", "checkpoint": tiny("clip")}
        seen = {tuple(aligned(clip_of(), name=n, **settings).details["frames"]) for n in "ab"}
        assert len(seen) == distinct


@pytest.mark.parametrize("prompt", [None, " ", float("nan")])
def test_without_a_prompt_it_does_not_apply_and_needs_no_weights(prompt, caplog):
    result = aligned(clip_of(2), fields={"prompt": prompt}, checkpoint="absent")
    assert (result.eligibility_status, result.raw) == ("not_applicable", None)
    assert "cannot run" not in caplog.text


def test_a_cut_prompt_is_marked_and_another_prompt_is_measured_anew(tiny):
    fits, cut, other = (
        aligned(clip_of(2), fields={"prompt": prompt}, checkpoint=tiny("xclip"))
        for prompt in ("a " * (TOKENS - 2), "a " * (TOKENS - 1), "b")
    )
    assert (fits.warnings, cut.warnings) == ((), ("prompt_truncated",))
    assert (cut.details["prompt_tokens"], cut.details["prompt_tokens_read"]) == (TOKENS + 1, TOKENS)
    assert fits.raw == cut.raw != other.raw
    assert fits.details["asked"] != other.details["asked"]


@pytest.mark.parametrize(("header", "passes"), [(30, 1), (0, 2), (29, 2), (400, 2)])
def test_a_wrong_header_costs_a_second_pass_and_changes_nothing(header, passes):
    made = []

    def decode():
        made.append(1)
        return iter(range(30))

    picked = pick(decode(), wa.Context(frame_count=header, again=decode), 8, str)
    assert (picked, len(made)) == ([(n, str(n)) for n in evenly(30, 8)], passes)


def test_the_second_pass_has_the_frames_of_the_first(tiny, tmp_path, monkeypatch):
    def misled(frames, context, *more):
        assert context.frame_count == 16
        return pick(frames, attrs.evolve(context, frame_count=5), *more)

    video = wa.Sample("a", write_video(tmp_path / "a.mp4", clip_of()), fields=PROMPT)
    settings = {"prompt_alignment.checkpoint": tiny("xclip"), "frames.start": 1, "run.cache": False}
    once = wa.score(video, metrics="prompt_alignment", settings=settings).rows[0]
    monkeypatch.setattr(prompts, "pick", misled)
    twice = wa.score(video, metrics="prompt_alignment", settings=settings).rows[0]
    assert once.metrics == twice.metrics
    assert twice.metrics["prompt_alignment"].details["frames"] == [0, 2, 4, 6, 9, 11, 13, 15]


def test_the_benchmark_counts_a_negative_cosine_as_zero():
    policy, sample = Anchors(), wa.Sample("a", fields=PROMPT)
    evidence = PromptSimilarity([0, 1], [-0.2, 0.3])
    assert policy.score(evidence, policy.request(sample), wa.VideoInfo(8, 8, 2, 2)).raw == 0.15


def test_the_report_does_not_call_a_cosine_weak(tiny, tmp_path):
    sample, table = wa.Sample("a", frames=clip_of(2), fields=PROMPT), {"checkpoint": tiny("xclip")}
    wa.score(sample, metrics="prompt_alignment", settings={"prompt_alignment": table}, out=tmp_path)
    wa.report([tmp_path], out=tmp_path / "report")
    page = (tmp_path / "report" / "index.html").read_text("utf-8")
    assert "far below 100" in page
    assert "weakest" not in page
