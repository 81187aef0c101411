"""Which tokens of a long sentence a model reads. Both mentions are always among them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from relatum_core.spans import Span


def token_span(offsets: Sequence[tuple[int, int]], characters: Span) -> Span:
    """The tokens that overlap the characters, or the nearest one where the tokenizer dropped them all."""
    start = min(bisect_right(offsets, characters.start, key=lambda offset: offset[1]), len(offsets) - 1)
    end = bisect_left(offsets, characters.end, key=lambda offset: offset[0])
    return Span(start, max(end, start + 1))


def kept_tokens(length: int, subject: Span, object_: Span, room: int) -> Sequence[int]:
    """At most `room` token indices, ascending, that include the first token of each mention."""
    if length <= room:
        return range(length)
    first, last = min(subject.start, object_.start), max(subject.end, object_.end)
    # Windows start on a grid, so that nearby pairs share one and it is encoded once.
    stride = max(room // 4, 1)
    start = round((first + last - room) / 2 / stride) * stride
    start = max(0, min(start, length - room))
    if start <= first and last <= start + room:
        return range(start, start + room)
    anchors = (subject.start, object_.start)
    nearby = {index for at in anchors for index in range(max(at - room, 0), min(at + room, length))}
    return tuple(sorted(sorted(nearby, key=lambda index: (min(abs(index - at) for at in anchors), index))[:room]))


def within(kept: Sequence[int], span: Span) -> Span:
    """Where a token span stands among the kept tokens."""
    return Span(bisect_left(kept, span.start), bisect_left(kept, span.end))
