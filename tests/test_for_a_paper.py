"""Wide tables, LaTeX, exports and figures."""

import csv
import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from grey_clips import write_manifest
from report_runs import CREEPING, motion_run
from stored_runs import aepe, failure, rows, trajan, write_run

import worldatlas_core as wa

CLIP = Path(__file__).parent.parent / "examples" / "clips" / "clean.mp4"
SCORES = np.linspace(0.5, 0.7, 6)
AWKWARD = r"[a]_b & 50% $x$ #1 {y} ~^ \input{z} <|> -- é `λ`"


@pytest.fixture
def runs(tmp_path):
    return [
        motion_run(tmp_path / "fair", SCORES),
        motion_run(tmp_path / "good", SCORES + 0.1),
        motion_run(tmp_path / "still", SCORES + 0.3, CREEPING),
    ]


def test_a_wide_table_has_a_row_a_model_and_a_column_a_metric(worldatlas, tmp_path):
    one = write_run(tmp_path / "one", rows([trajan(0.5) | aepe(0.596)] * 2))
    other = write_run(tmp_path / "other", rows([trajan(0.75)] * 2))
    printed = worldatlas("leaderboard", one, other, "--wide", "--csv").stdout
    table = [
        (r["model"], r["trajan"], r["optical_flow_aepe"])
        for r in csv.DictReader(io.StringIO(printed))
    ]
    assert table == [("one", "50.0", "50.0"), ("other", "75.0", "")]


def test_a_leader_that_barely_moves_is_marked_and_not_bold(runs):
    board = wa.leaderboard(runs)
    latex, markdown = board.to_latex(), board.to_markdown(wide=True)
    assert re.findall(r"\\textbf\{(.*?)\}", latex) == ["70.0"]
    assert r"still & \textsuperscript{{\textdagger}}90.0" in latex
    assert all(part in latex for part in (r"\toprule", r"\textuparrow", "_{", "backend trajan"))
    assert re.findall(r"\*\*([\d.]+)", markdown) == ["70.0"]
    assert "90.0\N{DAGGER}" in markdown


def test_latex_keeps_a_name_as_text(tmp_path):
    run = write_run(tmp_path / "run", rows([trajan(0.5)]), model=AWKWARD)
    latex = wa.leaderboard(run).to_latex()
    assert r"{[}a{]}\_b \& 50\% \$x\$ \#1 \{y\} " in latex
    assert r"\input" not in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdfLaTeX is not installed")
def test_latex_compiles(runs, tmp_path):
    awkward = write_run(tmp_path / "run", rows([trajan(0.5)] * 6), model=AWKWARD)
    table = wa.leaderboard([*runs, awkward]).to_latex()
    head = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{head}\n{table}\\end{{document}}\n", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, input="")
    assert done.returncode == 0, done.stdout


def test_a_manifest_s_own_columns_are_exported_and_group_a_leaderboard(score, worldatlas, tmp_path):
    manifest = write_manifest(tmp_path, *({"cfg scale": scale} for scale in (5, 5, 7.5)))
    run = score(manifest, out=tmp_path / "run")
    lines = wa.export(run, tmp_path / "videos.jsonl").read_text().splitlines()
    shared = [one | {"prediction_path": Path(one["prediction_path"]).name} for one in run.records()]
    assert [json.loads(line) for line in lines] == shared
    assert [record["cfg_scale"] for record in run.records()] == [5, 5, 7.5]
    assert {"brightness", "brightness.raw", "brightness.status", "brightness.warnings"} <= set(
        run.records()[0]
    )
    board = wa.leaderboard(run, by=["cfg scale"])
    counts = {cell.stratum: cell.numeric_count for cell in board.breakdown}
    assert counts == {("cfg_scale", "5"): 2, ("cfg_scale", "7.5"): 1}


def test_an_export_has_no_zero_for_a_failure_and_no_live_formula(tmp_path):
    content = rows([trajan(0.5), failure("trajan", "=lost\x1b[2J\0")], fields={"note": "@x\0"})
    run = write_run(tmp_path / "run", content, model="=1+1\x1b")
    text = wa.export(run, tmp_path / "videos.csv").read_text("utf-8-sig")
    good, failed = csv.DictReader(io.StringIO(text))
    assert (good["trajan"], failed["trajan"], failed["trajan.status"]) == ("0.5", "", "failed")
    assert good["model"].startswith("'=")
    assert good["note"].startswith("'@")
    assert not {"\x1b", "\0"} & set(text + wa.leaderboard(run).to_csv())


def test_an_export_replaces_only_an_export(runs, worldatlas, tmp_path):
    (tmp_path / "manifest.csv").write_text("sample_id\na\n")
    assert worldatlas("export", *runs, "--out", "manifest.csv").exit_code == 2
    assert (tmp_path / "manifest.csv").read_text() == "sample_id\na\n"
    for _ in range(2):
        assert worldatlas("export", *runs, "--out", "videos.csv").exit_code == 0
    assert len((tmp_path / "videos.csv").read_text().splitlines()) == 1 + 18


@pytest.mark.parametrize(
    ("format", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")]
)
def test_figures_of_scores_spread_and_motion(format, start, runs, worldatlas, tmp_path):
    awkward = write_run(tmp_path / "run", rows([trajan(0.5)] * 6), model=AWKWARD)
    assert worldatlas("plot", *runs, awkward, "--out", "figures", "--format", format).exit_code == 0
    files = {file.stem: file.read_bytes() for file in (tmp_path / "figures").glob(f"*.{format}")}
    assert set(files) == {"trajan-scores", "trajan-videos", "trajan-motion"}
    assert all(content.startswith(start) for content in files.values())


@pytest.mark.parametrize(("move", "turns"), [("move_right", False), ("pan_right", True)])
def test_a_camera_path_is_drawn_against_its_request(move, turns, tmp_path):
    run = wa.score(CLIP, metrics="camera_error", camera_path=[move], out=tmp_path / "run")
    names = [file.stem for file in wa.plot(run, tmp_path / "figures")]
    assert "camera_error-clean-camera_path_from_above" in names
    assert ("camera_error-clean-turns_of_the_camera" in names) == turns
