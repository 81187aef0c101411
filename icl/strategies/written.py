"""Examples that a language model writes: paraphrases, new sentences and summaries."""

import re
from collections.abc import Sequence
from typing import Literal

from icl.prompts import marked
from icl.strategies.base import Strategy, Toolkit
from relatum_core.markup import parse_markup
from relatum_core.relations import Example, Relation
from relatum_core.spans import Pair

ATTEMPTS = 3
_LIST_MARK = re.compile(r"^\W*(?:(?:example|sentence) ?\d*:|\d{1,3}[.:)])\**\s*|^\s*[-*•]\s+", re.IGNORECASE)
_STRAY_TAG = re.compile(r"</?\|?\w+\|?>")
_LONGEST = 1_000  # characters


class Written:
    def __init__(self, tools: Toolkit, template: Literal["paraphrase", "generate"]) -> None:
        self._tools, self._template = tools, template

    def more_examples(self, relations: Sequence[Relation], count: int) -> list[list[Example]]:
        tools = self._tools
        found: dict[Relation, list[Pair]] = {relation: [] for relation in relations}
        for attempt in range(ATTEMPTS):
            if not (short := [relation for relation, pairs in found.items() if len(pairs) < count]):
                break
            tools.counts["asked again"] += len(short) if attempt else 0
            slots = [tools.prompts.relation_slots(r) | {"sentence": marked(r.examples[0].pair)} for r in short]
            prompts = [tools.prompts.fill(self._template, **filled, count=count) for filled in slots]
            for relation, reply in zip(short, tools.engine.generate(prompts, tools.sampling(attempt)), strict=True):
                for line in filter(str.strip, reply.splitlines()):
                    self._keep(line, relation, found[relation])
        return [[Example(pair, self._template) for pair in found[relation][:count]] for relation in relations]

    def _keep(self, line: str, relation: Relation, kept: list[Pair]) -> None:
        pair = _parse(line)
        known = [*kept, *(example.pair for example in relation.examples)]
        if pair is None or (self._template == "paraphrase" and not _same_entities(pair, relation.examples[0].pair)):
            self._tools.counts["malformed lines dropped"] += 1
        elif any(pair.text.casefold().split() == other.text.casefold().split() for other in known):
            self._tools.counts["repeated lines dropped"] += 1
        else:
            kept.append(pair)


class Summarised:
    """Another strategy's examples, each cut down to its relation. One that cannot be summarised stays whole."""

    def __init__(self, tools: Toolkit, inner: Strategy) -> None:
        self._tools, self._inner = tools, inner

    def more_examples(self, relations: Sequence[Relation], count: int) -> list[list[Example]]:
        tools = self._tools
        whole = self._inner.more_examples(relations, count)
        distinct = list({example.pair: None for examples in whole for example in examples})
        prompts = [tools.prompts.fill("summarise", sentence=marked(pair)) for pair in distinct]
        summaries = {}
        for pair, reply in zip(distinct, tools.engine.generate(prompts, tools.sampling()), strict=True):
            summary = _parse(" ".join(reply.split()))
            if summary and _same_entities(summary, pair):
                summaries[pair] = summary
            else:
                tools.counts["malformed summaries dropped"] += 1
        return [
            [
                Example(summaries[one.pair], f"{one.source}, summarised") if one.pair in summaries else one
                for one in examples
            ]
            for examples in whole
        ]


def _parse(line: str) -> Pair | None:
    try:
        pair = parse_markup(_LIST_MARK.sub("", line).strip())
    except ValueError:
        return None
    around = pair.text.replace(pair.subject_text, "").replace(pair.object_text, "")
    sound = not pair.subject.overlaps(pair.object) and pair.subject_text != pair.object_text
    return (
        pair
        if sound and around.strip(" .") and len(pair.text) <= _LONGEST and not _STRAY_TAG.search(pair.text)
        else None
    )


def _same_entities(one: Pair, other: Pair) -> bool:
    """Allows "Lund" for "Pia Lund", but not a swap of the two roles."""

    def alike(first: str, second: str) -> bool:
        shorter, longer = sorted((re.sub(r"\W", "", name.casefold()) for name in (first, second)), key=len)
        return shorter in longer

    return alike(one.subject_text, other.subject_text) and alike(one.object_text, other.object_text)
