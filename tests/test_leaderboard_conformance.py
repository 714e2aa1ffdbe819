"""The leaderboard on reports of the upstream benchmark."""

import json
import shutil

import pytest
from stored_runs import AEPE, CONFORMANCE, ROWS, aepe, rows, write_run

from worldatlas_core import UsageError, leaderboard

EXPECTED = json.loads((CONFORMANCE / "expected_cells.json").read_text())
EDGE_CASES = json.loads((CONFORMANCE / "edge_cases" / "expected.json").read_text())
ERROR_REF = {f"{AEPE}.normalization": "error_ref", "camera_error.normalization": "error_ref"}


def ranks(board, metric):
    return [(cell.model, cell.rank) for cell in board.cells if cell.metric == metric]


def test_every_cell_is_as_expected(worldatlas):
    result = worldatlas("leaderboard", *(CONFORMANCE / model for model in EXPECTED), "--json")
    cells = json.loads(result.stdout)["cells"]
    assert result.exit_code == 0
    assert len(cells) == 12
    for cell in cells:
        expected = EXPECTED[cell["model"]][cell["metric"]]
        assert cell["score"] == pytest.approx(expected["score"], abs=1e-5)
        for field in ("suite", "numeric_count", "expected_count"):
            assert cell[field] == expected[field]
        if expected["aggregation"] == "per_sample_then_mean":
            assert (cell["evidence"], cell["status"]) == ("per_sample", "official")
            assert cell["interval"][0] <= cell["score"] <= cell["interval"][1]
        else:
            assert (cell["evidence"], cell["interval"]) == ("historical", None)


@pytest.mark.parametrize("name", EDGE_CASES)
def test_edge_case(name, worldatlas, tmp_path):
    (tmp_path / "run").mkdir()
    shutil.copy(CONFORMANCE / "edge_cases" / name, tmp_path / "run" / ROWS)
    result = worldatlas("leaderboard", "run", "--json")
    if EDGE_CASES[name] == "refused":
        assert result.exit_code == 2
        assert f"{ROWS}, line " in result.stderr
        return
    scores = {(c["suite"], c["metric"]): c["score"] for c in json.loads(result.stdout)["cells"]}
    expected = {(s, m): score for s, own in EDGE_CASES[name].items() for m, score in own.items()}
    assert scores == pytest.approx(expected, abs=1e-5)


def test_what_has_no_score_is_reported_with_its_reason():
    board = leaderboard(CONFORMANCE / "edge_cases" / "nothing_scored.jsonl")
    (gap,) = board.unscored
    assert (gap.model, gap.metric) == ("nothing_scored", "trajan")
    assert "still image" in gap.reason


def test_failures_are_counted_apart_from_what_does_not_apply():
    cell = next(c for c in leaderboard(CONFORMANCE / "patchy").cells if c.metric == "trajan")
    assert (cell.numeric_count, cell.failed_count, cell.not_applicable_count) == (2, 2, 1)
    assert cell.coverage == pytest.approx(2 / 6)


def test_error_ref_gives_the_reports_means_and_their_opposite_order():
    runs = [CONFORMANCE / "steady", CONFORMANCE / "erratic"]
    curved = leaderboard(runs, settings=ERROR_REF)
    for cell in curved.cells:
        expected = EXPECTED[cell.model][cell.metric]["report_normalized_mean"]
        assert cell.score == pytest.approx(100 * expected, abs=1e-3)
        assert cell.status == ("official" if cell.metric == "trajan" else "diagnostic")
    assert ranks(curved, AEPE) == [("erratic", 1), ("steady", 2)]
    assert ranks(leaderboard(runs), AEPE) == [("steady", 1), ("erratic", 2)]


def test_a_summary_is_ranked_only_on_its_declared_scale():
    runs = [CONFORMANCE / "steady", CONFORMANCE / "archived"]
    assert ranks(leaderboard(runs), AEPE) == [("steady", 1), ("archived", None)]
    linear = leaderboard(runs, summary_scale="linear")
    assert ranks(linear, AEPE) == [("archived", 1), ("steady", 2)]
    assert ranks(linear, "camera_error") == [("steady", 1), ("archived", 2)]

    curved = leaderboard(runs, summary_scale={"archived": "error_ref"})
    assert ranks(curved, AEPE) == [("steady", 1), ("archived", 1)]
    assert ranks(curved, "trajan") == [("steady", 1), ("archived", 2)]
    assert [c.score for c in curved.cells if c.model == "archived"] == [81.25, 57.4, 64.25]
    together = leaderboard(runs, summary_scale="error_ref", settings=ERROR_REF)
    assert ranks(together, AEPE) == [("archived", 1), ("steady", 2)]

    restricted = leaderboard(runs, summary_scale="linear", common=True)
    assert ranks(restricted, AEPE) == [("steady", 1), ("archived", None)]


def test_declaring_a_scale_on_the_command_line(worldatlas):
    archived = CONFORMANCE / "archived"
    for declared in ("linear", "archived=linear", f"{archived}/=Linear"):
        result = worldatlas("leaderboard", archived, "--summary-scale", declared, "--json")
        assert {cell["rank"] for cell in json.loads(result.stdout)["cells"]} == {1}
    assert "`linear`?" in worldatlas("leaderboard", archived, "--summary-scale", "liner").stderr
    assert worldatlas("leaderboard", archived, "--summary-scale", "other=linear").exit_code == 2


def test_a_summary_of_our_own_does_not_pass_for_official(tmp_path):
    run = write_run(tmp_path / "run", [], settings={AEPE: {"backend": "dis"}})
    (run / ROWS).unlink()
    (run / "per_metric_summary.json").write_text(json.dumps({"custom": {AEPE: 0.9}}))
    (cell,) = leaderboard(run, summary_scale="linear").cells
    assert (cell.backend, cell.status, cell.rank) == ("dis", "unknown", None)


@pytest.mark.parametrize(
    "text", ['{"a": {"trajan": 57.4}}', '{"a": {"trajan": "0.5"}}', "[1]", "{"]
)
def test_a_malformed_summary_is_refused(text, tmp_path):
    (tmp_path / "per_metric_summary.json").write_text(text)
    with pytest.raises(UsageError, match=r"per_metric_summary\.json"):
        leaderboard(tmp_path)


def test_a_report_that_is_all_diagnostic_is_not_official(tmp_path):
    results = [aepe(0.1, policy=None, eligibility_status="diagnostic")] * 2
    (cell,) = leaderboard(write_run(tmp_path / "run", rows(results))).cells
    assert cell.status == "diagnostic"


def test_pose_gt_under_the_old_ranges_is_provisional(worldatlas):
    run = CONFORMANCE / "edge_cases" / "direct_pose.jsonl"
    (cell,) = leaderboard(run).cells
    assert (cell.policy, cell.provisional) == ("pose_gt", True)
    for layout in ([], ["--json"], ["--csv"], ["--markdown"]):
        assert "not fit to publish" in worldatlas("leaderboard", run, *layout).stdout
