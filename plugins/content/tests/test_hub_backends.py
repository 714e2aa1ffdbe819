"""What the core's `HubBackend` promises, seen through this plugin."""

import json
import shutil

import huggingface_hub
import pytest
import torch
from content_models import clip_of, scored

import worldatlas_core as wa

ALIGNMENT, CONSISTENCY, PROMPT = "prompt_alignment", "subject_consistency", {"prompt": "a cow"}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache of the hub. Tests are offline."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"


def test_they_run_only_when_named():
    assert not {ALIGNMENT, CONSISTENCY} & wa.score(clip_of(2)).rows[0].metrics.keys()


@pytest.mark.parametrize("profile", ["embedded", "official"])
def test_missing_weights_give_the_remedy_first_and_no_number(hub, caplog, profile):
    result = scored(ALIGNMENT, clip_of(2), fields=PROMPT, profile=profile)
    assert (result.eligibility_status, result.raw) == ("failed", None)
    for text in (caplog.text, result.error):
        assert "`worldatlas weights --metrics prompt_alignment`" in text
        assert str(hub) not in text
    assert all(one.problem for one in wa.doctor(metrics=[ALIGNMENT], profile=profile))


def test_a_name_on_the_hub_gives_what_its_folder_does(tiny, hub):
    stored = hub / "models--someone--tiny"
    shutil.copytree(tiny("dinov2"), stored / "snapshots" / ("0" * 40))
    (stored / "refs").mkdir()
    (stored / "refs" / "v1").write_text("0" * 40)
    named, own = (
        scored(CONSISTENCY, clip_of(3), checkpoint=one)
        for one in ("someone/tiny@v1", str(tiny("dinov2")))
    )
    assert (named.raw, named.variant) == (own.raw, own.variant)
    assert "weights " in named.variant


def test_a_changed_folder_is_measured_anew(tiny, tmp_path):
    folder = shutil.copytree(tiny("dinov2"), tmp_path / "mine")
    before = scored(CONSISTENCY, clip_of(3), checkpoint=folder)
    edit(folder, hidden_act="relu")
    assert scored(CONSISTENCY, clip_of(3), checkpoint=folder).raw != before.raw


def edit(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def without_vocabulary(folder):
    for name in ("vocab.json", "merges.txt"):
        (folder / name).unlink()


def with_code(folder):
    (folder / "evil.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    edit(folder, model_type="evil", auto_map={"AutoConfig": "evil.Config"})


@pytest.mark.parametrize(
    ("metric", "kind", "damage", "cause"),
    [
        (CONSISTENCY, "dinov2", shutil.rmtree, "is not a folder with a model.safetensors"),
        (CONSISTENCY, "dinov2", lambda folder: edit(folder, num_hidden_layers=3), "it lacks"),
        (CONSISTENCY, "dinov2", lambda f: (f / "model.safetensors").write_text("x"), "not a model"),
        (CONSISTENCY, "dinov2", with_code, "custom code"),
        (CONSISTENCY, "clip", str, "its type is clip"),
        (ALIGNMENT, "clip", str, "its type is clip, not xclip"),
        (ALIGNMENT, "xclip", without_vocabulary, "not a model"),
    ],
)
def test_an_unfit_folder_is_refused_by_name(tiny, tmp_path, metric, kind, damage, cause):
    damage(folder := shutil.copytree(tiny(kind), tmp_path / "mine"))
    result = scored(metric, clip_of(2), fields=PROMPT, checkpoint=folder)
    assert (result.eligibility_status, result.raw) == ("failed", None)
    assert result.error.startswith("mine is not ")
    assert cause in result.error
    assert str(tmp_path) not in result.error
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("metric", "kind"),
    [(ALIGNMENT, "xclip"), (ALIGNMENT, "clip"), (CONSISTENCY, "dinov2"), (CONSISTENCY, "vit")],
)
def test_a_training_scripts_state_neither_counts_nor_changes(tiny, tmp_path, metric, kind):
    table = {"checkpoint": tiny(kind)} | ({"backend": "clip"} if kind == "clip" else {})

    def raw():
        sample = wa.Sample("a", frames=clip_of(3), fields=PROMPT)
        run = wa.score(sample, metrics=metric, settings={metric: table, "run.cache": False})
        return run.rows[0].metrics[metric].raw

    usual, state = raw(), torch.get_rng_state()
    table["checkpoint"] = shutil.copytree(tiny(kind), tmp_path / "to load anew")
    torch.set_default_dtype(torch.bfloat16)
    try:
        assert raw() == usual is not None
        assert torch.get_default_dtype() == torch.bfloat16
    finally:
        torch.set_default_dtype(torch.float32)
    assert torch.equal(torch.get_rng_state(), state)
