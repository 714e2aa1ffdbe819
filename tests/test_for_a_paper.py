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
from stored_runs import EMBEDDED, ROWS, aepe, failure, rows, strict, trajan, video, write_run

import worldatlas_core as wa
from worldatlas_core._cli import terminal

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


def printed(latex):
    return "\n".join(line for line in latex.splitlines() if not line.startswith("%"))


@pytest.fixture
def job(tmp_path):
    """Three models with two seeds of six prompts, as the default metrics score text-to-video."""

    def row(level, number):
        moving = {"details": {"motion": 0.01}, **EMBEDDED}
        results = strict(level + SCORES[number // 2] / 10, motion=0.01) | aepe(1 - level, **moving)
        results["motion_magnitude"] = {"raw": 7.25, "policy": "mean", **EMBEDDED}
        unasked = {"eligibility_status": "not_applicable", "error": "no request"}
        results["camera_error"] = {"backend": "geometric", **unasked}
        fields = {"prompt": f"prompt {number // 2}"}
        return {"sample_id": f"v{number}", "metrics": results, "video": video(), "fields": fields}

    levels = {"poor": 0.2, "best": 0.8, "fair": 0.5}
    return [write_run(tmp_path / n, [row(levels[n], i) for i in range(12)]) for n in levels]


def test_the_latex_table_has_a_short_note_and_its_methods_in_comments(job):
    latex = wa.leaderboard(job).to_latex()
    shown = printed(latex)
    assert r"{Scores out of 100 over 6 cases (12 videos) per model, with 95\% intervals.}" in shown
    assert re.search(r"\\footnotesize (.*)", shown)[1].count(".") == 2
    for word in ("backend proxy", "dis 1", "diagnostic", "magnitude"):
        assert word in latex
        assert word not in shown
    assert shown.partition(r"\midrule")[0].count("Motion") == 1
    assert "magnitude" in printed(wa.leaderboard(job, metrics="motion_magnitude").to_latex())
    best_seed = wa.leaderboard(job, settings={"trajan.seeds": "best"}).to_latex()
    assert "each case's best video for Smoothness" in printed(best_seed)


def test_the_terminal_starts_with_the_wide_table_in_the_order_of_rank(job, worldatlas):
    for layout in ([], ["--wide"]):
        first = worldatlas("leaderboard", *job, *layout).stdout.partition("\n\n")[0]
        assert re.findall(r"^(poor|best|fair) ", first, re.MULTILINE) == ["best", "fair", "poor"]
        assert all(word in first for word in ("Smoothness", "trajan", "Shape stability"))
    assert "\\midrule\npoor & " in wa.leaderboard(job).to_latex()


@pytest.mark.parametrize("width", [40, 80])
def test_a_narrow_terminal_cuts_no_number(width, job, worldatlas, monkeypatch):
    commands = [["leaderboard", *job, "--wide"], ["compare", *job]]
    whole = [re.findall(r"\d+\.\d+", worldatlas(*one).stdout) for one in commands]
    monkeypatch.setattr(terminal, "_WIDTH_IN_A_PIPE", width)
    for command, numbers in zip(commands, whole, strict=True):
        output = worldatlas(*command).stdout
        assert sorted(re.findall(r"\d+\.\d+", output)) == sorted(numbers)
        assert max(map(len, re.findall("\N{BOX DRAWINGS LIGHT HORIZONTAL}+", output))) <= width


def test_display_names_stand_everywhere_and_intervals_can_be_left_out(job, worldatlas, tmp_path):
    options = ["--name", f"best={AWKWARD}", "--name", f"{job[0]}=Ours (k=1)"]
    board = json.loads(worldatlas("leaderboard", *job, *options, "--json").stdout)
    assert board["models"] == ["Ours (k=1)", AWKWARD, "fair"]
    assert f"{AWKWARD} against Ours (k=1)" in worldatlas("compare", *job, *options).stdout
    for layout in ([], ["--wide"], ["--markdown"], ["--latex"]):
        output = worldatlas("leaderboard", *job, *options, "--no-intervals", *layout).stdout
        assert "Ours (k=1)" in output
        assert not re.search(r"interval|_\{|\(\d+\.\d, |poor", output)
    wa.plot(job, tmp_path, metrics="trajan", names={"poor": "Ours"}, intervals=False)
    drawn = (tmp_path / "trajan-scores.svg").read_text()
    assert all(part in drawn for part in (">Ours<", "Smoothness (trajan)"))
    assert "interval" not in (tmp_path / "trajan-scores.caption.txt").read_text()


@pytest.mark.parametrize(
    ("name", "cause"),
    [("bets=A", "`best`?"), ("best", "RUN=NAME"), ("best=", "empty"), ("best=fair", "its own")],
)
def test_a_display_name_that_cannot_be_given(name, cause, job, worldatlas):
    refused = worldatlas("leaderboard", *job, "--name", name)
    assert (refused.exit_code, cause in refused.stderr) == (2, True)


def test_a_model_whose_name_has_an_equals_sign_gets_a_display_name(tmp_path):
    run = write_run(tmp_path / "run", rows([trajan(0.5)]), model="step=5")
    assert wa.leaderboard(run, names=["step=5=Ours (k=1)"]).models == ("Ours (k=1)",)


def test_a_job_without_camera_requests_is_not_told_of_them(job, worldatlas):
    assert "camera" not in worldatlas("leaderboard", *job).output
    assert (
        "no request" in worldatlas("leaderboard", *job, "--metrics", "trajan,camera_error").stdout
    )


def test_a_psnr_job_has_no_unit_index_and_no_word_of_the_leaderboard(worldatlas, tmp_path):
    said = worldatlas("score", CLIP, "--gt-videos", CLIP, "--metrics", "psnr,ssim").output
    (run,) = (tmp_path / "runs").iterdir()
    for layout in ([], ["--latex"], ["--wide", "--markdown"], ["--csv"]):
        said += worldatlas("leaderboard", run, *layout).output
    said += worldatlas("compare", run, run).output
    assert "| PSNR (dB) \N{UPWARDS ARROW} | SSIM \N{UPWARDS ARROW} |" in said
    assert not re.search("index|published leaderboard|out of 100", said)


def test_one_video_is_not_the_best_and_none_is_its_equal_without_a_test(worldatlas, tmp_path):
    for count, absent in {1: "best|textbf|be told", 2: "be told|clearly"}.items():
        runs = [motion_run(tmp_path / f"{n}{count}", SCORES[:count] + n / 9) for n in range(2)]
        said = worldatlas("leaderboard", *runs).stdout + wa.leaderboard(runs).to_latex()
        assert not re.search(absent, said, re.IGNORECASE)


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
    for name, content in files.items():
        caption = (tmp_path / "figures" / f"{name}.caption.txt").read_text("utf-8")
        assert all(part in caption for part in ("6 videos", "barely moves", "backend trajan"))
        assert not re.search(rb"barely|Backend|intervals|median|a video", content)


@pytest.mark.parametrize(("move", "turns"), [("move_right", False), ("pan_right", True)])
def test_a_camera_path_is_drawn_against_its_request(move, turns, tmp_path):
    run = wa.score(CLIP, metrics="camera_error", camera_path=[move], out=tmp_path / "run")
    line = json.loads((tmp_path / "run" / ROWS).read_text()) | {"sample_id": "clean_seed7"}
    other = shutil.copytree(tmp_path / "run", tmp_path / "other")
    (other / ROWS).write_text(json.dumps(line))
    paths = wa.plot([run, other], tmp_path / "figures", names={other: "reseeded"})
    names = [file.stem for file in paths]
    assert ">reseeded<" in paths[0].read_text()  # Its video has another id, and the same case.
    assert "camera_error-clean-camera_path_from_above" in names
    assert ("camera_error-clean-turns_of_the_camera" in names) == turns
