"""A relation as a user defines it. Values are hashable, so scorers cache by them."""

import re
from typing import NamedTuple

from relatum_core.spans import Pair


class Example(NamedTuple):
    pair: Pair
    source: str = "user"


class Relation(NamedTuple):
    name: str
    description: str = ""
    examples: tuple[Example, ...] = ()
    counterexamples: tuple[Example, ...] = ()
    subject_types: tuple[str, ...] = ()  # empty means any
    object_types: tuple[str, ...] = ()
    symmetric: bool = False
    threshold: float = 0.5

    @property
    def phrase(self) -> str:
        """The name as plain words: `works_for` and `worksFor` give "works for"."""
        return plain_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name))


def plain_words(name: str) -> str:
    """One spelling for a name, whatever its letter case and separators."""
    return " ".join(re.sub(r"[_-]", " ", name).casefold().split())
