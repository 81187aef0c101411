"""A dependency parse as a graph in the style of enhanced Universal Dependencies.

It takes spaCy's English labels or basic UD. Either way prepositions fold into the label (`nmod_by`), the predicate of a
copula heads its clause, and conjuncts share the edges of the first.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Token(NamedTuple):
    word: str
    head: int  # its own index for the root
    label: str


class Edge(NamedTuple):
    head: int
    dependent: int
    label: str


_RENAMED = {
    "relcl": "acl:relcl",
    "poss": "nmod:poss",
    "nsubj:pass": "nsubjpass",
    "obj": "dobj",
    "dative": "iobj",
    "oprd": "xcomp",
    "flat": "compound",
    "npadvmod": "nmod",
    "obl": "nmod",
}
_PREPOSITION_LABELS = ("prep", "agent", "dative")
_BE = {"is", "are", "was", "were", "be", "been", "being", "am", "'s", "'re", "'m"}


def enhanced_edges(tokens: Sequence[Token]) -> list[Edge]:
    tokens = list(tokens)
    _promote_predicates(tokens)
    markers = _fold_prepositions(tokens)
    edges = {}
    for index, token in enumerate(tokens):
        if token.head != index:
            edges[index] = Edge(token.head, index, _label(token.label, markers.get(index)))
    return [*edges.values(), *_shared_by_conjuncts(edges)]


def _promote_predicates(tokens: list[Token]) -> None:
    """ "is" → "director" becomes "director" → "is"."""
    for index in range(len(tokens)):
        copula = tokens[index].head
        if tokens[index].label in ("attr", "acomp") and tokens[copula].word.lower() in _BE:
            above = tokens[copula]
            for other, token in enumerate(tokens):
                if token.head == copula:
                    tokens[other] = token._replace(head=index)
            tokens[index] = Token(tokens[index].word, index if above.head == copula else above.head, above.label)
            tokens[copula] = Token(above.word, index, "cop")


def _fold_prepositions(tokens: list[Token]) -> dict[int, str]:
    """Hangs each preposition below its object, as UD does. Returns the preposition of each object."""
    for index, token in enumerate(tokens):
        preposition = tokens[token.head]
        if token.label in ("pobj", "pcomp") and preposition.label in (*_PREPOSITION_LABELS, "conj"):
            label = preposition.label if preposition.label == "conj" else "nmod" if token.label == "pobj" else "advcl"
            for other, below in enumerate(tokens):
                if below.head == token.head:
                    tokens[other] = below._replace(head=index)
            tokens[index] = Token(token.word, preposition.head, label)
            tokens[token.head] = Token(preposition.word, index, "case")
    return {token.head: token.word.lower() for token in tokens if token.label == "case" and token.word.isalpha()}


def _label(label: str, preposition: str | None) -> str:
    if label not in _RENAMED and label != "acl:relcl" and label != "nmod:poss":
        label = label.partition(":")[0]
    label = _RENAMED.get(label, label)
    return f"{label}_{preposition}" if preposition and label in ("nmod", "advcl") else label


def _shared_by_conjuncts(edges: dict[int, Edge]) -> list[Edge]:
    subjects = {edge.head: edge for edge in edges.values() if edge.label.startswith("nsubj")}
    shared = []
    for edge in edges.values():
        if edge.label == "conj":
            first = edge.head
            for _ in edges:  # spaCy chains conjuncts; the bound guards against a cycle
                if first not in edges or edges[first].label != "conj":
                    break
                first = edges[first].head
            if first in edges:
                shared.append(edges[first]._replace(dependent=edge.dependent))
            if first in subjects and edge.dependent not in subjects:
                shared.append(subjects[first]._replace(head=edge.dependent))
    return shared
