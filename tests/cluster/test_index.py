"""`relatum index` and `pretrain` on real Ray, and all that reads an index."""

import json
import shutil
from itertools import product

import pytest
import torch
import yaml
from support import FOUNDED, ROOT, SMALL_LLM, entity, ray_command, read_lines, run, running, wait_for, write_lines

from icl.retrieval.manifest import read_manifest
from icl.retrieval.matcher import DEFAULT_ENCODER, SHIPPED, SoftMatcher
from icl.retrieval.retriever import CorpusSearch, Retriever
from icl.strategies import STRATEGIES
from relatum.schema import read_schema
from relatum_core.entity_types import TypeSystem
from relatum_core.errors import InputError
from relatum_core.spacy_pipeline import load_pipeline

SCHEMA = ROOT / "examples/relations.yaml"
PEOPLE = ["Ada Berg", "Bob Diaz", "Cem Kaya", "Dana Roth", "Eli Stone", "Fay Wong"]
FORMS = [
    *(
        f"{{person}} {verb} {{company}} in 2001."
        for verb in ("founded", "established", "created", "sued", "left", "visited")
    ),
    *(f"{{company}} was {verb} by {{person}}." for verb in ("founded", "praised")),
]


def row(text, person, company):
    return {"text": text, "entities": [entity(text, person, "person"), entity(text, company, "ORG")]}


ROWS = [
    *(
        row(form.format(person=person, company=person[-4:] + "ix"), person, person[-4:] + "ix")
        for form, person in product(FORMS, PEOPLE)
    ),
    row("Lena Marsh founded Tessel in 1998 .", "Lena Marsh", "Tessel"),
    {"text": "Robert Noyce was born in Iowa. Microsoft acquired Nokia."},
]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    load_pipeline("en_core_web_sm"), SoftMatcher.load()  # fetched here, since Ray runs without a network
    folder = tmp_path_factory.mktemp("index")
    corpus = write_lines(folder / "corpus.jsonl", [*ROWS, *ROWS, {"id": "bad"}])
    done = run(ray_command("-m", "jobs", "index", corpus, "--output", folder / "index"))
    assert done.returncode == 1, done.stderr
    assert done.stdout == ""
    return folder / "index"


def retrieve(index, relation=FOUNDED, count=4, banned=(), matcher=SHIPPED):
    retriever = Retriever(CorpusSearch(index, matcher, torch.device("cpu"), torch.float32), TypeSystem(), banned)
    return [pair for pair, _ in retriever.retrieve([relation], count, "rules", None, seed=0)[0]]


def test_the_index_is_deduplicated_downsampled_and_partitioned(index):
    manifest = read_manifest(index)
    rows = {(one.first_type, one.second_type): one.rows for one in manifest.partitions}
    assert (rows["person", "org"], rows["org", "person"], rows["person", "gpe"]) == (6 * 3, 2 * 3, 1)
    assert [error["id"] for error in read_lines(index / "_errors.jsonl")] == ["bad"]
    assert not (index / "_work").exists()


def test_retrieval_keeps_the_relation_the_types_and_the_order(index):
    found = retrieve(index)
    assert len(found) == 4
    assert {pair.between.strip() for pair in found} <= {"founded", "established", "created"}
    assert all(pair.subject_text in PEOPLE and pair.subject < pair.object for pair in found)

    passive = found[0]._replace(
        text="Kiro was founded by Abel.", subject=type(found[0].subject)(20, 24), object=type(found[0].subject)(0, 4)
    )
    found = retrieve(index, FOUNDED._replace(examples=(FOUNDED.examples[0]._replace(pair=passive),)), count=2)
    assert [(pair.between, pair.subject_text in PEOPLE) for pair in found] == [(" was founded by ", True)] * 2


def test_neither_the_gold_sentence_nor_a_query_is_retrieved(index):
    everything = retrieve(index, count=99)
    best = everything[0]
    own = FOUNDED._replace(examples=(FOUNDED.examples[0]._replace(pair=best._replace(text=best.text[:-1] + " .")),))
    assert best not in retrieve(index, own, count=99)
    assert retrieve(index, count=99, banned=[best.text.lower().replace(".", " .")]) == everything[1:]


def test_another_matcher_or_format_is_refused(index, tmp_path):
    (tmp_path / "weights.safetensors").write_bytes(b"other")
    with pytest.raises(InputError, match="another matcher"):
        retrieve(index, matcher=tmp_path)
    (tmp_path / "manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="format 99"):
        retrieve(tmp_path)


@pytest.mark.parametrize("strategy", [*STRATEGIES, "hybrid", "summary-hybrid-sbert"])
def test_every_strategy_runs_with_a_real_model(command, index, tmp_path, monkeypatch, strategy):
    monkeypatch.setenv("RELATUM_LLM_MAX_NEW_TOKENS", "12")
    (tmp_path / "s.yaml").write_text(
        yaml.safe_dump({"relations": {"founded": yaml.safe_load(SCHEMA.read_text())["relations"]["founded"]}})
    )
    needs_llm = strategy in ("paraphrase", "generate") or "hybrid" in strategy
    arguments = ["--strategy", strategy, "--count", 2, "--index", index, *(["--llm", SMALL_LLM] if needs_llm else [])]
    code, _, err = command("augment", "--schema", "s.yaml", "--output", "more.yaml", *arguments)
    gold, *added = read_schema("more.yaml").build().relations[0].examples
    assert (code, gold) == (0, FOUNDED.examples[0])
    if strategy in ("paraphrase", "generate"):  # so small a model rarely writes the tags
        assert len(added) == 2 or "dropped" in err
    else:
        assert len(added) == 2
        assert all("corpus.jsonl:" in example.source or example.source == "generate" for example in added)


def test_a_plug_in_runs_in_each_episode(command, toy_fewrel, tmp_path, monkeypatch):
    (tmp_path / "echo.py").write_text(
        "class Echo:\n"
        "    def __init__(self, tools): pass\n"
        "    def more_examples(self, relations, count):\n"
        "        return [[one.examples[0]._replace(source='echo')] * count for one in relations]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    arguments = ["--ways", 5, "--shots", 1, "--episodes", 5, "--seed", 1, "--method", "gradual"]
    code, _, err = command("evaluate", toy_fewrel, *arguments, "--strategy", "echo:Echo", "--count", 9)
    assert (code, json.loads(err)["examples_by_source"]) == (0, {"echo": 9})


@pytest.mark.parametrize(("table", "rows"), [(11, 1), (20, 2), (21, 2)])
def test_a_papers_table_runs_and_resumes(command, toy_fewrel, tmp_path, table, rows):
    command("episodes", toy_fewrel, "--episodes", 2, "--none-rate", 0.5, "--output", "set.json")
    arguments = ["reproduce", table, "set.json", "--llm", SMALL_LLM, "--output", "table"]
    first = command(*arguments)
    cells = {path: path.stat().st_mtime_ns for path in (tmp_path / "table").glob("*.json")}
    assert (first.code, len(cells), len(first.out.splitlines())) == (0, rows, rows + 1)
    min(cells).unlink()
    assert command(*arguments).out == first.out
    assert sum(path.stat().st_mtime_ns != modified for path, modified in cells.items()) == 1


def test_a_killed_build_spares_the_old_index_and_resumes(index, tmp_path):
    folder = shutil.copytree(index, tmp_path / "index")
    before = retrieve(folder)
    filler = [{**one, "text": one["text"] + "\n\n" + "so " * 2_000} for one in ROWS]
    arguments = ray_command(
        "-m", "jobs", "index", write_lines(tmp_path / "new.jsonl", filler * 4), "--output", folder, "--no-sbert"
    )
    with running(arguments):
        wait_for(lambda: list(folder.glob("_work/generation-*/*.npy")))
    assert retrieve(folder) == before

    for shard in folder.glob("_work/shards/*"):
        shard.write_text("parsing this again would fail")
    done = run(arguments)
    assert done.returncode == 0, done.stderr
    assert read_manifest(folder).sbert is None
    assert len(list(folder.glob("generation-*"))) == 1
    assert len(retrieve(folder)) == 4


def test_pretraining_writes_a_matcher(index, tiny_bert, tmp_path):
    arguments = ["--encoder", tiny_bert, "--steps", 3, "--batch", 8, "--output", "matcher"]
    done = run(ray_command("-m", "jobs", "pretrain", write_lines(tmp_path / "corpus.jsonl", ROWS), *arguments))
    assert done.returncode == 0, done.stderr
    matcher = SoftMatcher.load(tmp_path / "matcher")
    assert matcher.encoder.config == DEFAULT_ENCODER.model_copy(update={"base": tiny_bert})
    assert any(weight.any() for name, weight in matcher.named_parameters() if name.endswith(".up"))
