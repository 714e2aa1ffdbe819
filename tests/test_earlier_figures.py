"""A folder of figures shows only the models that were asked for last."""

from stored_runs import rows, strict, write_run

import worldatlas_core as wa
from worldatlas_core._tools.earlier_figures import replace_figures


def test_only_untouched_figures_of_other_models_go(tmp_path):
    def draw(models, *names):
        for name in names:
            (tmp_path / name).write_text(f"{name} of {models}")
        replace_figures(tmp_path, [tmp_path / name for name in names], models)
        return {path.name for path in tmp_path.glob("[!.]*")}

    draw(["a", "secret"], "one.svg", "edited.svg", "again.svg")
    (tmp_path / "edited.svg").write_text("mine")
    (tmp_path / "own.svg").write_text("mine")
    assert draw(["a"], "again.svg") == {"again.svg", "edited.svg", "own.svg"}
    assert draw(["a", "b"], "again.pdf") == {"again.svg", "again.pdf", "edited.svg", "own.svg"}


def test_plot_does_so(tmp_path):
    old, new = (write_run(tmp_path / name, rows([strict(0.5)])) for name in ("old", "new"))
    wa.plot(old, tmp_path / "figures", format="pdf")
    assert wa.plot(new, tmp_path / "figures") == sorted(tmp_path.glob("figures/[!.]*"))
