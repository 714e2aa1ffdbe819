"""Metrics of a whole set, through the plugin that the manual shows."""

import itertools
import re
from pathlib import Path

import attrs
import numpy as np
import pytest
from process_group import as_first_rank

import worldatlas_core as wa
from worldatlas_core._engine.sets import estimates
from worldatlas_core._engine.sets.estimates import Points, estimate, floor
from worldatlas_core.testing import check_metric

PAGE = Path(__file__).parent.parent / "docs" / "distribution.md"
PLUGIN = re.search(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
GAP = "colour_gap"
BROKEN = np.zeros((1, 8, 8, 3), np.uint8)


@pytest.fixture(autouse=True)
def measured(install_plugin, monkeypatch):
    """Install the plugin. Returns a list that grows with each video that this process measures."""
    install_plugin("colour_gap_plugin", PLUGIN)
    backend = __import__("colour_gap_plugin").MeanColour
    calls, measure = [], backend.measure
    monkeypatch.setattr(backend, "measure", lambda *given: calls.append(1) or measure(*given))
    return calls


def clips(level, count=8, seed=0, name="v"):
    colours = np.random.default_rng(seed).normal(level, 4, (count, 3)).astype(np.uint8)
    return {f"{name}{n}": np.tile(colour, (2, 8, 8, 1)) for n, colour in enumerate(colours)}


REAL = clips(100, 16, seed=9, name="real")


def score(videos, model="model", reference=REAL, **options):
    if "out" in options:  # Else the cache would hide what a run folder fails to keep.
        options["settings"] = {"run.cache": False}
    return wa.score(videos, metrics=GAP, model=model, reference=reference, **options)


def gap(videos, real=REAL):
    ours, theirs = (np.mean(list(one.values()), axis=(0, 1, 2, 3)) for one in (videos, real))
    return pytest.approx(np.linalg.norm(ours - theirs))


def saved(folder, videos):
    """As frames, which keep their colours exactly."""
    import cv2

    for name, clip in videos.items():
        (folder / name).mkdir(parents=True)
        for index, frame in enumerate(clip):
            cv2.imwrite(str(folder / name / f"{index}.png"), frame[..., ::-1])
    return folder


def verdict(baseline, run, **options):
    (difference,) = wa.compare(baseline, run, **options).differences
    return difference.verdict


def test_the_manuals_plugin_gives_a_value_an_interval_and_a_floor(tmp_path):
    assert len(PLUGIN.splitlines()) <= 30
    run = score(clips(120), out=tmp_path)
    scalars = run.scalars()
    assert scalars[GAP] == gap(clips(120))
    assert (
        scalars[f"{GAP}.floor"] < 8 < scalars[f"{GAP}.low"] < 20 * 3**0.5 < scalars[f"{GAP}.high"]
    )
    assert (scalars[f"{GAP}.videos"], scalars["videos"], run.failed) == (8, 8, False)
    assert wa.read_run(tmp_path) == run
    for source in (run, tmp_path):
        board = wa.leaderboard(source)
        (cell,) = board.cells
        assert not board.warnings
        ends = scalars[f"{GAP}.low"], scalars[f"{GAP}.high"]
        assert (cell.score, cell.interval) == (scalars[GAP], ends)
        assert (cell.floor, cell.floor_count) == (scalars[f"{GAP}.floor"], 8)


def test_the_manuals_plugin_keeps_the_contract():
    check_metric(GAP)


def test_from_the_command_line_to_every_output(worldatlas, tmp_path, measured):
    for name, videos in {"real": REAL, "step_1": clips(140), "step_2": clips(110)}.items():
        saved(tmp_path / "videos" / name, videos)
    options = ["--reference", "videos/real", "--metrics", GAP, "--set", "run.cache=false"]
    said = worldatlas("score", "--each", *tmp_path.glob("videos/*"), *options)
    assert (said.exit_code, len(measured)) == (0, 16 + 8 + 8)
    value = wa.read_run("runs/step_2").scalars()[GAP]
    assert value == gap(clips(110))
    shown = f"{value:.4g}"
    assert f"of step_2 is {shown} (95% interval" in said.stdout
    runs = ["runs/step_2", "runs/step_1"]
    table = worldatlas("leaderboard", *runs).stdout
    assert all(text in table for text in (shown, "Clearly the best: step_2", "Floor"))
    assert rf"\textbf{{{value:.2f}}}" in worldatlas("leaderboard", *runs, "--latex").stdout
    board = wa.leaderboard(runs)
    cell = next(one for one in board.cells if one.model == "step_2")
    drawn = wa.plot(runs, "figures")[0].read_text()
    for text in (table, board.to_latex(), board.to_markdown(wide=True), drawn):
        assert f"{cell.numeric_count} videos" in text
        assert f"floor {cell.floor:.2f} at {cell.floor_count}" in text
        assert "out of 100" not in text
    assert worldatlas("compare", *runs, "--fail-on-drop").exit_code == 1
    assert worldatlas("compare", *runs[::-1], "--fail-on-drop").exit_code == 0
    assert worldatlas("report", *runs, "--out", "report").exit_code == 0
    assert shown in Path("report/index.html").read_text()
    assert worldatlas("plot", *runs, "--out", "figures").exit_code == 0
    assert any(Path("figures").iterdir())


def test_resuming_measures_only_what_changed(tmp_path, measured):
    out, real = tmp_path / "run", saved(tmp_path / "real", REAL)
    first = score(clips(120), reference=real, out=out)
    measured.clear()
    assert score(clips(120), reference=None, out=out) == first
    assert not measured
    more = clips(50, 1, name="more")
    saved(real, more)
    assert score(clips(120), reference=real, out=out).scalars()[GAP] == gap(clips(120), REAL | more)
    assert len(measured) == 1


def test_a_stopped_job_keeps_the_real_videos_that_it_measured(tmp_path, measured, monkeypatch):
    from worldatlas_core._io.progress import Progress

    def stop(*_, **__):
        if len(measured) == 10:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Progress, "finish", stop)
        with pytest.raises(KeyboardInterrupt):
            score(clips(120), out=tmp_path)
    assert score(clips(120), out=tmp_path).scalars()[GAP] == gap(clips(120))
    assert len(measured) == 16 + 8


def test_another_job_in_the_folder_loses_nothing(tmp_path, backend_log):
    value = score(clips(120), out=tmp_path).scalars()[GAP]
    other = wa.score(clips(120), metrics="brightness", model="model", out=tmp_path)
    assert other.scalars()[GAP] == value
    with pytest.raises(wa.UsageError, match="Give the reference again"):
        score(clips(120), reference=None, out=tmp_path)
    with pytest.raises(wa.UsageError, match="Name one with --metrics"):
        wa.score(clips(120), metrics="brightness", reference=REAL)


def test_shards_and_workers_give_the_same(tmp_path, measured):
    whole = score(clips(120))
    measured.clear()
    shards = [score(clips(120), shard=f"{n}/2", out=tmp_path / str(n)) for n in range(2)]
    assert len(measured) == 16 + 8
    assert GAP not in shards[0].scalars()
    merged = wa.merge([one.folder for one in shards], tmp_path / "all")
    assert merged.scalars() == wa.read_run(merged.folder).scalars() == whole.scalars()
    assert score(clips(120), workers=2, out=tmp_path / "w").scalars() == whole.scalars()
    score(clips(120), reference=clips(9), shard="1/2", out=tmp_path / "1")
    with pytest.raises(wa.UsageError, match="differ in their reference"):
        wa.merge([one.folder for one in shards], tmp_path / "mixed")


@pytest.mark.parametrize("split", [False, True])
def test_ranks_pass_the_whole_reference_or_their_part(monkeypatch, split):
    videos, real = list(clips(120).items()), list(REAL.items())
    parts = [
        score(dict(videos[n::2]), reference=dict(real[n::2] if split else real)) for n in (0, 1)
    ]
    as_first_rank(monkeypatch, *parts)
    assert wa.gather(parts[0]).scalars() == score(clips(120)).scalars()


def test_the_ground_truth_is_the_default_and_counts_once():
    truth = dict(itertools.islice(REAL.items(), 4))
    samples = [
        wa.Sample(name, frames=clip, fields={"gt_video": real.copy()})
        for (name, clip), real in zip(clips(120).items(), [*truth.values()] * 2, strict=True)
    ]
    run = score(samples, reference=None)
    assert run.scalars()[GAP] == gap(clips(120), truth)
    assert wa.leaderboard(run).cells[0].reference_count == 4


def test_without_real_videos_there_is_no_value(measured):
    run = score(clips(120), reference=None)
    assert {row.metrics[GAP].eligibility_status for row in run.rows} == {"not_applicable"}
    assert (measured, run.failed, GAP in run.scalars()) == ([], False, False)
    run = score(clips(120), reference={"a": BROKEN})
    assert run.failed
    assert GAP not in run.scalars()
    assert "no video of the reference" in wa.leaderboard(run).unscored[0].reason


def test_verdicts():
    base = score(clips(120), "base")
    assert verdict(base, score(clips(140))) == "worse"
    assert verdict(base, score(clips(140)), margin=200) == "no clear difference"
    assert verdict(base, score(clips(105, name="other"))) == "better"
    assert verdict(base, score(clips(120))) == "no clear difference"
    assert verdict(base, score(clips(120, seed=1))) == "no clear difference"
    assert verdict(score(clips(120, 4), "few"), score(clips(140, 4))) == "too few videos"


def test_unlike_terms_are_not_comparable():
    base = score(clips(120), "base")
    for other in (
        score(clips(105, 12, name="other")),
        score(clips(105), reference=clips(100, 16, name="real")),
    ):
        assert verdict(base, other) == "not comparable"
        assert not any(c.comparable or c.rank for c in wa.leaderboard([base, other]).cells)
    assert verdict(base, score(clips(105), settings={"frames.count": 2})) == "not comparable"
    (more,) = wa.compare(base, score(clips(120, 12))).differences
    assert (more.common_count, more.difference) == (8, 0)


def test_failing_on_hard_videos_gains_nothing():
    hard = clips(105) | clips(250, 2, name="hard")
    base, rival = score(hard, "base"), score(clips(130) | clips(250, 2, name="hard"), "rival")
    shirker = score(hard | {"hard0": BROKEN, "hard1": BROKEN}, "shirker")
    assert shirker.scalars()[GAP] < base.scalars()[GAP]
    assert verdict(base, shirker) == verdict(rival, shirker) == "incomplete"
    assert verdict(base, score(clips(105))) == "incomplete"
    assert verdict(base, shirker, common=True) == "no clear difference"
    padded = score(clips(105, 10, name="other") | {"a": BROKEN, "b": BROKEN}, "padded")
    assert verdict(rival, padded) == "incomplete"
    ranks = {cell.model: cell.rank for cell in wa.leaderboard([shirker, rival, base]).cells}
    assert ranks == {"base": 1, "rival": 2, "shirker": None}
    common = wa.leaderboard([shirker, rival, base], common=True).cells
    assert [(cell.rank, cell.numeric_count) for cell in common] == [(1, 8), (1, 8), (3, 8)]


def test_more_seeds_of_the_same_cases_do_not_narrow_the_interval():
    seeds = {f"{name}-{seed}": clip for name, clip in clips(120).items() for seed in range(3)}
    once, thrice = (wa.leaderboard(score(videos)).cells[0] for videos in (clips(120), seeds))
    assert thrice.interval == pytest.approx(once.interval)


def test_videos_pair_by_case_if_their_ids_differ():
    def stamped(videos, time):
        return score({f"{name}_20260101_{time}": clip for name, clip in videos.items()}, time)

    base = stamped(clips(120), "120000")
    (same,) = wa.compare(base, stamped(clips(120, 9), "130000")).differences
    assert (same.common_count, same.interval) == (8, (0, 0))


def test_damaged_features_count_as_a_failure():
    run = score(clips(120))
    result = attrs.evolve(run.rows[0].metrics[GAP], details={"features": "?"})
    rows = (attrs.evolve(run.rows[0], metrics={GAP: result}), *run.rows[1:])
    (cell,) = wa.leaderboard(attrs.evolve(run, rows=rows)).cells
    assert (cell.numeric_count, cell.failed_count) == (7, 1)


class Product(wa.KernelDistance):
    def kernel(self, first, second):
        return (first @ second.T) ** 2


def test_a_kernel_distance_leaves_out_pairs_of_one_case(monkeypatch):
    source = np.random.default_rng(0)
    videos = Points(source.normal(size=(12, 3)).astype("f4"), [*"aabbccddeeff"])
    real = Points(source.normal(size=(7, 3)).astype("f4"), [*"abcdefa"])

    def by_hand(without):
        def mean(one, other):
            pairs = itertools.product(*(zip(s.vectors, s.cases, strict=True) for s in (one, other)))
            return np.mean(
                [(x @ y) ** 2 for (x, a), (y, b) in pairs if without != a != b != without]
            )

        return mean(videos, videos) + mean(real, real) - 2 * mean(videos, real)

    monkeypatch.setattr(estimates, "_BLOCK", 5)
    found = estimate(Product(), videos, real)
    assert found.value == pytest.approx(by_hand(None), abs=1e-5)
    assert sorted(found.without) == pytest.approx(sorted(map(by_hand, "abcdef")), abs=1e-5)
    others = ([n for n, own in enumerate(videos.cases) if own != case] for case in "abcdef")
    alone = [estimate(Product(), videos.take(rows), real).value for rows in others]
    assert sorted(found.without_own) == pytest.approx(sorted(alone))


def test_the_floor_has_the_models_count_if_the_reference_allows():
    class Counts(wa.Distance):
        def between(self, videos, real):
            return 100 * len(videos) + len(real)

    def points(count):
        return Points(np.zeros((count, 1), "f4"), [str(n) for n in range(count)])

    assert floor(Counts(), points(8), points(30)) == (822, 8, 22, None, 0)
    assert floor(Counts(), points(8), points(8)) == (404, 4, 4, 404, 0)
    assert floor(Counts(), points(8), points(3)) is None
    ours, theirs = (score(clips(120, n), reference=clips(9, 8)).scalars() for n in (7, 8))
    assert ours[f"{GAP}.floor"] == theirs[f"{GAP}.floor"]
