import importlib.metadata

import pytest
from grey_clips import grey, write_grey

from worldatlas_core import UsageError

HEAD = "import worldatlas_core as wa\nworldatlas_hook_version = 1\n"
POLICY = """
class Darkest(wa.Policy):
    metric, name, normalization = "brightness", {name!r}, "linear"
    def score(self, evidence, request, video):
        return wa.Score(evidence.levels.min())

@wa.hookimpl
def worldatlas_policies():
    return [Darkest]
"""


def test_a_package_adds_a_policy_to_another_package_s_metric(score, install_plugin):
    install_plugin("outsider", HEAD + POLICY.format(name="darkest"))
    result = score(grey(40, 80), settings={"brightness.policy": "darkest"}).rows[0]
    assert result.metrics["brightness"].raw == 40


def test_two_implementations_of_one_name_are_an_error_that_names_both(score, install_plugin):
    install_plugin("outsider", HEAD + POLICY.format(name="peak"))
    with pytest.raises(UsageError, match=r"brightness_plugin and outsider .* policy `peak`"):
        score(grey(1, 2))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import libfoo", "No module named 'libfoo'"),
        ("raise SystemExit('no GPU')", "no GPU"),
        ("worldatlas_hook_version = 2", "written for hook version 2"),
        ("", "worldatlas_hook_version = 1"),
        (HEAD + "@wa.hookimpl\ndef worldatlas_polices(): ...", "worldatlas_polices"),
        (HEAD + "@wa.hookimpl\ndef worldatlas_policies(): 1 / 0", "ZeroDivisionError"),
        (HEAD + POLICY.format(name="x").replace("[Darkest]", "[Darkest()]"), "not a subclass"),
        (HEAD + POLICY.format(name="x").replace("def score", "def scores"), "method `score`"),
    ],
)
def test_a_broken_plugin_is_reported_and_the_others_work(
    worldatlas, backend_log, install_plugin, tmp_path, source, cause
):
    install_plugin("broken", source)
    scored = worldatlas("score", write_grey(tmp_path / "a.mp4"), "--metrics", "brightness")
    assert scored.exit_code == 0
    assert "broken did not load" in scored.stderr
    assert cause in scored.stderr
    listed = worldatlas("plugins")
    assert listed.exit_code == 1
    assert cause in listed.stdout


def test_plugins_lists_what_each_adds_and_where_it_is(worldatlas, backend_log):
    listed = worldatlas("plugins")
    assert listed.exit_code == 0
    for line in ("brightness_plugin 1.0", "brightness_plugin.py", "plain, weighted, twin"):
        assert line in listed.stdout


def test_with_no_plugin_score_says_what_to_install(worldatlas, tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.metadata, "entry_points", lambda group: [])
    refused = worldatlas("score", write_grey(tmp_path / "a.mp4"))
    assert refused.exit_code == 2
    assert "pip install ./plugins/" in refused.stderr
