"""The case is the unit of means, intervals, ranks and verdicts."""

import csv
import json

import numpy as np
import pytest
from report_runs import words
from stored_runs import AEPE, aepe, failure, rot_err, rows, strict, trajan, video, write_run

import worldatlas_core as wa
from worldatlas_core.testing import render_clip

PROMPTS = np.linspace(0.3, 0.8, 6)
BEST = {"trajan.seeds": "best"}


def seeded(folder, cases, result=strict, name="p{case}-{seed}", prompt=None):
    """A run with a list of its seeds' values for each case. None is a failure."""
    content = [
        {
            "sample_id": name.format(case=case, seed=seed),
            "fields": {"prompt": prompt.format(case=case)} if prompt else {},
            "metrics": failure("trajan", "lost") if value is None else result(value),
            "video": video(),
        }
        for case, values in enumerate(cases)
        for seed, value in enumerate(values)
    ]
    return write_run(folder, content)


def test_seeds_that_agree_add_no_certainty(tmp_path):
    changes = np.array([0.06, 0.04, -0.03, 0.05, -0.02, 0.03])
    models = {"old": PROMPTS, "new": PROMPTS + changes}
    once = [write_run(tmp_path / "1" / n, rows(map(strict, own))) for n, own in models.items()]
    five = [seeded(tmp_path / "5" / n, [[one] * 5 for one in own]) for n, own in models.items()]
    (plain,), (found,) = (wa.compare(*runs).differences for runs in (once, five))
    assert (found.verdict, found.interval) == ("no clear difference", pytest.approx(plain.interval))
    assert (found.common_count, found.video_count, found.changed_most[0].sample_id) == (6, 30, "p0")
    for plain, cell in zip(*(wa.leaderboard(runs).cells for runs in (once, five)), strict=True):
        assert cell.interval == pytest.approx(plain.interval)
        assert (cell.case_count, cell.numeric_count) == (6, 30)


def test_tables_say_how_many_cases_and_videos(worldatlas, tmp_path):
    runs = [seeded(tmp_path / n, [[one] * k for one in PROMPTS]) for n, k in (("a", 3), ("b", 2))]
    board = wa.leaderboard(runs)
    assert "6 cases (12 to 18 videos)" in board.to_markdown(wide=True)
    assert "6/6 18/18" in " ".join(worldatlas("leaderboard", *runs).stdout.split())
    assert "6 18 and 12" in " ".join(worldatlas("compare", *runs).stdout.split())
    assert "mean over 6 cases, with 18 of its 18" in wa.report(runs, tmp_path / "site").read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"name": "p{case}_20250101_12000{seed}"}),
        ({"prompt": "a {case}"}, {"prompt": "a {case}", "name": "{seed}x{case}"}),
        ({"prompt": "a {case}"}, {}),
        ({"prompt": "a {case}"}, {"prompt": "a {case}, rewritten"}),
        ({"prompt": "a {case}", "name": "{case}x{seed}"}, {"name": "{case}x{seed}"}),
    ],
    ids=["names", "prompts", "one has prompts", "other prompts", "ids only"],
)
def test_models_pair_by_case_or_by_id(old, new, tmp_path):
    first = seeded(tmp_path / "old", [[one] * 3 for one in PROMPTS], **old)
    second = seeded(tmp_path / "new", [[one, one + 0.2] for one in PROMPTS], **new)
    (found,) = wa.compare(first, second).differences
    assert (found.verdict, found.common_count, found.lost_count) == ("better", 6, 0)
    assert (found.difference, found.interval[0]) == pytest.approx((10, 10))


def test_ids_that_only_number_the_prompts_do_not_join_them(tmp_path):
    def run(name, order):
        content = rows(map(strict, PROMPTS[order]))
        prompts = ({"fields": {"prompt": f"a {case}"}} for case in order)
        return write_run(tmp_path / name, list(map(dict.__or__, content, prompts)))

    (found,) = wa.compare(run("a", [0, 1, 2, 3, 4, 5]), run("b", [1, 2, 3, 4, 5, 0])).differences
    assert (found.common_count, found.interval) == (6, (0, 0))


def test_every_case_weighs_the_same_except_in_an_official_cell(tmp_path):
    cases = [[0.1, 0.2, 0.3], [0.8, None, None], [None] * 3]
    for name, result, mean in [("own", strict, 50), ("official", trajan, 35)]:
        run = seeded(tmp_path / name, cases, result)
        (cell,) = wa.leaderboard(run).cells
        assert (cell.score, 100 * cell.raw_mean) == pytest.approx((mean, mean))
        assert 100 * wa.read_run(run).scalars()["trajan"] == pytest.approx(mean)
        assert (cell.case_count, cell.expected_case_count, cell.failed_count) == (2, 3, 5)
    rival = seeded(tmp_path / "rival", [[0.4] * 3] * 2, trajan)
    assert [cell.model for cell in wa.leaderboard([run, rival]).cells] == ["rival", "official"]


def test_a_case_is_missing_only_without_any_video(tmp_path):
    full = seeded(tmp_path / "full", [[one] * 2 for one in PROMPTS])
    part = seeded(tmp_path / "part", [*([one, None] for one in PROMPTS[1:]), [None, None]])
    assert [cell.lost_count for cell in wa.leaderboard([full, part]).cells] == [0, 1]


def test_the_best_seed(worldatlas, tmp_path):
    cases = [[one, one + 0.1, one - 0.2] for one in PROMPTS]
    run = seeded(tmp_path / "a", cases, trajan)
    done = worldatlas("leaderboard", run, "--json", "--set", "trajan.seeds=best")
    (cell,) = json.loads(done.stdout)["cells"]
    assert cell["score"] == pytest.approx(65)
    assert (cell["status"], cell["variant"]) == ("diagnostic", "seeds=best")
    errors = seeded(tmp_path / "b", cases, rot_err)
    (lowest,) = wa.leaderboard(errors, settings={"rot_err.seeds": "best"}).cells
    assert lowest.score == pytest.approx(0.35)
    fewer = seeded(tmp_path / "c", [own[:2] for own in cases], trajan)
    (found,) = wa.compare(run, fewer, settings=BEST).differences
    assert (found.verdict, "a: 3, c: 2" in found.notes[0]) == ("not comparable", True)


def test_a_frozen_seed_does_not_pass_for_the_best(tmp_path):
    def result(score):
        return strict(score, motion=0 if score == 1 else 0.002)

    old = seeded(tmp_path / "old", [[one] * 5 for one in PROMPTS], result)
    new = seeded(tmp_path / "new", [[one] * 4 + [1] for one in PROMPTS], result)
    assert wa.compare(old, new, settings=BEST).differences[0].verdict == "less motion"


def test_a_run_keeps_its_choice_of_seeds_until_a_command_changes_it():
    truth = render_clip(frames=3, width=64, height=48)
    samples = [
        wa.Sample(f"{case}-{seed}", frames=truth ^ noise, fields={"gt_video": truth, "case": case})
        for case in "ab"
        for seed, noise in enumerate([1, 2])
    ]
    run = wa.score(samples, metrics="psnr", settings={"psnr.seeds": "best"})
    best, worst = 20 * np.log10([255, 255 / 2])
    assert [run.scalars()["psnr"], wa.leaderboard(run).cells[0].score] == pytest.approx([best] * 2)
    (cell,) = wa.leaderboard(run, settings={"psnr.seeds": "mean"}).cells
    assert cell.score == pytest.approx((best + worst) / 2)


@pytest.mark.parametrize(("count", "best"), [(1, False), (3, True)])
def test_one_video_is_never_best_and_a_tie_needs_a_test(count, best, tmp_path):
    runs = [
        write_run(tmp_path / name, rows([strict(score)] * count))
        for name, score in (("a", 0.9), ("b", 0.1))
    ]
    board = wa.leaderboard(runs)
    assert [(c.rank, c.best, c.tied_with_best) for c in board.cells] == [
        (1, best, False),
        (2, False, False),
    ]
    assert "be told" not in board.to_markdown()


def test_metrics_are_chosen_and_ordered(worldatlas, tmp_path):
    def run(name, error):
        results = [trajan(0.5, details={"motion": 0.01}) | aepe(error) | rot_err(1)] * 5
        return write_run(tmp_path / name, rows(results, video=video()))

    runs, chosen = [run("a", 0.1), run("b", 0.5)], ["rot_err", "trajan"]
    for order in (chosen, chosen[::-1]):
        board = wa.leaderboard(runs, metrics=order)
        assert [cell.metric for cell in board.cells[::2]] == order
        assert next(csv.reader([board.to_csv(wide=True).splitlines()[0]]))[1:3] == order
        assert [one.metric for one in wa.compare(*runs, metrics=order).differences] == order
    flag = ["--metrics", ",".join(chosen)]
    assert worldatlas("compare", *runs, "--fail-on-drop").exit_code == 1
    assert worldatlas("compare", *runs, "--fail-on-drop", *flag).exit_code == 0
    worldatlas("export", *runs, "--out", tmp_path / "rows.csv", *flag)
    heads = next(csv.reader((tmp_path / "rows.csv").read_text().splitlines()))
    assert [head for head in heads if head in (*chosen, AEPE)] == chosen
    worldatlas("report", *runs, "--out", tmp_path / "site", *flag)
    pages = {page: words(page.read_text()) for page in (tmp_path / "site").rglob("*.html")}
    index = pages[tmp_path / "site" / "index.html"].partition("higher is better")[0]
    assert "lower is better" in index
    assert not any("AEPE" in text for text in pages.values())
    drawn = worldatlas("plot", runs[0], "--out", tmp_path / "figures", "--metrics", "rot_err")
    assert {line.rpartition("/")[2].split("-")[0] for line in drawn.stdout.split()} == {"rot_err"}
    for name, said in [("psnr", "No run has results of psnr"), ("trajon", "trajan")]:
        done = worldatlas("leaderboard", *runs, "--metrics", name)
        assert (done.exit_code, said in done.stderr) == (2, True)
