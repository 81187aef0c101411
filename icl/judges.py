"""Judges that ask a language model, and read the answer from the first token's logits."""

from collections.abc import Sequence

from icl.engines.base import Engine, Prompt
from icl.prompts import Prompts, inert, marked
from relatum_core.cache import BatchCache
from relatum_core.errors import InputError
from relatum_core.relations import Relation
from relatum_core.scorer import Group, regroup
from relatum_core.spans import Pair


def yes_log_odds(engine: Engine, prompts: Sequence[Prompt]) -> list[float]:
    return [yes - no for yes, no in engine.first_token_logits(prompts, ("yes", "no"))]


class BinaryJudge:
    """One yes/no prompt for each candidate. `entities_only` withholds the sentence, to probe the model's memory."""

    def __init__(self, engine: Engine, prompts: Prompts, entities_only: bool = False) -> None:
        self._prompts, self._entities_only = prompts, entities_only
        self._answers: BatchCache[Prompt, float] = BatchCache(lambda asked: yes_log_odds(engine, asked), 2_000)

    def log_odds(self, groups: Sequence[Group]) -> list[list[float]]:
        candidates = [candidate for group in groups for candidate in group]
        slots = {relation: self._prompts.relation_slots(relation) for relation in {c.relation for c in candidates}}
        asked = [self._prompt(candidate.pair, slots[candidate.relation]) for candidate in candidates]
        answers = self._answers.get(asked)
        return regroup((answers[prompt] for prompt in asked), groups)

    def _prompt(self, pair: Pair, slots: dict[str, str]) -> Prompt:
        if self._entities_only:
            names = {"subject": inert(pair.subject_text), "object": inert(pair.object_text)}
            return self._prompts.fill("entities_only", "subject", **slots, **names)
        return self._prompts.fill("binary", "query", **slots, query=marked(pair))


class MulticlassJudge:
    """One prompt for each pair, with all its relations. A relation's log-odds are against "none of them"."""

    def __init__(self, engine: Engine, prompts: Prompts) -> None:
        self._engine, self._prompts = engine, prompts

    def log_odds(self, groups: Sequence[Group]) -> list[list[float]]:
        questions = [
            (number, pair, sorted({c.relation for c in group if c.pair == pair}))
            for number, group in enumerate(groups)
            for pair in dict.fromkeys(candidate.pair for candidate in group)
        ]
        most = max((len(relations) for _, _, relations in questions), default=0)
        if most > 9:
            raise InputError(f"the multiclass prompt takes up to 9 relations, not {most}; use the binary prompt")
        asked = [self._prompt(pair, relations) for _, pair, relations in questions]
        replies = self._engine.first_token_logits(asked, [str(digit) for digit in range(most + 1)])
        scores = {
            (number, pair, relation): logit - logits[0]
            for (number, pair, relations), logits in zip(questions, replies, strict=True)
            for relation, logit in zip(relations, logits[1:], strict=False)
        }
        return [[scores[number, c.pair, c.relation] for c in group] for number, group in enumerate(groups)]

    def _prompt(self, pair: Pair, relations: Sequence[Relation]) -> Prompt:
        blocks = (
            self._prompts.fill("multiclass_relation", number=number, **self._prompts.relation_slots(relation)).text
            for number, relation in enumerate(relations, start=1)
        )
        return self._prompts.fill("multiclass", "query", relations="\n\n".join(blocks), query=marked(pair))
