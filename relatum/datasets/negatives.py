"""Likely negatives for data that labels one pair in each sentence."""

import re

from relatum_core.labelled import Instance, LabelledPair
from relatum_core.spans import Pair, Span

_NAME = re.compile(r"(?<=\S )[A-ZÀ-Þ][\w.'’]+(?: (?:(?:of|de|the|-) )?[A-ZÀ-Þ][\w.'’]+)*")
_LIST_GLUE = {",", "and", "or", "(", ")", '"', "/", "&", "-", "the"}


def with_negatives(pair: Pair, relation_id: str, symmetric: bool) -> Instance:
    """The pair reversed, and with either end moved to another name. All that is assumed is that this relation fails."""
    others = [] if symmetric else [pair.swapped()]
    for match in _NAME.finditer(pair.text):
        name = Span(*match.span())
        if name.overlaps(pair.subject) or name.overlaps(pair.object):
            continue
        if not _stands_for(pair.text, name, pair.subject):
            others.append(pair._replace(subject=name))
        if not _stands_for(pair.text, name, pair.object):
            others.append(pair._replace(object=name))
    this = frozenset({relation_id})
    return Instance(LabelledPair(pair, holds=this), [LabelledPair(other, fails=this) for other in others])


def _stands_for(text: str, name: Span, mention: Span) -> bool:
    """A repeat of the mention, or a fellow item of its list, probably has the relation too."""
    if name.of(text) in mention.of(text) or mention.of(text) in name.of(text):
        return True
    return all(word in _LIST_GLUE or word[0].isupper() for word in Pair(text, name, mention).between.split())
