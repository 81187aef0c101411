"""Wordings of a relation as a statement about two names, for an entailment model to check."""

import re
from typing import NamedTuple

from relatum_core.relations import Relation
from relatum_core.spans import Pair


class Claim(NamedTuple):
    """`before`, one mention, `middle`, the other mention, `after`."""

    before: str
    middle: str
    after: str = ""
    object_first: bool = False

    def about(self, pair: Pair) -> str:
        first, second = (
            (pair.object_text, pair.subject_text) if self.object_first else (pair.subject_text, pair.object_text)
        )
        words = f"{self.before} {first[:_LONGEST_NAME]} {self.middle} {second[:_LONGEST_NAME]} {self.after}"
        return " ".join(words.split()) + "."

    def reversed(self) -> "Claim":
        return self._replace(object_first=not self.object_first)


_LONGEST_NAME = 200
_ARTICLES = {"the", "a", "an", "another", "one", "this", "that", "its", "some"}
_MODIFIERS = {"first", "second", "other", "or", "and"}
_AUXILIARIES = {"is", "are", "was", "were", "has", "have", "had", "can", "may", "does", "did", "will"}
_PREPOSITIONS = {"about", "after", "against", "as", "at", "before", "by", "during", "for", "from", "in", "inside",
                 "into", "of", "on", "over", "through", "to", "under", "via", "with", "within"}  # fmt: skip
_IRREGULAR_VERBS = {"beat", "became", "began", "bought", "brought", "built", "came", "chose", "drew", "fell", "found",
                    "gave", "got", "grew", "held", "knew", "led", "left", "lent", "lost", "made", "met", "paid", "put",
                    "ran", "rose", "saw", "sent", "set", "shot", "sold", "spoke", "stole", "taught", "told", "took",
                    "went", "won", "wrote"}  # fmt: skip
_RELATIVES = {"who", "whom", "whose", "which", "where"}
_PLACEHOLDERS = re.compile(
    r"(.*?)(?:(?i:(?:the )?[<{\[]?\b(subject|object)\b[>}\]]?)|\b([XYAB])\b)(.+?)"
    r"(?:(?i:(?:the )?[<{\[]?\b(subject|object)\b[>}\]]?)|\b([XYAB])\b)(.*)"
)
_TWO_OF_A_KIND = re.compile(
    r"(?:(?:the )?two|both(?: the)?) \w+ (.+)|(?:the )?\w+ (.+ (?:each other|one another))", re.I
)


def description_claims(relation: Relation) -> list[Claim]:
    """The description with names in place of its noun phrases. Empty if it is not a sentence about two things.

    "the person works for the organization" gives "<subject> works for <object>", then the same reversed.
    """
    description = re.split(r"[.;] |\.$", re.sub(r" ?\([^)]*\)", "", relation.description))[0].strip()
    if (named := _PLACEHOLDERS.fullmatch(description)) and {named[2] or named[3], named[5] or named[6]} in (
        {"subject", "object"}, {"Subject", "Object"}, {"X", "Y"}, {"A", "B"}
    ):  # fmt: skip
        return [Claim(named[1], named[4], named[7], (named[2] or named[3]).lower() in ("object", "y", "b"))]
    if together := _TWO_OF_A_KIND.fullmatch(description):
        return [Claim("", "and", together[1] or together[2])]
    words = description.split()
    plain = [word.lower().strip(",") for word in words]
    if not words or _RELATIVES.intersection(plain):
        return []
    type_words = {word for name in (*relation.subject_types, *relation.object_types) for word in name.split()}
    if plain[0] not in type_words and _is_verb(plain[0]) and plain[-1] in _PREPOSITIONS:
        return [Claim("", description)]
    verb = _verb_position(words, plain, type_words) if plain[0] in _ARTICLES | type_words else None
    if verb is None or (second := _second_noun_phrase(plain, verb, type_words)) is None:
        return []
    middle, after = " ".join(words[verb : second.start]), " ".join(words[second.stop :])
    claim = Claim("", middle, after, _starts_with_object(plain[:verb], relation))
    return [claim] if relation.symmetric else [claim, claim.reversed()]


def name_claims(relation: Relation) -> list[Claim]:
    """The readings of a name such as `works_for`, `born_in` or `spouse`. Empty for a name such as `r1`."""
    name = relation.phrase.rpartition(":")[2]
    words = name.split()
    if not any(word.isalpha() and len(word) > 2 and word not in ("rel", "relation") for word in words):
        return []
    if words[-1] in _PREPOSITIONS and words[0] not in _AUXILIARIES and not words[0].endswith("s"):
        return [Claim("", f"is {name}"), Claim("", name)]
    if _is_verb(words[0]):
        plural_noun = (
            [Claim("", f"is one of the {name} of", object_first=True)] if words[-1] not in _PREPOSITIONS else []
        )
        return [Claim("", name), *plural_noun]
    return [Claim("", f"is the {name} of", object_first=True), Claim("", f"is the {name} of"), Claim("", name)]


def example_claims(relation: Relation) -> list[Claim]:
    """The words between an example's mentions, shortest first."""
    pairs = sorted((example.pair for example in relation.examples), key=lambda pair: len(pair.between))
    return [Claim("", pair.between, "", pair.object < pair.subject) for pair in pairs[:3]]


def _verb_position(words: list[str], plain: list[str], type_words: set[str]) -> int | None:
    """The first word after the opening noun phrase."""
    first_noun = next((at for at, word in enumerate(plain) if word not in _ARTICLES | _MODIFIERS), len(plain))
    for at in range(first_noun + 1, len(plain) - 1):
        word, following = plain[at : at + 2]
        if word in _MODIFIERS or plain[at - 1] in _MODIFIERS | _ARTICLES or words[at - 1].endswith(","):
            continue
        if word in _PREPOSITIONS | _ARTICLES:
            return None
        if following in _PREPOSITIONS | _ARTICLES or (word not in type_words and (_is_verb(word) or _is_adverb(word))):
            return at
    return None


def _second_noun_phrase(words: list[str], verb: int, type_words: set[str]) -> range | None:
    """Of the noun phrases after the verb, the first that names a type, else the first "the …", else the last."""
    phrases: list[range] = []
    for start in range(verb + 1, len(words)):
        if (words[start] in _ARTICLES or words[start] in type_words) and not (phrases and start in phrases[-1]):
            ends = (at for at in range(start + 1, len(words)) if words[at] in _PREPOSITIONS | _ARTICLES)
            end = next((at for at in ends if words[at - 1] not in ("or", "and")), len(words))
            phrases.append(range(start, end))
    whole = [phrase for phrase in phrases if words[phrase.stop : phrase.stop + 1] != ["of"]]  # not "the head of"
    typed = [
        phrase for phrase in whole if any(words[at] in type_words | {"other", "another", "second"} for at in phrase)
    ]
    definite = [phrase for phrase in whole if words[phrase.start] == "the"]
    return next(iter(typed + definite + phrases[-1:]), None)


def _is_verb(word: str) -> bool:
    inflected = word.endswith("ed") or (word.endswith("s") and not word.endswith(("ss", "us", "sis")))
    return inflected or word in _AUXILIARIES | _IRREGULAR_VERBS


def _is_adverb(word: str) -> bool:
    return word.endswith("ly") or word in ("no", "not", "never", "once", "also")


def _starts_with_object(phrase: list[str], relation: Relation) -> bool:
    def names(types: tuple[str, ...]) -> bool:
        return any(name.split()[-1] in phrase for name in types if name)

    return "second" in phrase or (names(relation.object_types) and not names(relation.subject_types))
