"""With the shipped weights, the real judge and the real spaCy pipeline, unless a test brings its own scorer."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, ScoreBy, entity

import relatum
from relatum.annotator import Annotator, SpacyModels
from relatum.extractor import Extractor
from relatum.schema import read_schema

SCHEMA = yaml.safe_load((ROOT / "examples/relations.yaml").read_text())
TEXTS = [path.read_text() for path in sorted((ROOT / "examples/documents").iterdir())]


@pytest.fixture(scope="module")
def extractor():
    return relatum.load(SCHEMA)


def with_scorer(scorer, schema=SCHEMA):
    built = read_schema(schema).build()
    return Extractor(built, Annotator(built, SpacyModels("en_core_web_sm")), scorer)


@pytest.fixture(scope="module")
def says_yes():
    return with_scorer(ScoreBy(lambda _: 5.0), {"relations": {"any": {"description": "anything"}}})


def facts(triples):
    return [(one.subject.entity.name, one.relation, one.object.entity.name) for one in triples]


def assert_slices_back(text, triples):
    for triple in triples:
        for part in (triple.subject, triple.object, triple.evidence):
            assert text[part.start : part.end] == part.text
        assert triple.evidence.start <= min(triple.subject.start, triple.object.start)
        assert triple.evidence.end >= max(triple.subject.end, triple.object.end)


def test_the_form_of_a_triple(extractor):
    (triple,) = extractor.extract({"id": "a", "text": "Pia Lund founded Orbix in 2004."})
    assert triple.to_dict() == {
        "document_id": "a",
        "relation": "founded",
        "score": pytest.approx(0.85, abs=0.15),
        "subject": {
            "text": "Pia Lund",
            "start": 0,
            "end": 8,
            "type": "person",
            "entity": {"id": "a#0", "name": "Pia Lund"},
        },
        "object": {
            "text": "Orbix",
            "start": 17,
            "end": 22,
            "type": "company",
            "entity": {"id": "a#1", "name": "Orbix"},
        },
        "evidence": {"text": "Pia Lund founded Orbix in 2004.", "start": 0, "end": 31},
    }


@pytest.mark.parametrize(
    "text",
    ["Tim Cook did not found Apple.", "Tim Cook gave a speech about Microsoft.", "Intel competes with Nvidia.", ""],
)
def test_names_that_only_share_a_sentence_give_nothing(extractor, text):
    assert extractor.extract(text) == []


def test_offsets_survive_emoji_crlf_accents_and_a_repeated_name(extractor):
    text = "🎉👩‍🔬 Cafe\u0301 news.\r\n\r\nIntel grew.\r\nIn 1968, Gordon\r\nMoore founded   Intel in California.\r\n"
    triples = extractor.extract(text)
    assert facts(triples) == [("Gordon Moore", "founded", "Intel")]
    assert triples[0].object.start == text.rindex("Intel")
    assert_slices_back(text, triples)


@given(
    st.lists(st.sampled_from(["Bill Gates", "Microsoft", " ", "\r\n", "🎉", "e\u0301", ". ", "**", "\u200b", " in "]))
)
def test_every_span_of_raw_text_slices_back(says_yes, pieces):
    text = "Bill Gates founded Microsoft " + "".join(pieces)
    assert_slices_back(text, says_yes.extract(text))


def test_given_entities_are_used_as_they_are(says_yes):
    text = "Bill Gates left the Bank of Oslo."
    entities = [entity(text, "Bank of Oslo", "Lender", id="Q1"), entity(text, "Oslo", "town")]
    triples = says_yes.extract({"text": text, "entities": entities})
    assert [(one.subject.type, one.subject.entity.id) for one in triples] == [("Lender", "Q1"), ("town", "0#0")]
    assert says_yes.extract({"text": text, "entities": []}) == []


def test_any_given_mention_can_be_scored(extractor):
    text = "\u200b\u200b x" + " word" * 1_500 + " Orbix"
    entities = [{"start": 0, "end": 1, "type": "person"}, entity(text, "Orbix", "company")]
    (result,) = extractor.stream({"text": text, "entities": entities})
    assert (result.candidates, result.triples) == ({"founded": 1}, [])


def test_terms_supply_a_type():
    schema = {"relations": {"treats": {"description": "treats", "subject": "drug", "object": "disease"}}}
    with pytest.raises(relatum.InputError, match=r"'drug' cannot be found in raw text.*terms"):
        with_scorer(ScoreBy(lambda _: 5.0), schema).extract("Aspirin treats pain.")
    schema["types"] = {"drug": {"terms": ["aspirin"]}, "disease": {"terms": ["pain", "back pain"]}}
    triples = with_scorer(ScoreBy(lambda _: 5.0), schema).extract("Aspirin treats back\npain, not painters.")
    assert facts(triples) == [("Aspirin", "treats", "back pain")]


def test_order_and_company_barely_move_a_score(extractor):
    def scores(triples):
        return {(one.evidence.text, *fact): one.score for one, fact in zip(triples, facts(triples), strict=True)}

    together = scores(extractor.extract(TEXTS))
    reordered = relatum.load({**SCHEMA, "relations": dict(reversed(SCHEMA["relations"].items()))})
    paragraphs = [paragraph for text in reversed(TEXTS) for paragraph in text.split("\n\n")]
    assert len(together) >= 6
    assert scores([one for text in paragraphs for one in reordered.extract(text)]) == pytest.approx(together, abs=0.02)


def test_a_document_of_over_a_million_characters(extractor):
    text = ("on" + " " * 3_000 + "\n\n") * 350 + "Pia Lund founded Orbix in 2004."
    triples = extractor.extract(text)
    assert facts(triples) == [("Pia Lund", "founded", "Orbix")]
    assert_slices_back(text, triples)


def test_a_description_is_enough():
    schema = {
        "relations": {"r1": {"description": "the person started the company", "subject": "person", "object": "company"}}
    }
    triples = relatum.load(schema).extract(["Pia Lund founded Orbix in 2004.", "Tim Cook sued Microsoft."])
    assert facts(triples) == [("Pia Lund", "r1", "Orbix")]


def test_extract_raises_on_a_bad_row_and_stream_reports_it(extractor):
    rows = [{"id": "bad"}, "Pia Lund founded Orbix in 2004."]
    with pytest.raises(relatum.DocumentError, match="document bad"):
        extractor.extract(rows)
    assert [(bool(result.failure), len(result.triples)) for result in extractor.stream(rows)] == [(True, 0), (False, 1)]


def test_a_document_that_a_scorer_refuses_fails_alone():
    def score(candidate):
        if "Google" in candidate.pair.text:
            raise relatum.DocumentError("too long")
        return 5.0

    texts = ["Bill Gates founded Microsoft.", "Bill Gates founded Microsoft. Bill Gates sued Google."] * 2
    results = list(with_scorer(ScoreBy(score)).stream(texts))
    assert [(result.failure and result.failure.stage, len(result.triples)) for result in results] == [
        (None, 1),
        ("score", 0),
    ] * 2


def test_a_passing_fault_of_the_device_is_retried():
    faults = [RuntimeError("out of memory")]

    def score(_):
        if faults:
            raise faults.pop()
        return 5.0

    assert len(with_scorer(ScoreBy(score)).extract("Bill Gates founded Microsoft.")) == 1
