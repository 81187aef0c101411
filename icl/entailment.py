"""The judge for a CPU: an entailment model reads the sentence and a claim about the pair."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from icl.claims import Claim, description_claims, example_claims, name_claims
from icl.deberta import trim_positions
from relatum_core.cache import BatchCache
from relatum_core.entity_types import LABEL_WORDS
from relatum_core.errors import InputError
from relatum_core.nn.batching import PADDED_TO, length_batches, token_budget
from relatum_core.nn.pretrained import from_pretrained
from relatum_core.relations import Relation
from relatum_core.scorer import Group, regroup
from relatum_core.spans import Pair

_CONTEXT = 250  # characters read on each side of a mention
_MOST_TOKENS = 512
_STAND_INS = [
    (frozenset(LABEL_WORDS["person"]), {"subject": "Robin Hale", "object": "Sam Dorn"}),
    (frozenset(LABEL_WORDS["org"]), {"subject": "Norvex", "object": "Altora"}),
]
_EXAMPLES_TRIED = 3
_SURE = 4.0  # log-odds beyond which an example says no more about a claim


class EntailmentModel:
    def __init__(self, name: str, device: torch.device, dtype: torch.dtype) -> None:
        self._tokenizer = from_pretrained(AutoTokenizer, name)
        self._model = from_pretrained(AutoModelForSequenceClassification, name, dtype=dtype).to(device).eval()
        labels = [label.lower() for _, label in sorted(self._model.config.id2label.items())]
        if "entailment" not in labels:
            raise InputError(f"{name} has the labels {labels}; entailment_model needs one called 'entailment'")
        self._entailment = labels.index("entailment")

    @torch.inference_mode()
    def log_odds(self, questions: Sequence[tuple[str, str]]) -> list[float]:
        """For each (premise, claim), the log-odds of entailment against all other labels."""
        premises, claims = map(list, zip(*questions, strict=True))
        encoded = self._tokenizer(premises, claims, truncation=True, max_length=_MOST_TOKENS, split_special_tokens=True)
        scores = torch.zeros(len(questions))
        for batch in length_batches(list(map(len, encoded["input_ids"])), token_budget(self._model.device)):
            rows = {name: [values[index] for index in batch] for name, values in encoded.items()}
            padded = self._tokenizer.pad(rows, return_tensors="pt", pad_to_multiple_of=PADDED_TO)
            trim_positions(self._model, padded["input_ids"].shape[1])
            logits = self._model(**padded.to(self._model.device)).logits.float()
            yes = logits[:, self._entailment].clone()
            logits[:, self._entailment] = -torch.inf
            scores[batch] = (yes - logits.logsumexp(-1)).cpu()
        return scores.tolist()


class EntailmentJudge:
    def __init__(self, model: EntailmentModel) -> None:
        self._answers = BatchCache(model.log_odds, capacity=10_000)
        self._claims = BatchCache(self._choose_claims, capacity=2_000)

    def log_odds(self, groups: Sequence[Group]) -> list[list[float]]:
        candidates = [candidate for group in groups for candidate in group]
        claims = self._claims.get(candidate.relation for candidate in candidates)
        questions = [
            _question(claims[candidate.relation], _anonymous(candidate.pair, candidate.relation))
            for candidate in candidates
        ]
        answers = self._answers.get(questions)
        return regroup((answers[question] for question in questions), groups)

    def _choose_claims(self, relations: list[Relation]) -> list[Claim]:
        """The examples choose: a claim should hold for them, and fail with their subject and object swapped."""
        handicaps = {relation: _handicaps(relation) for relation in relations}
        trials = {
            (relation, claim): [
                (_question(claim, example.pair), _question(claim, example.pair.swapped()))
                for example in relation.examples[:_EXAMPLES_TRIED]
            ]
            for relation in relations
            for claim in handicaps[relation]
        }
        answers = self._answers.get(question for trial in trials.values() for two in trial for question in two)

        def merit(relation: Relation, claim: Claim) -> float:
            verdicts = [[max(-_SURE, min(answers[one], _SURE)) for one in two] for two in trials[relation, claim]]
            margins = [true - (0 if relation.symmetric else max(swapped, 0) / 2) for true, swapped in verdicts]
            return fmean(margins or [0]) - handicaps[relation][claim]

        return [max(handicaps[relation], key=partial(merit, relation)) for relation in relations]


def _handicaps(relation: Relation) -> dict[Claim, float]:
    """Possible claims, and by how many log-odds each must do better on the examples to be chosen.

    One example is weak evidence, so a description that reads as a claim is given up only when it clearly fails.
    """
    described = description_claims(relation)
    others = described[1:] + name_claims(relation)
    if not described and not others:
        others = example_claims(relation) or [Claim("", f"({relation.description})")]
    handicaps = {claim: 1.5 * _SURE * bool(described) + rank / 2 for rank, claim in enumerate(others)}
    return handicaps | dict.fromkeys(described[:1], 0.0)


def _question(claim: Claim, pair: Pair) -> tuple[str, str]:
    return _premise(pair), claim.about(pair)


def _anonymous(pair: Pair, relation: Relation) -> Pair:
    """With made-up names for people and organizations.

    Otherwise the model answers from memory, and any sentence about Abraham and Sarah makes them a couple. It also shows
    which mention is meant where a name occurs twice.
    """
    if pair.subject.overlaps(pair.object):
        return pair
    for role, types in (("subject", relation.subject_types), ("object", relation.object_types)):
        for words, names in _STAND_INS:
            if types and words.issuperset(types):
                pair = pair.renamed(role, names[role])
    return pair


def _premise(pair: Pair) -> str:
    """The sentence or, of a very long one, the stretches around the two mentions."""
    text = pair.text
    if len(text) > 3 * _CONTEXT:
        first, second = sorted((pair.subject, pair.object))
        start, end = max(first.start - _CONTEXT, 0), max(first.end, second.end) + _CONTEXT
        if second.start - first.end <= 2 * _CONTEXT:
            text = text[start:end]
        else:
            text = f"{text[start : first.end + _CONTEXT]} … {text[second.start - _CONTEXT : end]}"
    return " ".join(text.split())
