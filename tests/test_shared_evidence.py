"""Evidence belongs to no single metric, and what else a plugin can declare."""

import importlib
import json
from pathlib import Path

import pytest
from grey_clips import grey, write_grey, write_manifest

import worldatlas_core as wa
from worldatlas_core._engine.plans import set_up
from worldatlas_core._engine.sample import Scorer
from worldatlas_core._engine.settings import Config
from worldatlas_core.testing import check_metric

SOURCE = (Path(__file__).parent / "support" / "shared_evidence_plugin.py").read_text()
UNCACHED = {"run.cache": False}


@pytest.fixture(autouse=True)
def glow(backend_log, install_plugin):
    install_plugin("glow_plugin", SOURCE)


def only(run, metric="glow"):
    return run.rows[0].metrics[metric]


def test_each_kind_is_measured_once_by_one_instance(backend_log):
    metrics = ["brightness", "glow", "brightness_spread"]
    run = wa.score([grey(10, 30), grey(50, 50)], metrics=metrics, settings=UNCACHED)
    assert [row.metrics["glow"].raw for row in run.rows] == [20, 50]
    assert (len(backend_log("load")), len(backend_log("measure"))) == (1, 2)


def test_the_owner_s_table_chooses_the_evidence_and_may_lend_settings(caplog):
    result = only(wa.score(grey(10, 30), metrics="glow", settings={"brightness.offset": 5}))
    assert (result.raw, result.details["offset"]) == (25, 5)
    assert result.variant == "clock 1, plain 1, glow 1, offset=5.0"
    assert caplog.messages == ["Dim the lamp."]


def test_an_absent_kind_says_what_to_install_and_costs_one_metric():
    run = wa.score(grey(1, 2), metrics="orphan,brightness")
    assert "Install worldatlas-depth" in only(run, "orphan").error
    assert only(run, "brightness").raw == 1.5
    with pytest.raises(wa.UsageError, match="Install worldatlas-depth"):
        wa.score(grey(1, 2), metrics="orphan")


def test_some_metrics_run_only_when_named():
    def names(metrics):
        return set(Config().plans(metrics)[0])

    assert "glow" not in names(None)
    assert names("all") >= names(None) | {"glow"}


def test_a_plugin_s_policies_make_a_set_by_their_name(caplog):
    run = wa.score(grey(1, 2, 3), metrics="glow,brightness", policies="count")
    assert (only(run).policy, only(run, "brightness").policy) == ("count", "average")
    assert "keep their default: brightness." in caplog.text
    own = {"policies": "count", "glow.policy": "glow"}
    assert only(wa.score(grey(1, 2), metrics="glow", settings=own)).policy == "glow"
    with pytest.raises(wa.UsageError, match="Did you mean `count`"):
        wa.score(grey(1, 2), policies="cuont")


def test_a_metric_with_a_unit_is_ranked_by_raw(tmp_path, worldatlas):
    runs = [
        wa.score([grey(n, n) for n in range(low, low + 6)], metrics="glow", out=tmp_path / name)
        for name, low in (("bright", 200), ("dark", 110))
    ]
    assert only(runs[0]).normalized is None
    cells = wa.leaderboard(runs).cells
    assert [(c.model, c.rank, c.score) for c in cells] == [("dark", 1, 112.5), ("bright", 2, 202.5)]
    assert (cells[0].unit, cells[0].lower_is_better) == ("levels", True)
    (change,) = wa.compare(runs[0], runs[1]).differences
    assert (change.verdict, change.difference, change.better_count) == ("better", -90, 6)
    assert "levels, lower is better" in worldatlas("leaderboard", "bright", "dark").stdout
    assert "lower is better" in wa.report(runs, tmp_path / "report").read_text()


def test_a_backend_learns_the_frame_rate_inside_the_window(tmp_path):
    clip = write_grey(tmp_path / "a.mp4", frames=6)
    assert only(wa.score(clip, metrics="glow", settings={"frames.stride": 2})).details["fps"] == 8


@pytest.mark.parametrize("workers", [None, 1])
def test_a_backend_is_closed_when_the_job_ends(backend_log, workers):
    for _ in range(2):
        wa.score([grey(1, 2), grey(3, 4)], metrics="glow", settings=UNCACHED, workers=workers)
    assert (len(backend_log("wind")), len(backend_log("close"))) == (2, 2)


def test_a_model_without_close_stays_loaded_until_it_is_freed(score, backend_log):
    for _ in range(3):
        score(grey(1, 2), settings=UNCACHED)
    assert len(backend_log("load")) == 1
    score(grey(1, 2), settings=UNCACHED | {"brightness.batch": 2})
    wa.free_models()
    score(grey(1, 2), settings=UNCACHED | {"brightness.batch": 2})
    assert len(backend_log("load")) == 3


@pytest.mark.parametrize(
    ("metric", "remote", "device", "wanted"),
    [
        ("glow", True, "cpu", True),
        ("brightness_spread", True, "cpu", True),
        ("brightness", False, "cuda", True),
        ("brightness", False, "cuda:1", False),
        ("brightness", False, "cpu", False),
    ],
)
def test_which_workers_get_a_card_of_their_own(metric, remote, device, wanted, monkeypatch):
    monkeypatch.setenv("BRIGHTNESS_DEVICE", device)
    profile = None if metric == "glow" else "official"
    plans, _ = Config(profile, overrides={"brightness.checkpoint": __file__}).plans(metric)
    plans = set_up(plans, [wa.Sample("a")], remote=remote)
    assert Scorer(plans, None).wants_gpu == wanted


def test_a_row_needs_no_video_if_its_backend_needs_none(tmp_path):
    manifest = tmp_path / "rows.jsonl"
    manifest.write_text(json.dumps({"sample_id": "a", "count": 7}))
    run = wa.score(manifest, metrics="glow", policies="count", settings={"frames.start": 2})
    assert (only(run).raw, run.failed, run.rows[0].video) == (5, False, None)
    with pytest.raises(wa.UsageError, match="has no `prediction_path`"):
        wa.score(manifest, metrics="brightness")


def test_a_sharer_s_backend_is_loaded_on_suites_that_the_owner_lacks():
    suites = ("image_static", "image_dynamic")
    samples = [wa.Sample(suite, frames=grey(n, 9), suite=suite) for n, suite in enumerate(suites)]
    metrics, settings = "brightness,brightness_spread", {"brightness.backend": "fussy"}
    run = wa.score(samples, metrics=metrics, settings=settings)
    assert [row.metrics["brightness_spread"].raw for row in run.rows] == [9, 8]


def test_a_subclass_of_the_evidence_is_stored_and_comes_back(backend_log):
    for _ in range(2):
        run = wa.score(grey(1, 7), metrics="glow", settings={"brightness.backend": "rich"})
        assert only(run).details["peak"] == 7
    assert len(backend_log("measure")) == 1


def test_a_folder_among_the_inputs_stands_for_its_content(tmp_path):
    sample = wa.Sample("a", frames=grey(1, 2), fields={"notes": tmp_path})
    for note in ("old", "new"):
        (tmp_path / "a.txt").write_text(note)
        assert only(wa.score(sample, metrics="glow")).details["note"] == note


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('policy="glow"', 'policy="glwo"'),
        ('policy="glow"', 'policy="glow", defaults={"offset": "much"}'),
        (
            "offset: float = 0.0",
            "offset: float = attrs.field(default=0, validator=attrs.validators.gt(1))",
        ),
    ],
)
def test_a_bad_default_costs_only_its_own_plugin(install_plugin, tmp_path, caplog, old, new):
    import glow_plugin

    Path(glow_plugin.__file__).write_text(SOURCE.replace(old, new))
    Path(glow_plugin.__cached__).unlink(missing_ok=True)  # It may have the same size and second.
    importlib.reload(glow_plugin)
    run = wa.score(grey(1, 2), metrics="all")
    assert only(run, "brightness").raw == 1.5
    assert "glow_plugin" in caplog.text
    with pytest.raises(AssertionError, match="glow_plugin"):
        check_metric("glow")


def test_the_table_that_ends_a_job_follows_the_aggregation(worldatlas, tmp_path):
    manifest = write_manifest(tmp_path, {}, {})
    arguments = ("--metrics", "brightness", "--set", "brightness.aggregation=lowest")
    assert "90.0 (lowest)" in worldatlas("score", manifest, *arguments).stdout


@pytest.mark.parametrize("metric", ["glow", "brightness_spread"])
def test_the_contract_check_passes_them(metric):
    check_metric(metric, {"brightness.backend": "fussy", f"{metric}.aggregation": "lowest"})


KIND = """
import attrs
import worldatlas_core as wa
from brightness_plugin import Levels, Plain

worldatlas_hook_version = 1

class Meter(Plain):
    metric = "light"

@attrs.frozen
class Pick(wa.Policy):
    name = "pick"
    index: int = 0

    def score(self, evidence, request, video):
        return wa.Score(float(evidence.levels[self.index]))

@wa.hookimpl
def worldatlas_kinds():
    yield wa.Kind(name="light", evidence=Levels, backends={"embedded": Meter.name})

@wa.hookimpl
def worldatlas_metrics():
    for name, index in {"dawn": 0, "dusk": -1}.items():
        own = {"name": name, "defaults": {"index": index}, "only_when_named": True}
        yield wa.Metric(summary="For tests.", evidence_from="light", policy="pick", **own)

@wa.hookimpl
def worldatlas_backends():
    return [Meter]

@wa.hookimpl
def worldatlas_policies():
    return [Pick]
"""


def test_a_kind_has_its_own_settings_and_is_no_metric(install_plugin, backend_log, worldatlas):
    install_plugin("light_plugin", KIND)
    settings = UNCACHED | {"light.offset": 5}
    run = wa.score(grey(10, 30), metrics="dawn,dusk", settings=settings)
    assert (only(run, "dawn").raw, only(run, "dusk").raw) == (15, 35)
    assert len(backend_log("measure")) == 1
    assert "backend of light: plain" in worldatlas("plugins").output
    for wrong in ({"metrics": "light"}, {"settings": {"light.policy": "pick"}}):
        with pytest.raises(wa.UsageError, match="nknown"):
            wa.score(grey(10, 30), **wrong)
