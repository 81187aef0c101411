from itertools import combinations

import pytest

from icl.retrieval.dependencies import Token
from icl.retrieval.matcher import rule_words
from icl.retrieval.parsing import RuleExtractor
from icl.retrieval.rules import PathFinder, path_to, rule_text
from relatum_core.documents import Document
from relatum_core.markup import parse_markup
from relatum_core.spans import Pair, Span

JOHN_REID = "[entity=NATIONALITY]+ <amod group >acl:relcl lead >nmod_by [entity=PERSON]+"


@pytest.fixture(scope="module")
def extractor():
    return RuleExtractor("en_core_web_sm")


def path(tokens, first, second, longest=None):
    return path_to(PathFinder(tokens).paths_from(first, longest), second)


def parse(text):
    """From `word/head/label` for each token."""
    return [Token(word, int(head), label) for word, head, label in (token.split("/") for token in text.split())]


@pytest.mark.parametrize(
    "tree",
    [
        "European/2/amod G6/2/compound group/2/ROOT lead/2/relcl by/3/agent Mr/7/compound John/7/compound Reid/4/pobj",
        "European/2/amod G6/2/compound group/2/root lead/2/acl:relcl by/7/case Home/7/compound John/7/flat Reid/3/obl",
    ],
    ids=["spaCy's labels", "Universal Dependencies"],
)
def test_the_papers_example(tree):
    assert rule_text("nationality", path(parse(tree), [0], [6, 7]), "person") == JOHN_REID
    assert path(parse(tree), [0], [6, 7], longest=2) is None


def test_the_papers_example_through_the_parser(extractor):
    """With "led" spelt right: the parser takes the paper's "lead" for a second main verb."""
    sentence = (
        "Just this week we have the <object>European</object> G6 group, led by the UK's Home Secretary "
        "<subject>John Reid</subject>, promising to work together."
    )
    assert extractor.describe([parse_markup(sentence)])[0].path == "<amod group >acl led >nmod_by"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("<subject>Bill Gates</subject> founded <object>Microsoft</object>.", "<nsubj founded >dobj"),
        ("<object>Intel</object> was founded by <subject>Moore</subject>.", "<nsubjpass founded >nmod_by"),
        ("<subject>Tim Cook</subject> is the head of <object>Apple</object>.", "<nsubj head >nmod_of"),
        ("Moore and <subject>Noyce</subject> founded <object>Intel</object>.", "<nsubj founded >dobj"),
        ("<subject>Anna</subject> left Rome and  moved\nto <object>Paris</object>.", "<nsubj moved >nmod_to"),
    ],
)
def test_rules_from_the_parser(extractor, sentence, expected):
    assert extractor.describe([parse_markup(sentence)])[0].path == expected


def test_corpus_pairs_are_in_text_order_with_their_types(extractor):
    (pair,) = extractor.corpus_pairs([Document("d", "It rained. Microsoft was founded by Bill Gates.")])
    assert (pair.first.of(pair.text), pair.first_type, pair.second_type) == ("Microsoft", "org", "person")
    assert rule_words("organization", pair.path, "person") == "organization < patient founded > by person"


def gold_trees(data):
    for block in (data / "ud_ewt/en_ewt-ud-dev.conllu").read_text(encoding="utf-8").strip().split("\n\n"):
        rows = [row for row in (line.split("\t") for line in block.splitlines()) if row[0].isdigit()]
        yield rows, [Token(row[1], int(row[6]) - 1 if row[6] != "0" else at, row[7]) for at, row in enumerate(rows)]


def test_folded_prepositions_agree_with_the_treebanks_enhanced_graph(data):
    agreed = total = 0
    for rows, tokens in gold_trees(data):
        for at, row in enumerate(rows):
            for head, _, label in (edge.partition(":") for edge in row[8].split("|")):
                kind, _, preposition = label.partition(":")
                if (
                    kind in ("nmod", "obl")
                    and head == row[6]
                    and any(t.head == at and t.word.lower() == preposition for t in tokens)
                ):
                    total += 1
                    agreed += path(tokens, [int(head) - 1], [at]) == f">nmod_{preposition}"
    assert total > 1_000
    assert agreed / total > 0.98


def test_the_parsers_rules_mostly_agree_with_gold_trees(data, extractor):
    """On the inner words of short paths between nouns: the two schemes name some edges differently."""
    pairs, gold = [], []
    for rows, tokens in list(gold_trees(data))[::5]:
        words = [token.word for token in tokens]
        nouns = [at for at, row in enumerate(rows) if row[3] in ("PROPN", "NOUN", "PRON")]
        for ends in combinations(nouns, 2):
            if (found := path(tokens, ends[:1], ends[1:], longest=2)) and len(pairs) < 600 and "nsubj" in found:
                starts = [len(" ".join([*words[:at], ""])) for at in ends]
                pairs.append(
                    Pair(" ".join(words), *(Span(s, s + len(words[at])) for s, at in zip(starts, ends, strict=True)))
                )
                gold.append(found.split()[1::2])
    agreed = sum(one.path.split()[1::2] == inner for one, inner in zip(extractor.describe(pairs), gold, strict=True))
    assert agreed / len(gold) > 0.65
