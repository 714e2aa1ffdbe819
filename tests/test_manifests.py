import csv
import hashlib
import io
import json

import pytest
from grey_clips import raws, write_grey, write_manifest
from hypothesis import given, settings, strategies as st

from worldatlas_core import UsageError
from worldatlas_core._io.inputs import manifests
from worldatlas_core._io.inputs.selection import collect

seeded = settings(derandomize=True, deadline=None, database=None)


def read(folder, name, content, **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return collect(folder / name, **options)[0]


def jsonl(folder, *records):
    (folder / "m.jsonl").write_text("\n".join(map(json.dumps, records)))
    return folder / "m.jsonl"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.csv", 'prediction_path,suite,camera_path\nv/007.mp4,image_static,"push_in,pan_left"\n'),
        ("m.csv", 'prediction_path,suite,camera_path\nv/007.mp4,image_static,"push_in\npan_left"'),
        (
            "m.CSV",
            "\ufeffPrediction Path;SUITE;camera_path\r\nv\\007.mp4;Image_Static;push_in, pan_left",
        ),
        (
            "m.csv",
            "My clips;;\n;;\nprediction_path;suite;camera_path;\n\n"
            ' v/007.mp4 ;image_static;"push_in;pan_left";\n;;;\n',
        ),
        (
            "m.csv",
            "sep=,\rprediction_path, suite, camera_path\r"
            'v/007.mp4, image_static, "[""push_in"", ""pan_left""]"',
        ),
        (
            "m.tsv",
            "prediction_path\tsuite\tcamera_path\nv/007.mp4\timage_static\t['push_in', 'pan_left']",
        ),
        (
            "m.csv",
            "prediction_path;suite;camera_path\nv/007.mp4;image_static;push_in,\xa0pan_left",
        ),
        (
            "m.jsonl",
            '\ufeff\r\n{"Prediction_Path": "v/007.mp4", "suite": "image_static", '
            '"camera_path": ["push_in", "pan_left"]}\r\n\r\n',
        ),
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, name, content):
    write_grey(tmp_path / "v" / "007.mp4")
    (sample,) = read(tmp_path, name, content)
    assert (sample.id, sample.suite, sample.path) == ("007", "image_static", tmp_path / "v/007.mp4")
    assert sample.items("camera_path") == ["push_in", "pan_left"]


def test_a_lone_column_keeps_the_commas_in_its_names(tmp_path):
    samples = read(tmp_path, "m.csv", 'prediction_path\na, b.mp4\n"c; d.mp4"\n')
    assert [sample.id for sample in samples] == ["a, b", "c; d"]


def test_a_name_may_start_with_a_tilde(tmp_path):
    assert read(tmp_path, "m.csv", "prediction_path\n~old.mp4")[0].path == tmp_path / "~old.mp4"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.jsonl", '{"prediction_path": "a.mp4"}\n{"prediction_path": ', "line 2: not valid JSON"),
        ("m.jsonl", "\n[1]", "line 2: each line must be a JSON object"),
        ("m.jsonl", '{"prediction_path": ["a.mp4"]}', "line 1: `prediction_path` must be text"),
        ("m.jsonl", '{"suite": "x"}', "line 1: a sample needs a `prediction_path`"),
        ("m.jsonl", '{"sample_id": "a"}', "line 1: .* --predictions"),
        ("m.jsonl", "", "nothing to score"),
        ("m.csv", "file,suite\na.mp4,x", "no header row"),
        ("m.csv", "title\nprediction_path,camera_path\na.mp4,push_in,fixed", "line 3: 3 values"),
        ("m.csv", 'prediction_path,scene\na.mp4,"open\nb.mp4,x\n', "line 3: unexpected end"),
        ("m.csv", "prediction_path,scene,Scene\na.mp4,x,y", "line 2: `scene` is given twice"),
        ("m.csv", "prediction_path\ncafé.mp4".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_manifest_is_an_error_with_its_line(tmp_path, name, content, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, name, content)


def test_a_manifest_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(manifests, "MAX_SAMPLES", 2)
    with pytest.raises(UsageError, match="limit of 2 samples"):
        read(tmp_path, "m.csv", "prediction_path\na.mp4\nb.mp4\nc.mp4")


def test_the_camera_path_option_serves_samples_without_their_own(score, tmp_path):
    run = score(write_manifest(tmp_path, {"camera_path": ["fixed"]}, {}), camera_path=["push_in"])
    requests = [row.metrics["brightness"].details["request"] for row in run.rows]
    assert requests == [["fixed"], ["push_in"]]


def test_predictions_are_found_in_the_benchmark_s_order(score, tmp_path):
    videos = tmp_path / "videos"
    files = {"image_static/a.mp4": 1, "a.mp4": 2, "image_static/b.mkv": 3, "b.MP4": 4, "c7.mov": 5}
    for name, level in {**files, "../outside.mp4": 6}.items():
        write_grey(videos / name, level)
    records = [{"sample_id": name, "suite": "image_static"} for name in ("a", "b", "../outside")]
    manifest = jsonl(tmp_path, *records, {"sample_id": "c", "prediction_stem": "c7"})
    run = score(manifest, predictions=videos)
    assert raws(run) == {"a": 1, "b": 4, "../outside": None, "c": 5}
    assert (run.rows[2].error, run.rows[2].prediction_path) == ("missing prediction", None)
    assert run.model == "videos"


def test_predictions_that_would_go_unused_are_refused(score, tmp_path):
    with pytest.raises(UsageError, match="overrides --predictions"):
        score(write_manifest(tmp_path, {}), predictions=tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, None),
        ({"path": "/old/place/other.mp4", "predictions_root": "/old/place"}, None),
        ({"prediction_sha256": "0" * 64}, "does not match prediction_sha256"),
        ({"source_sha256": "0" * 64}, "source_sha256 is not the sample's"),
        ({"sample_id": "b"}, "made for the sample b"),
        ({"path": "gone.mp4"}, "is missing"),
        ({"path": "../other.mp4"}, "outside --predictions"),
    ],
)
def test_hash_bindings_are_checked(score, tmp_path, change, message):
    video = write_grey(tmp_path / "videos" / "other.mp4")
    pinned = {"sample_id": "a", "source_sha256": "1" * 64}
    video_hash = hashlib.sha256(video.read_bytes()).hexdigest()
    binding = {**pinned, "path": "other.mp4", "prediction_sha256": video_hash, **change}
    manifest = jsonl(tmp_path, {**pinned, "prediction_binding": binding})
    if message is None:
        assert raws(score(manifest, predictions=video.parent)) == {"a": 50}
    else:
        with pytest.raises(UsageError, match=message):
            score(manifest, predictions=video.parent)


words = st.text("ab ,;|\t\"'=雪\n\u2028", min_size=1).filter(lambda text: text == text.strip())


@seeded
@given(
    rows=st.dictionaries(words, words, min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    newline=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from(["", "\ufeff", "Clips, June; final\n\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_survives_both_formats(tmp_path_factory, rows, delimiter, newline, title, quoting):
    folder, sheet = tmp_path_factory.mktemp("manifest"), io.StringIO()
    table = [("sample_id", "prediction_path", "scene"), *((k, "v.mp4", v) for k, v in rows.items())]
    csv.writer(sheet, delimiter=delimiter, lineterminator=newline, quoting=quoting).writerows(table)
    records = [dict(zip(table[0], row, strict=True)) for row in table[1:]]
    lines = newline.join(json.dumps(record, ensure_ascii=False) for record in records)
    for samples in (
        read(folder, "m.csv", title + sheet.getvalue()),
        read(folder, "m.jsonl", lines),
    ):
        assert {sample.id: sample.fields["scene"] for sample in samples} == rows


pieces = ["sample_id", "prediction_path", "a.mp4", "~x", "1", "null", *'{}[]",;:\n\\\0']


@seeded
@given(
    content=st.lists(st.sampled_from(pieces)).map("".join),
    start=st.sampled_from(["", "prediction_path,suite\n", '{"prediction_path": "']),
    name=st.sampled_from(["m.csv", "m.jsonl"]),
)
def test_any_content_gives_samples_or_a_message(tmp_path_factory, content, start, name):
    try:
        outcome = read(tmp_path_factory.mktemp("manifest"), name, start + content)
    except UsageError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert name in outcome or "repeated" in outcome
    else:
        assert all(sample.id and sample.path for sample in outcome)
