import json
import re

import pytest
from support import ROOT, entity, read_lines, write_lines


def last_row(out):
    return re.split(r"\s{2,}", out.splitlines()[-1].strip())


def test_four_settings_over_seeds_with_every_prediction_saved(command, toy_fewrel):
    arguments = ["--episodes", 20, "--seed", 1, "--seed", 2, "--method", "gradual", "--output", "p.jsonl"]
    code, out, _ = command("evaluate", toy_fewrel, *arguments)
    saved = read_lines("p.jsonl")
    assert (code, len(saved)) == (0, 4 * 2 * 20)
    assert re.findall(r"(\d+)-way (\d)-shot", out) == [("5", "1"), ("5", "5"), ("10", "1"), ("10", "5")]
    first, second = (5 * sum(one["gold"] == one["predicted"] for one in part) for part in (saved[-40:-20], saved[-20:]))
    assert last_row(out)[-1] == f"{(first + second) / 2:.1f} ± {abs(first - second) / 2:.1f}"


@pytest.mark.parametrize("method", ["gradual", "auto", "icl"])
def test_saved_episodes_give_the_same_answers_through_predict(command, toy_fewrel, tmp_path, method):
    drawing = [toy_fewrel, "--episodes", 20, "--none-rate", 0.5, "--seed", 3, "--ways", 5, "--shots", 1]
    command("episodes", *drawing, "--output", "hidden.json", "--no-answers")
    command("evaluate", *drawing, "--method", method, "--output", "p.jsonl")
    assert command("predict", "hidden.json", "--output", "pred.json", "--allow-none", "--method", method).code == 0
    episodes, ways = (json.loads((tmp_path / name).read_text()) for name in ("hidden.json", "pred.json"))
    saved = read_lines("p.jsonl")
    assert set(episodes[0]) == {"meta_train", "meta_test", "relation"}
    assert [[*one["relation"], "no_relation"][way] for one, way in zip(episodes, ways, strict=True)] == [
        one["predicted"] for one in saved
    ]
    assert -1 in ways
    assert sum(one["gold"] == one["predicted"] for one in saved) >= 12


def test_an_episode_file_is_scored_only_with_its_answers(command, toy_fewrel):
    command("episodes", toy_fewrel, "--episodes", 10, "--output", "with.json")
    command("episodes", toy_fewrel, "--episodes", 10, "--output", "without.json", "--no-answers")
    assert last_row(command("evaluate", "with.json", "--method", "gradual").out)[:2] == ["5-way 1-shot", "1"]
    assert "use `relatum predict`" in command("evaluate", "without.json", "--method", "gradual").err


def test_gold_triples(command, tmp_path):
    texts = ["Pia Lund founded Orbix.", "Pia Lund sued Orbix.", "Pia Lund set up Orbix."]
    rows = [
        {"id": n, "text": t, "entities": [entity(t, "Pia Lund", "person"), entity(t, "Orbix", "company")]}
        for n, t in enumerate(texts)
    ]
    gold = [
        {"document_id": r["id"], "relation": "founded", "subject": r["entities"][0], "object": r["entities"][1]}
        for r in rows[:2]
    ]
    files = [write_lines(tmp_path / "d.jsonl", rows), "--gold", write_lines(tmp_path / "g.jsonl", gold)]
    _, out, _ = command("evaluate", *files, "--schema", ROOT / "examples/relations.yaml", "--output", "p.jsonl")
    assert last_row(out) == ["all (micro)", "2", "2", "50.0", "50.0", "50.0"]
    assert [one["verdict"] for one in read_lines("p.jsonl")] == ["right", "wrong", "missed"]


def test_the_shipped_encoder_on_val_wiki(command, data):
    arguments = ["--ways", 5, "--shots", 1, "--episodes", 1_000, "--seed", 41, "--method", "gradual"]
    assert float(last_row(command("evaluate", data / "fewrel/val_wiki.json", *arguments).out)[-1].split()[0]) >= 85


def test_pubmed_relations_need_no_descriptions(command, data):
    arguments = ["--ways", 10, "--shots", 1, "--episodes", 100, "--seed", 41, "--method", "gradual"]
    assert float(last_row(command("evaluate", data / "fewrel/val_pubmed.json", *arguments).out)[-1].split()[0]) >= 50
