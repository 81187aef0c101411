"""Which of a schema's types a mention has."""

from collections.abc import Mapping
from typing import NamedTuple

from relatum_core.relations import plain_words

_PERSON = ("person", "people", "human", "individual", "per")
_ORGANIZATION = ("organization", "organisation", "company", "corporation", "business", "firm", "institution", "agency",
                 "university", "school", "team", "employer", "org")  # fmt: skip
_PLACE = ("location", "place", "region", "loc")

# A tagger's labels, and the plain words that each answers to. The first is the one reported.
LABEL_WORDS: dict[str, tuple[str, ...]] = {
    "person": _PERSON,
    "per": _PERSON,
    "org": _ORGANIZATION,
    "gpe": (*_PLACE, "city", "country", "state", "town", "gpe"),
    "loc": (*_PLACE, "river", "mountain", "body of water", "continent"),
    "fac": ("facility", "building", "location", "place", "fac"),
    "norp": ("nationality", "religion", "ethnicity", "norp"),
    "date": ("date", "year"),
    "time": ("time",),
    "money": ("money", "amount", "price"),
    "percent": ("percent", "percentage", "quantity", "amount"),
    "quantity": ("quantity", "amount", "measurement"),
    "cardinal": ("number", "quantity", "cardinal"),
    "ordinal": ("ordinal",),
    "product": ("product",),
    "event": ("event",),
    "work of art": ("work of art", "work", "book", "film", "movie", "song", "album"),
    "law": ("law",),
    "language": ("language",),
}


class TypeRule(NamedTuple):
    """An entry under the schema's `types`, in plain words."""

    labels: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()


class TypeSystem:
    def __init__(self, rules: Mapping[str, TypeRule] | None = None) -> None:
        self.rules = rules or {}
        self._known: dict[str, frozenset[str]] = {}

    def types_of(self, label: str) -> frozenset[str]:
        """The schema types that a mention with this label fits."""
        if label not in self._known:
            plain = plain_words(label)
            words = {plain, *LABEL_WORDS.get(plain, ())}
            # A type that the schema defines is found as it says, not by synonym.
            found = {word for word in words if word == plain or word not in self.rules or not self.rules[word].labels}
            found |= {name for name, rule in self.rules.items() if words.intersection(rule.labels)}
            self._known[label] = frozenset(found)
        return self._known[label]


def plain_label(label: str) -> str:
    plain = plain_words(label)
    return LABEL_WORDS.get(plain, (plain,))[0]
