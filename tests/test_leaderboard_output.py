"""The leaderboard's layouts, in which users' text must stay text."""

import csv
import io
import json

import pytest
from markdown_it import MarkdownIt
from stored_runs import CONFORMANCE, EMBEDDED, aepe, failure, rows, trajan_run, write_run

import worldatlas_core

LAYOUTS = [[], ["--json"], ["--csv"], ["--markdown"]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_has_the_score_the_gaps_and_the_caveat(layout, worldatlas, tmp_path):
    results = aepe(0.298, **EMBEDDED) | failure("trajan", "no weights")
    results["motion_magnitude"] = {"raw": 7.25, "policy": "mean", **EMBEDDED}
    output = worldatlas("leaderboard", write_run(tmp_path / "run", rows([results])), *layout).stdout
    for expected in ("75.0", "7.25", "no weights", "not comparable with the published leaderboard"):
        assert expected in output


def test_official_scores_have_no_caveat(worldatlas):
    assert "comparable" not in worldatlas("leaderboard", CONFORMANCE / "steady").stdout


def test_csv_has_the_cells_of_json(worldatlas):
    command = ["leaderboard", CONFORMANCE / "patchy", "--by", "style,scene"]
    board = json.loads(worldatlas(*command, "--json").stdout)
    records = list(csv.DictReader(io.StringIO(worldatlas(*command, "--csv").stdout)))
    assert {record["stratum"] for record in records} == {"", "style", "scene"}
    for record, cell in zip(records, board["cells"] + board["breakdown"], strict=True):
        assert float(record["score"]) == pytest.approx(cell["score"])
        assert int(record["numeric_count"]) == cell["numeric_count"]


@pytest.mark.parametrize("model", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_csv_has_no_live_formula(model, worldatlas, tmp_path):
    run = trajan_run(tmp_path / "run", [0.5], model=model)
    (record,) = csv.DictReader(io.StringIO(worldatlas("leaderboard", run, "--csv").stdout))
    assert record["model"] == f"'{model}"


@pytest.mark.parametrize(
    "model", ["a|b", "<img src=x>", "![x](y) *b* _c_ `d` ~~e~~", "&amp; \\| $x$", "1. a", "- a"]
)
def test_markdown_shows_a_name_as_it_is(model, worldatlas, tmp_path):
    runs = [trajan_run(tmp_path / "a", [1, 1], model=model), trajan_run(tmp_path / "b", [0])]
    text = worldatlas("leaderboard", *runs, "--markdown").stdout
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    parts = [child for token in tokens for child in token.children or ()]
    assert [part.type for part in parts if part.type != "text"] == ["strong_open", "strong_close"]
    assert model in [part.content for part in parts]
    assert any(part.content.startswith(f"{model}: With under 5") for part in parts)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_name_cannot_drive_the_terminal(layout, worldatlas, tmp_path):
    run = trajan_run(tmp_path / "run", [0.5], model="[red]\x1b]0;x\x07\ud800", complete=False)
    result = worldatlas("leaderboard", run, *layout)
    assert "red" in result.stdout
    assert not {"\x1b", "\x07"} & set(result.output)


def test_a_name_is_escaped_in_a_script_s_log_too(tmp_path, caplog):
    run = trajan_run(tmp_path / "run", [0.5], model="a\x1b\ud800b", complete=False)
    worldatlas_core.leaderboard(run)
    assert r"a\x1b\ud800b" in caplog.text
