"""FewRel (Han et al., 2018; Gao et al., 2019): `{relation id: [instance, …]}`."""

from collections.abc import Mapping
from typing import Any

from relatum.datasets.negatives import with_negatives
from relatum.datasets.tokens import TokenText
from relatum.datasets.wikidata import Names, named
from relatum_core.labelled import Dataset
from relatum_core.spans import Pair


def parse_fewrel(content: Mapping[str, Any], names: Names) -> Dataset:
    relations = {key: named(key, names) for key in content}
    instances = {
        key: [with_negatives(parse_instance(instance), key, relations[key].symmetric) for instance in members]
        for key, members in content.items()
    }
    return Dataset(relations, instances)


def parse_instance(instance: Mapping[str, Any]) -> Pair:
    """An entity may list several mentions. As in FewRel's own code, the first counts."""
    sentence = TokenText(instance["tokens"])
    head, tail = instance["h"][2][0], instance["t"][2][0]
    return Pair(sentence.text, sentence.span(head[0], head[-1] + 1), sentence.span(tail[0], tail[-1] + 1))
