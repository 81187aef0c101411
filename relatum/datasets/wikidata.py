"""Relations named by Wikidata property ids, as FewRel and DocRED have them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from relatum_core.errors import InputError
from relatum_core.relations import Relation

Names = Mapping[str, Sequence[str]]
"""The content of FewRel's pid2name.json: `{id: [name, description]}`."""

# FewRel's validation relations. Training leaves them out of every source, so that val_wiki stays unseen.
VAL_WIKI = frozenset(
    [
        "P25",
        "P26",
        "P40",
        "P59",
        "P155",
        "P177",
        "P206",
        "P361",
        "P364",
        "P410",
        "P412",
        "P413",
        "P463",
        "P641",
        "P921",
        "P2094",
    ]
)

_SYMMETRIC = {"P26", "P190", "P460", "P3373"}

# DocRED's relations with dates and numbers, which pid2name.json lacks.
_LITERALS = {
    "P569": ("date of birth", "the person was born on the date"),
    "P570": ("date of death", "the person died on the date"),
    "P571": ("inception", "the organization or thing was created on the date"),
    "P576": ("dissolution", "the organization or thing ceased to exist on the date"),
    "P577": ("publication date", "the work was first released on the date"),
    "P580": ("start time", "the event began on the date"),
    "P582": ("end time", "the event ended on the date"),
    "P585": ("point in time", "the event took place on the date"),
    "P1198": ("unemployment rate", "the share of the place's workforce that has no job"),
}


def named(key: str, names: Names) -> Relation:
    """Any other id, such as FewRel 2.0's `ingredient_of`, is its own name."""
    if key in names or key in _LITERALS:
        name, description = names.get(key) or _LITERALS[key]
        return Relation(name, description, symmetric=key in _SYMMETRIC)
    if re.fullmatch(r"P\d+", key):
        raise InputError(f"the relation {key} has no name; pass --relations with a pid2name.json that lists it")
    return Relation(key)


def plain_wordings() -> dict[str, Relation]:
    """Properties worded as users word their relations. Wikidata's own descriptions read quite differently."""
    lines = Path(__file__).with_name("wordings.tsv").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines)
    return {key: Relation(name, description, symmetric=key in _SYMMETRIC) for key, name, description in rows}
