from support import FOUNDED, relation

from relatum_core.candidates import MOST_CANDIDATES, propose
from relatum_core.documents import Sentence
from relatum_core.entities import identify
from relatum_core.entity_types import TypeRule, TypeSystem
from relatum_core.spans import Mention, Span

SPOUSE = relation("spouse", "married", subject_types=("person",), object_types=("person",), symmetric=True)


def proposals(words, types, relations, ids=None):
    text, mentions = "", []
    for word, kind, entity_id in zip(words, types, ids or [None] * len(words), strict=True):
        mentions.append(Mention(Span(len(text), len(text) + len(word)), kind, entity_id))
        text += word + " "
    return propose(text, Sentence(Span(0, len(text)), mentions), identify("d", text, mentions), relations, TypeSystem())


def names(found):
    return [(one.candidate.pair.subject_text, one.candidate.pair.object_text) for one in found.kept]


def test_types_match_in_any_case_and_through_tagger_labels():
    found = proposals(["Pia", "Oslo", "Orbix", "Velto"], ["PERSON", "GPE", "ORG", "Company"], [FOUNDED])
    assert names(found) == [("Pia", "Orbix"), ("Pia", "Velto")]
    assert [one.candidate.mentions_between for one in found.kept] == [1, 2]


def test_a_symmetric_pair_is_proposed_once():
    assert names(proposals(["Ana", "Li"], ["person"] * 2, [SPOUSE])) == [("Ana", "Li")]


def test_no_pair_links_an_entity_to_itself():
    assert names(proposals(["Ana", "she"], ["person"] * 2, [SPOUSE], ids=["Q1", "Q1"])) == []
    assert names(proposals(["Ana", "Ana"], ["person"] * 2, [SPOUSE], ids=["Q1", "Q2"])) == [("Ana", "Ana")]


def test_a_long_list_keeps_the_nearest_pairs_and_says_so():
    found = proposals([f"N{n}" for n in range(200)], ["person"] * 200, [SPOUSE])
    assert found.capped == ["spouse"]
    assert len(found.kept) <= MOST_CANDIDATES
    assert {(f"N{n}", f"N{n + 1}") for n in range(199)} <= set(names(found))


def test_one_subject_keeps_every_object_of_a_long_list():
    found = proposals(["Pia", *(f"C{n}" for n in range(300))], ["person", *["company"] * 300], [FOUNDED])
    assert (len(found.kept), found.capped) == (300, [])


def test_a_schemas_labels_replace_the_usual_synonyms():
    types = TypeSystem({"city": TypeRule(labels=("fac",)), "startup": TypeRule(labels=("organization",))})
    assert "city" not in types.types_of("GPE")
    assert "city" in types.types_of("FAC")
    assert "startup" in types.types_of("ORG")
