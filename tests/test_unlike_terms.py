"""Models that were not measured on like terms get no verdict, and nothing in bold."""

import pytest
from stored_runs import aepe, rot_err, rows, strict, video, write_run

import worldatlas_core as wa

MOVING = {"motion": 0.01}


def run(folder, result, **fields):
    return write_run(folder, rows([result] * 6, **{"video": video()} | fields))


def benchmark(error, **details):
    return aepe(error, details=MOVING | details)


def moves(path):
    return {"fields": {"camera_path": path}}


@pytest.mark.parametrize(
    ("old", "new", "fields", "said"),
    [
        (benchmark(0.5), benchmark(0.1), {"video": video(32, 24)}, "(a: 64x48, b: 32x24, for"),
        (benchmark(0.5), benchmark(0.1), {"video": video(fps=30)}, "Give them one frame rate"),
        (benchmark(0.5), benchmark(0.1), {"video": video(frames=4)}, "frames.count"),
        (rot_err(2, frame_count=81), rot_err(1, frame_count=16), {}, "b: 16 frames"),
        (rot_err(2, asked="1f"), rot_err(1, asked="2e"), {}, "different moves or ground truth"),
        (rot_err(2), rot_err(1, asked="2e"), moves("pan_left"), "different moves"),
        (strict(0.5, fixed_asked=False), strict(0.9, fixed_asked=True), {}, "different moves"),
        (benchmark(0.5), benchmark(0.1, backend_version="2"), {}, "sea_raft differ (a: 1; b: 2)"),
        (
            benchmark(0.5, implementation_revision="v1"),
            benchmark(0.1, implementation_revision="v2"),
            {},
            "revisions",
        ),
    ],
)
def test_a_difference_is_named_and_stops_the_gate(old, new, fields, said, worldatlas, tmp_path):
    runs = run(tmp_path / "a", old, **moves("push_in")), run(tmp_path / "b", new, **fields)
    done = worldatlas("compare", *runs, "--fail-on-drop")
    assert done.exit_code == 2
    assert all(part in " ".join(done.stdout.split()) for part in ("not comparable", said))

    board = wa.leaderboard(runs)
    for cell in board.cells:
        assert (cell.best, cell.comparable) == (False, False)
        assert (cell.rank is None) == (cell.status != "official")
        assert said in cell.notes[-1]
    assert r"\textbf" not in board.to_latex()


@pytest.mark.parametrize(
    ("old", "new", "fields"),
    [
        (strict(0.5), strict(0.9), {"video": video(32, 24, fps=30, frames=9)}),
        (rot_err(2, frame_count=8), rot_err(1, frame_count=8), {"video": video(32, 24, fps=30)}),
        (benchmark(0.5), benchmark(0.1), {"video": video(fps=15.98)} | moves("pan_left")),
        (benchmark(0.5), benchmark(0.1), {"video": None}),
        (benchmark(0.5, backend_version="2"), aepe(0.1, details=MOVING, policy=None), {}),
        (rot_err(2, asked="1f"), rot_err(1, asked="1f"), moves("w")),
        (rot_err(2), rot_err(1), moves(["Push In"])),
    ],
)
def test_what_does_not_change_a_score_is_no_obstacle(old, new, fields, tmp_path):
    runs = run(tmp_path / "a", old, **moves("push_in")), run(tmp_path / "b", new, **fields)
    comparison, board = wa.compare(*runs), wa.leaderboard(runs)
    assert (comparison.differences[0].verdict, comparison.warnings) == ("better", ())
    assert (board.cells[0].model, board.cells[0].clearly_best, board.warnings) == ("b", True, ())


@pytest.mark.parametrize(
    ("result", "other", "verdict"),
    [
        (strict(0.5), video(fps=4, frames=2), "not comparable"),
        (strict(0.5), video(fps=16.67), "no clear difference"),
        (strict(0.5), video(fps=None), "no clear difference"),
        (rot_err(1), video(fps=4), "no clear difference"),
    ],
)
def test_frames_without_a_rate_do_not_compare_with_another_rate(result, other, verdict, tmp_path):
    frames = run(tmp_path / "frames", result, video=video(fps=None))
    (found,) = wa.compare(run(tmp_path / "files", result, video=other), frames).differences
    assert found.verdict == verdict
    assert ("frames.fps" in found.notes[0]) == (verdict == "not comparable")


def test_a_frozen_gif_has_no_rate_and_counts_with_its_score(tmp_path):
    frozen = run(tmp_path / "frozen", strict(0), video=video(fps=None, frames=2, holds=[2]))
    moving = run(tmp_path / "moving", strict(0.5), video=video(fps=30, frames=60))
    assert wa.compare(moving, frozen).differences[0].verdict == "worse"


@pytest.mark.parametrize("other", [video(32, 24), video(fps=30)])
def test_the_small_shift_that_a_format_causes_is_no_verdict(other, tmp_path):
    old = run(tmp_path / "old", strict(0.5))
    (found,) = wa.compare(old, run(tmp_path / "unlike", strict(0.49), video=other)).differences
    assert (found.verdict, found.interval) == ("no clear difference", pytest.approx((-3, 1)))
    assert wa.compare(old, run(tmp_path / "alike", strict(0.49))).dropped


def test_versions_of_an_embedded_backend_do_not_compare(worldatlas, tmp_path):
    made = {"backend": "dis", "eligibility_status": "diagnostic"}
    runs = [run(tmp_path / f"v{n}x", aepe(0.1, variant=f"dis {n}", **made)) for n in (1, 2)]
    (found,) = wa.compare(*runs).differences
    assert (found.verdict, found.interval) == ("not comparable", None)
    assert "(v1x: dis 1; v2x: dis 2). Score them again" in found.notes[0]
    assert worldatlas("compare", *runs, "--fail-on-drop").exit_code == 2
    assert not any(cell.best for cell in wa.leaderboard(runs).cells)


def test_runs_that_share_no_id_are_not_ranked(worldatlas, tmp_path):
    runs = [
        write_run(
            tmp_path / name,
            [{"sample_id": f"{case}_{n}", "metrics": strict(score)} for n in range(6)],
        )
        for name, case, score in [("a", "Case", 0.5), ("b", "case", 0.9)]
    ]
    assert worldatlas("compare", *runs, "--fail-on-drop").exit_code == 2
    assert {(cell.rank, cell.best) for cell in wa.leaderboard(runs).cells} == {(None, False)}
    page = wa.report(runs, tmp_path / "site", extremes=0).read_text()
    assert "The models are not comparable on Smoothness." in page
    assert "score best" not in page
