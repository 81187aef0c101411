"""SemEval-2010 task 8 (Hendrickx et al., 2010): relations between common nouns."""

import re
from collections import defaultdict
from itertools import cycle

from relatum.datasets.negatives import with_negatives
from relatum_core.labelled import Dataset, Instance, LabelledPair
from relatum_core.markup import parse_markup
from relatum_core.relations import Relation

_RECORD = re.compile(r'^\d+\t"(.*)"[ \t\r]*\n([\w-]+)(?:\((e[12]),e[12]\))?', re.MULTILINE)
_DESCRIPTIONS = {
    "Cause-Effect": "the first thing brings about the second",
    "Component-Whole": "the component is a working piece of the whole",
    "Content-Container": "the content is kept inside the container",
    "Entity-Destination": "the thing is moved to the destination",
    "Entity-Origin": "the thing comes from or is derived from the origin",
    "Instrument-Agency": "the tool or method is used by the agent",
    "Member-Collection": "the individual is one of the collection",
    "Message-Topic": "the message is about the topic",
    "Product-Producer": "the product is made by the producer",
}
# These mean the same as val_wiki's "part of", "member of" and "main subject".
LIKE_VAL_WIKI = frozenset({"Component-Whole", "Member-Collection", "Message-Topic"})


def parse_semeval(content: str) -> Dataset:
    instances: dict[str, list[Instance]] = defaultdict(list)
    unrelated = []
    for sentence, label, first in _RECORD.findall(content):
        pair = parse_markup(sentence.replace("e1>", "subject>").replace("e2>", "object>"))
        if label == "Other":
            unrelated.append(LabelledPair(pair))
        else:
            instances[label].append(with_negatives(pair if first == "e1" else pair.swapped(), label, symmetric=False))
    if not instances:
        raise ValueError("it has no labelled sentence")
    # A sentence labelled Other has no relation of its own, so it joins training as some instance's neighbour.
    for other, members in zip(unrelated, cycle(instances.values())):
        shown, neighbours = members.pop(0)
        members.append(Instance(shown, [*neighbours, other]))
    return Dataset({key: Relation(key, _DESCRIPTIONS.get(key, "")) for key in instances}, dict(instances))
