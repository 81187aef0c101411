"""TACRED (Zhang et al., 2017) and the episode files of FS-TACRED (Sabo et al., 2021). Users bring their own copy."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from relatum.datasets.tokens import TokenText
from relatum.datasets.wikidata import Names
from relatum_core.episodes import Episode
from relatum_core.labelled import Dataset, Instance, LabelledPair
from relatum_core.relations import Example, Relation, plain_words
from relatum_core.spans import Pair

NO_RELATION = "no_relation"

# FS-TACRED's test split. Every other relation counts as no_relation there.
TEST_RELATIONS = (
    "org:founded_by",
    "org:member_of",
    "org:top_members/employees",
    "per:children",
    "per:city_of_death",
    "per:date_of_birth",
    "per:origin",
    "per:schools_attended",
    "per:siblings",
    "per:stateorprovinces_of_residence",
)
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


def parse_tacred(content: Sequence[Mapping[str, Any]], names: Names) -> Dataset:
    members: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
    for instance in content:
        members[instance["relation"]].append(instance)
    instances = {
        key: [Instance(LabelledPair(_pair(instance), holds=frozenset({key}))) for instance in found]
        for key, found in members.items()
    }
    return Dataset({key: _relation(key, found, names) for key, found in members.items()}, instances)


def parse_fs_tacred(content: Sequence[Any], names: Names) -> list[Episode]:
    """One Episode for each query. The root is three parallel lists, and only the second says what is right."""
    everywhere: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
    for item in content[0]:
        for way in item["meta_train"]:
            everywhere[way[0]["relation"]] += way
    known = {key: _relation(key, found, names) for key, found in everywhere.items()}
    episodes = []
    for item, targets in zip(content[0], content[1], strict=True):
        ids = tuple(way[0]["relation"] for way in item["meta_train"])
        relations = tuple(
            known[key]._replace(examples=tuple(Example(_pair(support)) for support in way))
            for key, way in zip(ids, item["meta_train"], strict=True)
        )
        for query, target in zip(item["meta_test"], targets, strict=True):
            if target not in range(len(ids) + 1):
                raise ValueError(f"the target {target!r} is not a way's index or {len(ids)}")
            episodes.append(Episode(ids, relations, _pair(query), None if target == len(ids) else target))
    return episodes


def _relation(key: str, instances: Sequence[Mapping[str, Any]], names: Names) -> Relation:
    """TACRED has no descriptions; a names file may give some. A relation's types are those that it occurs with."""
    subjects, objects = (sorted({plain_words(one[field]) for one in instances}) for field in ("subj_type", "obj_type"))
    name, description = names.get(key, (key, ""))
    return Relation(name, description, subject_types=tuple(subjects), object_types=tuple(objects))


def _pair(instance: Mapping[str, Any]) -> Pair:
    sentence = TokenText([_BRACKETS.get(token, token) for token in instance.get("token") or instance["tokens"]])
    subject = sentence.span(instance["subj_start"], instance["subj_end"] + 1)  # TACRED's ends are inclusive
    return Pair(sentence.text, subject, sentence.span(instance["obj_start"], instance["obj_end"] + 1))
