"""Episodes on disk, in the form of FewRel's hidden test: a JSON list of `{meta_train, meta_test, relation}`.

Files that Relatum writes add `answer` (the way, or -1 for none of the above) and `types`.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from relatum.datasets import expecting
from relatum.datasets.fewrel import parse_instance
from relatum.datasets.wikidata import Names, named
from relatum_core.episodes import Episode
from relatum_core.relations import Example, Relation
from relatum_core.spans import Pair

NONE_OF_THE_ABOVE = -1


def parse_episodes(content: Any, names: Names, path: Path) -> list[Episode]:
    with expecting(path, "FewRel episode"):
        if not isinstance(content, list):
            raise TypeError("it is not a list of episodes")
        return [_episode(item, names) for item in content]


def episode_records(episodes: Iterable[Episode], with_answers: bool) -> list[dict[str, Any]]:
    records = []
    for episode in episodes:
        supports = [[_instance(example.pair) for example in relation.examples] for relation in episode.relations]
        record: dict[str, Any] = {
            "meta_train": supports,
            "meta_test": _instance(episode.query),
            "relation": episode.ids,
        }
        if any(relation.subject_types or relation.object_types for relation in episode.relations):
            record["types"] = [[relation.subject_types, relation.object_types] for relation in episode.relations]
        if with_answers:
            record["answer"] = way_index(episode.answer)
        records.append(record)
    return records


def way_index(way: int | None) -> int:
    return NONE_OF_THE_ABOVE if way is None else way


def _episode(item: Any, names: Names) -> Episode:
    ways = item["meta_train"]
    if not ways or not all(ways):
        raise ValueError("an episode needs a support for each relation")
    # Some hidden tests do not name their relations.
    ids = tuple(item.get("relation") or (f"r{way}" for way in range(len(ways))))
    types = item.get("types") or [((), ())] * len(ways)
    relations = tuple(_relation(key, names, *rest) for key, *rest in zip(ids, ways, types, strict=True))
    answer = item.get("answer", NONE_OF_THE_ABOVE)
    if answer not in range(NONE_OF_THE_ABOVE, len(ways)):
        raise ValueError(f"the answer {answer!r} is not a way's index or -1")
    return Episode(ids, relations, parse_instance(item["meta_test"]), None if answer == NONE_OF_THE_ABOVE else answer)


def _relation(key: str, names: Names, supports: Any, types: Any) -> Relation:
    examples = tuple(Example(parse_instance(support)) for support in supports)
    return named(key, names)._replace(examples=examples, subject_types=tuple(types[0]), object_types=tuple(types[1]))


def _instance(pair: Pair) -> dict[str, Any]:
    record: dict[str, Any] = {"tokens": pair.text.split(" ")}
    for key, span in (("h", pair.subject), ("t", pair.object)):
        inside = list(range(pair.text.count(" ", 0, span.start), pair.text.count(" ", 0, span.end) + 1))
        record[key] = [span.of(pair.text).lower(), "", [inside]]
    return record
