"""DocRED and Re-DocRED (Yao et al., 2019; Tan et al., 2022): documents in which every entity pair is labelled."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import Any, NamedTuple

from relatum.datasets.tokens import TokenText
from relatum.datasets.wikidata import Names, named
from relatum_core.labelled import Dataset, Instance, LabelledPair
from relatum_core.spans import Mention, Pair


class LabelledSentence(NamedTuple):
    text: str
    mentions: list[Mention]
    pairs: list[LabelledPair]


def parse_docred(documents: Sequence[Mapping[str, Any]], names: Names) -> Dataset:
    instances: dict[str, list[Instance]] = defaultdict(list)
    for document in documents:
        for sentence in labelled_sentences(document):
            for shown in sentence.pairs:
                for key in sorted(shown.holds):
                    instances[key].append(Instance(shown, _sharing_a_mention(shown, sentence.pairs)))
    return Dataset({key: named(key, names) for key in instances}, dict(instances))


def labelled_sentences(document: Mapping[str, Any]) -> Iterator[LabelledSentence]:
    """Labels are facts of the whole document. Whether one sentence states a fact is often unknown.

    It counts as stated where the sentence is listed as its evidence or, if none is listed, where no other sentence
    has both entities. Of several mentions, the closest two state it.
    """
    texts = [TokenText(tokens) for tokens in document["sents"]]
    mentions: list[dict[Mention, int]] = [{} for _ in texts]
    for entity, members in enumerate(document["vertexSet"]):
        for member in members:
            span = texts[member["sent_id"]].span(*member["pos"])
            mentions[member["sent_id"]][Mention(span, member["type"], str(entity))] = entity
    appears_in = [{member["sent_id"] for member in members} for members in document["vertexSet"]]
    facts: dict[tuple[int, int], dict[str, set[int]]] = defaultdict(dict)
    for label in document["labels"]:
        together = appears_in[label["h"]] & appears_in[label["t"]]
        facts[label["h"], label["t"]][label["r"]] = set(label["evidence"]) or (
            together if len(together) == 1 else set()
        )

    for number, (sentence, entities) in enumerate(zip(texts, mentions, strict=True)):
        pairs, seen = [], set()
        for head, tail in sorted(permutations(entities, 2), key=lambda two: abs(two[0].span.start - two[1].span.start)):
            ends = (entities[head], entities[tail])
            if ends[0] != ends[1] and not head.span.overlaps(tail.span):
                stated = frozenset(key for key, where in facts[ends].items() if number in where and ends not in seen)
                pair = Pair(sentence.text, head.span, tail.span)
                pairs.append(LabelledPair(pair, holds=stated, unknown=frozenset(facts[ends]) - stated))
                seen.add(ends)
        yield LabelledSentence(sentence.text, sorted(entities), pairs)


def _sharing_a_mention(shown: LabelledPair, pairs: Sequence[LabelledPair]) -> list[LabelledPair]:
    """The pairs that are easiest to mistake for the shown one."""
    pair = shown.pair
    return [
        other
        for other in pairs
        if other.pair == pair.swapped() or (other.pair.subject == pair.subject) != (other.pair.object == pair.object)
    ]
