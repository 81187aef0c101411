import json
import sys

import pytest
from support import ROOT, ScoreBy, entity, read_lines, run, write_lines

import relatum
from relatum.build import Models

SCHEMA = ROOT / "examples/relations.yaml"
TEXT = "Pia Lund founded Orbix."
ROW = {"text": TEXT, "entities": [entity(TEXT, "Pia Lund", "person"), entity(TEXT, "Orbix", "company")]}


@pytest.fixture
def extract(command):
    return lambda *more: command("extract", *more, "--schema", SCHEMA, "--output", "out.jsonl", "--method", "gradual")


def test_the_demo(command):
    code, out, err = command("extract", ROOT / "examples/documents", "--schema", SCHEMA)
    triples = [json.loads(line) for line in out.splitlines()]
    assert code == 0
    assert {(one["subject"]["text"], one["relation"], one["object"]["text"]) for one in triples} == {
        ("Gordon Moore", "founded", "Intel"),
        ("Robert Noyce", "founded", "Intel"),
        ("Robert Noyce", "born_in", "Iowa"),
        ("Jensen Huang", "founded", "Nvidia"),
        ("Microsoft", "acquired", "GitHub Inc."),
        ("Disney", "acquired", "Pixar"),
    }
    assert "6 triples from 2 documents" in err


def test_the_command_and_python_agree_and_a_zero_is_flagged(extract, tmp_path):
    code, out, err = extract(write_lines(tmp_path / "in.jsonl", [{"id": "a", **ROW}]))
    (expected,) = relatum.load(SCHEMA, method="gradual").extract({"id": "a", **ROW})
    assert (code, out, read_lines("out.jsonl")) == (0, "", [expected.to_dict()])
    assert err.count("no pair had these types") == 2


def test_a_bad_row_goes_to_the_errors_file_until_it_is_mended(extract, tmp_path):
    assert extract(write_lines(tmp_path / "in.jsonl", [ROW, {"id": "b"}, ROW])).code == 1
    assert [one["document_id"] for one in read_lines("out.jsonl")] == ["in.jsonl:1", "in.jsonl:3"]
    (error,) = read_lines("out.errors.jsonl")
    assert (error["id"], error["stage"], error["retryable"]) == ("b", "read", False)
    write_lines(tmp_path / "in.jsonl", [ROW])
    assert extract(".").code == 0  # the folder also holds the earlier output, which is no document
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


@pytest.mark.parametrize(
    "arguments", [["missing.txt"], ["in.jsonl", "bad.csv"], ["in.jsonl", "--device", "abacus"], ["out.jsonl"]]
)
def test_a_failed_run_leaves_the_output_as_it_was(extract, tmp_path, arguments):
    write_lines(tmp_path / "in.jsonl", [ROW, {}])
    (tmp_path / "bad.csv").write_text("no,such,column")
    (tmp_path / "out.jsonl").write_text("earlier")
    code, _, err = extract(*arguments)
    assert (code, len(err.splitlines()), (tmp_path / "out.jsonl").read_text()) == (2, 1, "earlier")
    assert len(list(tmp_path.iterdir())) == 3


def test_a_bad_schema_is_one_message(command, tmp_path):
    (tmp_path / "s.yaml").write_text("relations:\n  a:\n    examples: ['<subject>x</subject>']")
    code, out, err = command("extract", ROOT / "examples/documents", "--schema", "s.yaml", "--output", "out.jsonl")
    assert (code, out, list(tmp_path.glob("*out*"))) == (2, "", [])
    assert err.startswith("error: s.yaml: relations.a.examples.0.text: <object> is missing")


def test_a_broken_device_keeps_what_is_done(extract, tmp_path, monkeypatch):
    def score(candidate):
        if "fail" in candidate.pair.text:
            raise RuntimeError("CUDA error")
        return 5.0

    monkeypatch.setattr(Models, "document_scorer", lambda _: ScoreBy(score))
    rows = [{**ROW, "text": TEXT + " So." * 30_000}, {**ROW, "text": TEXT[:-1] + " to fail."}]
    (tmp_path / "out.jsonl").write_text("earlier")
    code, _, err = extract(write_lines(tmp_path / "in.jsonl", rows))
    assert (code, (tmp_path / "out.jsonl").read_text(), len(read_lines("out.partial.jsonl"))) == (3, "earlier", 1)
    assert "CUDA error" in err


@pytest.mark.parametrize("module", ["relatum", "jobs.main"])
def test_start_up_loads_nothing_heavy(module):
    loaded = run([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"]).stdout.split()
    assert module in loaded
    assert not {"torch", "ray", "spacy", "transformers", "pyarrow"} & set(loaded)
