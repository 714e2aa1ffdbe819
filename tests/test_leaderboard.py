"""What is averaged and ranked together, and what is refused."""

import json
import math

import numpy as np
import pytest
from stored_runs import (
    AEPE,
    EMBEDDED,
    ROWS,
    aepe,
    failure,
    rows,
    trajan,
    trajan_run,
    video,
    write_run,
)

from worldatlas_core import UsageError, compare, leaderboard, read_run

MEDIAN_PLUGIN = """
import numpy as np
from worldatlas_core import Aggregation, hookimpl

worldatlas_hook_version = 1

class Median(Aggregation):
    name = "median"
    def aggregate(self, scores):
        return float(np.sort(scores)[len(scores) // 2])

@hookimpl
def worldatlas_aggregations():
    return [Median]
"""


def test_each_video_is_scored_from_raw_before_the_mean(tmp_path):
    run = write_run(tmp_path / "run", rows([aepe(0.0, normalized=0.5), aepe(5.0, normalized=0.5)]))
    board = leaderboard(run)
    assert (board.cells[0].score, board.cells[0].raw_mean) == (50, 2.5)
    assert "another normalization" in board.cells[0].notes[0]
    assert leaderboard(read_run(run)) == board


def test_equal_scores_share_a_rank(tmp_path):
    scores = {"a": [0.1, 0.2, 0.3], "b": [0.9], "c": [0.3, 0.2, 0.1], "d": [0.0]}
    board = leaderboard(trajan_run(tmp_path / name, own) for name, own in scores.items())
    assert {cell.model: cell.rank for cell in board.cells} == {"b": 1, "a": 2, "c": 2, "d": 4}
    assert board.cells[0].interval is None


@pytest.mark.parametrize(
    "other",
    [EMBEDDED, {"variant": "weights 1f3a"}, {"eligibility_status": "diagnostic"}],
    ids=["backend", "weights", "status"],
)
def test_other_methods_are_ranked_apart(other, tmp_path):
    first = write_run(tmp_path / "first", rows([aepe(0.1)]))
    second = write_run(tmp_path / "second", rows([aepe(0.5, **other)]))
    board = leaderboard([first, second])
    assert [cell.rank for cell in board.cells] == [1, 1]
    assert "ranked apart" in board.warnings[0]


@pytest.mark.parametrize(
    ("other", "named"),
    [
        ({"backend": "dis"}, "backend"),
        (EMBEDDED, "backend"),
        ({"variant": "weights 1f3a"}, "variant"),
        ({"details": {"implementation_revision": "v2"}}, "implementation_revision"),
    ],
)
def test_a_run_that_mixes_methods_is_refused(other, named, tmp_path):
    run = write_run(tmp_path / "run", rows([aepe(0.1), aepe(0.5, **other)]))
    with pytest.raises(UsageError, match=f"line 2: .* {named} .*cannot be averaged"):
        leaderboard(run)


def test_results_that_a_policy_disowned_get_a_cell_of_their_own(tmp_path):
    results = [aepe(0.0), aepe(0.596, eligibility_status="diagnostic")]
    cells = leaderboard(write_run(tmp_path / "run", rows(results))).cells
    assert [(cell.status, cell.score) for cell in cells] == [("official", 100), ("diagnostic", 50)]


def test_changed_ranges_are_not_official(tmp_path):
    run = write_run(tmp_path / "run", rows([aepe(0.5)]))
    (cell,) = leaderboard(run, settings={f"{AEPE}.error_range": "0,2"}).cells
    assert (cell.score, cell.status, cell.variant) == (75, "diagnostic", "error_range=[0.0, 2.0]")
    assert (
        leaderboard(run, settings={f"{AEPE}.error_range": "0,1.192"}).cells[0].status == "official"
    )


def test_a_plugins_aggregation_gives_the_score_and_the_interval(tmp_path, install_plugin):
    install_plugin("median_plugin", MEDIAN_PLUGIN)
    run = trajan_run(tmp_path / "run", [0.0] * 3 + [0.8] * 30)
    (cell,) = leaderboard(run, settings={"trajan.aggregation": "median"}).cells
    assert (cell.score, cell.interval, cell.status) == (80, (80, 80), "diagnostic")
    other = trajan_run(tmp_path / "other", [0.7] * 33)
    (found,) = compare(run, other, settings={"trajan.aggregation": "median"}).differences
    assert (found.verdict, found.interval) == ("worse", pytest.approx((-10, -10)))


def test_another_policy_in_the_settings_is_not_applied_in_silence(tmp_path):
    result = {"raw": {}, "normalized": 1, "details": {"native_intent_accuracy": 1}}
    run = write_run(tmp_path / "run", rows([{"camera_error": result}]))
    (cell,) = leaderboard(run, settings={"camera_error.policy": "strict_intent"}).cells
    assert cell.policy == "native_intended"
    assert "strict_intent" in cell.notes[0]


def test_a_mean_leaves_out_what_failed_and_common_restricts(tmp_path):
    full = trajan_run(tmp_path / "full", [0.6, 0.6, 0.0])
    easy = write_run(tmp_path / "easy", rows([trajan(0.5), trajan(0.5), failure("trajan", "hard")]))
    board = leaderboard([full, easy])
    assert [(c.model, c.score, c.status) for c in board.cells] == [
        ("full", pytest.approx(40), "official"),
        ("easy", 50, "official"),
    ]
    assert not board.warnings

    fair = leaderboard([full, easy], common=True)
    assert [(c.model, c.score, c.numeric_count) for c in fair.cells] == [
        ("full", 60, 2),
        ("easy", 50, 2),
    ]
    assert not fair.warnings


def test_no_common_video_leaves_no_score(tmp_path):
    runs = [write_run(tmp_path / name, rows([trajan(0.5)], sample_id=name)) for name in "ab"]
    board = leaderboard(runs, common=True)
    assert not board.cells
    assert [gap.model for gap in board.unscored] == ["a", "b"]


@pytest.mark.parametrize(("path", "count"), [("images/094.jpg", 1), ("D:\\copy\\063.png", 0)])
def test_an_id_that_names_two_inputs_warns(path, count, tmp_path):
    first = write_run(tmp_path / "a", rows([trajan(0.5)], path="images/063.jpg"))
    second = write_run(tmp_path / "b", rows([trajan(0.5)], path=path))
    assert len(leaderboard([first, second]).warnings) == count


def test_breakdown(tmp_path):
    content = rows([trajan(0.2), trajan(0.4), trajan(0.9), failure("trajan", "x"), trajan(0.1)])
    for row, style in zip(content, ["real", "real", "drawn", "drawn", None], strict=True):
        row["style"] = style
    run = write_run(tmp_path / "run", content)
    board = leaderboard(run, by="style")
    found = {c.stratum[1]: (c.score, c.expected_count, c.failed_count) for c in board.breakdown}
    assert found == {"real": (pytest.approx(30), 2, 0), "drawn": (90, 2, 1), "(none)": (10, 1, 0)}
    assert board.cells == leaderboard(run).cells
    with pytest.raises(UsageError, match="mean `scene`"):
        leaderboard(run, by=["scenes"])


def test_warnings_are_counted_by_code(tmp_path):
    codes = [["static"], ["static", "unseen_frames"], []]
    run = write_run(tmp_path / "run", rows(trajan(1, details={"warnings": own}) for own in codes))
    assert leaderboard(run).cells[0].warning_counts == {"static": 2, "unseen_frames": 1}


def test_informative_and_unknown_metrics_are_not_ranked(tmp_path):
    motion = {"backend": "dis", "policy": "mean", "normalized": None}
    results = [
        {"motion_magnitude": motion | {"raw": raw}, "beauty": {"raw": 1}} | trajan(1, policy="new")
        for raw in (2, 5)
    ]
    board = leaderboard(write_run(tmp_path / "run", rows(results)))
    assert not board.cells
    assert [(one.metric, one.raw_mean) for one in board.raw_means] == [("motion_magnitude", 3.5)]
    assert board.warnings[0].endswith(": beauty, the policy new of trajan.")


def test_runs_of_one_name_stay_apart(tmp_path):
    first, second = (trajan_run(tmp_path / name, [0.5], model="wan") for name in "ab")
    models = [cell.model for cell in leaderboard([first, second, second]).cells]
    assert models == ["wan (a)", "wan (b)", "wan (b) #3"]


def test_unfinished_runs_and_shards_warn(tmp_path):
    run = trajan_run(tmp_path / "run", [0.5, 0.7], complete=False, job={"shard": "1/2"})
    with (run / ROWS).open("a") as file:
        file.write('{"sample_id": "cut sho')
    board = leaderboard(run)
    assert board.cells[0].score == pytest.approx(60)
    assert "unfinished" in board.warnings[0]
    assert "worldatlas merge" in board.warnings[1]


@pytest.mark.parametrize(
    "line",
    [
        '{"sample_id": "cut',
        "[1]",
        '{"metrics": {}}',
        '{"sample_id": "x", "metrics": [1]}',
        *(
            json.dumps({"sample_id": "x"} | fields)
            for fields in [
                {"sample_id": " ", "metrics": trajan(0.5)},
                {"metrics": trajan(math.nan, normalized=0.5)},
                {"metrics": trajan(math.inf, normalized=0.5)},
                {"metrics": trajan("0.5", normalized=0.5)},
                {"metrics": trajan(0.5, normalized="0.5")},
                {"metrics": trajan(True, normalized=0.5)},
                {"metrics": trajan({"a": 1}, normalized=0.5)},
                {"metrics": trajan(0.5, details={"warnings": "static"})},
                {"metrics": trajan(0.5, policy=["a"])},
                {"video": video(fps="fast")},
                {"video": video(frames="many")},
            ]
        ),
    ],
)
def test_a_malformed_row_is_named_by_file_and_line(line, worldatlas, tmp_path):
    run = trajan_run(tmp_path / "run", [0.5])
    with (run / ROWS).open("a") as file:
        file.write(f"\n{line}\n")
    result = worldatlas("leaderboard", run)
    assert result.exit_code == 2
    assert f"{run / ROWS}, line 3: " in result.stderr


def test_rows_as_other_systems_save_them(tmp_path):
    results = [trajan(0.25, details={"spread": math.nan}), trajan(math.nan), trajan(0.75)]
    run = write_run(tmp_path / "run", rows(results))
    text = (run / ROWS).read_text()
    (run / ROWS).write_text(text + " \n", encoding="utf-8-sig", newline="\r\n")
    (cell,) = leaderboard(run).cells
    assert (cell.score, cell.numeric_count, cell.failed_count) == (50, 2, 1)
    (run / ROWS).write_text(text, encoding="utf-16")
    with pytest.raises(UsageError, match="not UTF-8"):
        leaderboard(run)


def test_rows_with_numbers_for_text_and_blanks_for_what_is_absent(tmp_path):
    metrics = trajan(0.5, details=[], error=False, variant=None) | {AEPE: None}
    blanks = {"video": {}, "fields": [], "error": "", "suite": None}
    (row,) = read_run(write_run(tmp_path / "run", rows([metrics], scene=0, style=3, **blanks))).rows
    assert (row.scene, row.style, row.suite, row.video, row.fields) == (
        "0",
        "3",
        "custom",
        None,
        {},
    )
    assert (list(row.metrics), row.failed) == (["trajan"], False)


def test_what_is_not_a_run(tmp_path):
    trajan_run(tmp_path / "run", [0.5])
    with pytest.raises(UsageError, match="The runs are inside it"):
        leaderboard(tmp_path)
    with pytest.raises(UsageError, match="does not exist"):
        leaderboard(tmp_path / "absent")
    (tmp_path / "manifest.jsonl").write_text('{"sample_id": "a"}')
    assert "no results" in leaderboard(tmp_path / "manifest.jsonl").warnings[0]


def test_the_interval_is_repeatable_and_of_the_right_width(tmp_path):
    scores = np.random.default_rng(0).beta(5, 2, 1200)
    runs = [trajan_run(tmp_path / "a", scores), trajan_run(tmp_path / "b", scores[::-1])]
    first, second = leaderboard(runs).cells
    assert first.interval == second.interval
    reach = 196 * scores.std() / math.sqrt(len(scores))
    assert first.interval == pytest.approx(
        (first.score - reach, first.score + reach), abs=reach / 8
    )
