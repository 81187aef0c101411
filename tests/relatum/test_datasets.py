import json
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
from support import serving

from relatum.datasets.docred import parse_docred
from relatum.datasets.download import FEWREL_FILES
from relatum.datasets.fewrel import parse_instance
from relatum.datasets.negatives import with_negatives
from relatum.datasets.semeval import parse_semeval
from relatum.datasets.tacred import TEST_RELATIONS
from relatum.datasets.wikidata import VAL_WIKI, plain_wordings
from relatum.episode_sets import Sampling, read_episode_sets
from relatum.training_data import read_training_data
from relatum_core.markup import parse_markup


def ends(pair):
    return pair.subject_text, pair.object_text


def tacred_instance(relation, number=0):
    tokens = ["Pia", "Lund", "-LRB-", str(number), "-RRB-", "of", "Orbix"]
    spans = {"subj_start": 0, "subj_end": 1, "obj_start": 6, "obj_end": 6}
    return {"token": tokens, **spans, "subj_type": "PERSON", "obj_type": "STATE_OR_PROVINCE", "relation": relation}


def test_fewrel_takes_the_first_mention_and_allows_blank_tokens():
    instance = {"tokens": ["A", " ", "B", "C", "A"], "h": ["a", "Q1", [[0], [4]]], "t": ["b c", "Q2", [[2, 3]]]}
    assert parse_instance(instance) == ("A   B C A", (0, 1), (4, 7))


def test_semeval_direction():
    dataset = parse_semeval('1\t"A <e1>burn</e1> from <e2>fire</e2>."\r\nCause-Effect(e2,e1)\r\nComment:\r\n')
    assert ends(dataset.instances["Cause-Effect"][0].shown.pair) == ("fire", "burn")


def test_guessed_negatives_spare_fellow_items_of_a_list():
    pair = parse_markup("So <subject>Pia</subject> and Max founded <object>Orbix</object> near a lake in Oslo .")
    negatives = with_negatives(pair, "founded", symmetric=False).neighbours
    assert {ends(one.pair) for one in negatives} == {
        ("Orbix", "Pia"),
        ("Pia", "Max"),
        ("Oslo", "Orbix"),
        ("Pia", "Oslo"),
    }
    assert negatives[0].lacks("founded") and not negatives[0].lacks("founded_by")


def test_a_docred_fact_counts_only_where_it_has_evidence():
    def mentions(at):
        return [{"sent_id": number, "pos": [at, at + 1], "type": "X"} for number in (0, 1)]

    document = {
        "sents": [["Pia", "likes", "Orbix"], ["Pia", "runs", "Orbix"]],
        "vertexSet": [mentions(0), mentions(2)],
        "labels": [{"h": 0, "t": 1, "r": "runs", "evidence": [1]}],
    }
    (instance,) = parse_docred([document], {}).instances["runs"]
    assert instance.shown.pair.text == "Pia runs Orbix"
    assert [(ends(one.pair), one.lacks("runs")) for one in instance.neighbours] == [(("Orbix", "Pia"), True)]


def test_training_never_sees_val_wikis_relations_or_the_held_out_ones(data):
    assert set(json.loads((data / "fewrel/val_wiki.json").read_text())) == VAL_WIKI
    assert VAL_WIKI.isdisjoint(plain_wordings())
    files = [data / "redocred/dev_revised.json.gz"]
    (training,) = read_training_data(files, data / "fewrel/pid2name.json", ["P69"], 3, keep_val_wiki=False).training
    pairs = [pair for found in training.instances.values() for one in found for pair in (one.shown, *one.neighbours)]
    assert len(pairs) > 10_000
    assert not {key for pair in pairs for key in pair.holds | pair.unknown} & {*VAL_WIKI, "P69"}


def test_fs_tacred_takes_its_labels_from_the_targets(tmp_path):
    episode = {"meta_train": [[tacred_instance("per:a")], [tacred_instance("per:b")]]}
    episode["meta_test"] = [tacred_instance("per:a", number) for number in range(3)]
    (tmp_path / "set.json").write_text(json.dumps([[episode], [[2, 1, 0]], [[]]]))
    (found,) = read_episode_sets(tmp_path / "set.json", None, Sampling())
    assert [one.answer for one in found.episodes] == [None, 1, 0]
    first = found.episodes[0]
    assert (first.query.text, *ends(first.query)) == ("Pia Lund ( 0 ) of Orbix", "Pia Lund", "Orbix")
    assert first.relations[0].object_types == ("state or province",)


def test_episodes_from_tacred_use_the_test_relations_only(tmp_path):
    names = [*TEST_RELATIONS[:6], *["no_relation"] * 10, "per:title"]
    (tmp_path / "test.json").write_text(json.dumps([tacred_instance(n, i) for i, n in enumerate(names * 3)]))
    sets = list(read_episode_sets(tmp_path / "test.json", None, Sampling(episodes=50)))
    assert [(one.name, len(one.episodes)) for one in sets] == [(f"seed {s}", 150) for s in range(160290, 160295)]
    assert {key for one in sets for episode in one.episodes for key in episode.ids} == set(TEST_RELATIONS[:6])


def test_fs_fewrel_has_95_percent_without_a_relation(data):
    found = next(read_episode_sets(data / "fewrel/val_wiki.json", None, Sampling("fs-fewrel")))
    assert sum(episode.answer is None for episode in found.episodes) / 30_000 == pytest.approx(0.95, abs=0.005)


def test_download_resumes_and_keeps_no_broken_file(command, tmp_path):
    (served := tmp_path / "served").mkdir()
    for name in FEWREL_FILES:
        (served / name).write_text(json.dumps({"file": name}))
    (served / "val_wiki.json").write_text('{"cut": ')
    with serving(partial(SimpleHTTPRequestHandler, directory=served)) as url:
        assert command("download", "fewrel", "--output", "got", "--url", url).code == 3
        assert sorted(path.name for path in (tmp_path / "got").iterdir()) == ["pid2name.json", "train_wiki.json"]
        (served / "val_wiki.json").write_text("{}")
        (served / "train_wiki.json").unlink()
        assert command("download", "fewrel", "--output", "got", "--url", url).code == 0
        assert "404" in command("download", "fewrel", "--output", "again", "--url", url).err
    assert json.loads((tmp_path / "got/val_nyt.json").read_text()) == {"file": "val_nyt.json"}
