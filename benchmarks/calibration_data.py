"""calibration_sentences.txt as candidates and their labels."""

import random
import re
from pathlib import Path

from relatum_core.candidates import propose
from relatum_core.documents import Sentence
from relatum_core.entities import identify
from relatum_core.entity_types import TypeSystem
from relatum_core.relations import Example, Relation
from relatum_core.spans import Mention, Pair, Span

DRAWS = 6  # of examples for each sentence, so that no single one shapes the fit


def written_groups():
    """Each sentence several times, with examples from the other sentences of its domain."""
    rng = random.Random(0)
    for domain in Path(__file__).with_name("calibration_sentences.txt").read_text(encoding="utf-8").split("\n== ")[1:]:
        lines = domain.strip().splitlines()[1:]
        rows = [line.split(" | ") for line in lines if " | " in line]
        relations = [Relation(name, text, (), (), (subject,), (object_,)) for name, subject, object_, text in rows]
        types = {name for row in rows for name in row[1:3]}
        sentences = [written_sentence(line, types) for line in lines if " | " not in line]
        for text, mentions, facts in sentences * DRAWS:
            others = [fact for other, _, known in sentences if other != text for fact in known]
            schema = [
                one._replace(examples=(Example(rng.choice([pair for name, pair in others if name == one.name])),))
                for one in relations
            ]
            if group := candidates(text, mentions, schema):
                yield group, [(one.relation.name, one.pair) in facts for one in group]


def written_sentence(line, types):
    marked, _, stated = line.partition(" => ")
    text, mentions = "", []
    for before, words, letters in re.findall(r"([^[]*)(?:\[(.+?)\|(\w+)\])?", marked):
        text += before + words
        if words:
            (kind,) = [name for name in types if name.startswith(letters)]
            mentions.append(Mention(Span(len(text) - len(words), len(text)), kind))
    facts = [fact.split() for fact in stated.split("; ") if fact]
    return text, mentions, [(name, Pair(text, *(mentions[int(n) - 1].span for n in ends))) for name, *ends in facts]


def candidates(text, mentions, relations):
    found = propose(text, Sentence(Span(0, len(text)), mentions), identify("", text, mentions), relations, TypeSystem())
    return [proposal.candidate for proposal in found.kept]
