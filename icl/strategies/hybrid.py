"""Generated and retrieved examples in one shuffled pool, from which the language model picks the most varied half."""

import random
import re
from collections.abc import Sequence

from icl.strategies.base import Strategy, Toolkit
from relatum_core.relations import Example, Relation


class Hybrid:
    def __init__(self, tools: Toolkit, generated: Strategy, retrieved: Strategy) -> None:
        self._tools, self._sources = tools, (retrieved, generated)  # a missing index should fail before the slow part

    def more_examples(self, relations: Sequence[Relation], count: int) -> list[list[Example]]:
        tools = self._tools
        pools = [
            one + other for one, other in zip(*(s.more_examples(relations, count) for s in self._sources), strict=True)
        ]
        for pool in pools:
            random.Random(f"{tools.seed}/{pool}").shuffle(pool)
        large = [number for number, pool in enumerate(pools) if len(pool) > count]
        slots = [
            tools.prompts.relation_slots(relations[n]) | {"examples": tools.prompts.numbered(pools[n])} for n in large
        ]
        prompts = [tools.prompts.fill("select", **filled, count=count) for filled in slots]
        replies = tools.engine.generate(prompts, tools.sampling()._replace(temperature=0))
        for number, reply in zip(large, replies, strict=True):
            pools[number] = self._picked(pools[number], reply, count)
        return pools

    def _picked(self, pool: list[Example], reply: str, count: int) -> list[Example]:
        """Where the reply names too few, the shuffled pool's first ones fill up."""
        listed = re.search(r"\[([\d,\s]+)\]", reply)
        numbers = [int(digits) - 1 for digits in re.findall(r"\b\d{1,4}\b", listed[1] if listed else "")]
        valid = list(dict.fromkeys(number for number in numbers if 0 <= number < len(pool)))
        if len(valid) != count or len(numbers) != count:
            self._tools.counts["malformed selections repaired"] += 1
        return [pool[number] for number in list(dict.fromkeys([*valid, *range(len(pool))]))[:count]]
