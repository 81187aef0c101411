"""Examples as users write them: `<subject>Lena Marsh</subject> founded <object>Tessel</object>.`"""

import re

from relatum_core.spans import Pair, Span

_TAG = re.compile(r"<\s*(/?)\s*(subject|object)\s*>", re.IGNORECASE)
_ESCAPE = re.compile(r"&lt;|&amp;(?=lt;|amp;)")
_NEEDS_ESCAPE = re.compile(r"<|&(?=lt;|amp;)")


def parse_markup(marked: str) -> Pair:
    """Raises ValueError unless each of the four tags stands exactly once and both mentions hold text."""
    text, cursor = "", 0
    offsets: dict[str, int] = {}
    for match in _TAG.finditer(marked):
        tag = f"<{match[1]}{match[2].lower()}>"
        if tag in offsets:
            raise ValueError(f"{tag} appears twice; mark one subject and one object, and write a literal < as &lt;")
        text += _unescape(marked[cursor : match.start()])
        offsets[tag], cursor = len(text), match.end()
    text += _unescape(marked[cursor:])
    return Pair(text, _span(text, offsets, "subject"), _span(text, offsets, "object"))


def write_markup(pair: Pair) -> str:
    """The inverse of `parse_markup`. A tag inside the text itself is escaped, so it stays text."""
    tags = []
    for role, span in (("subject", pair.subject), ("object", pair.object)):
        # At one offset a closing tag goes first, and the longer mention stays outside.
        tags += [(span.start, 1, -span.end, f"<{role}>"), (span.end, 0, -span.start, f"</{role}>")]
    marked, cursor = "", 0
    for offset, _, _, tag in sorted(tags):
        marked += escape(pair.text[cursor:offset]) + tag
        cursor = offset
    return marked + escape(pair.text[cursor:])


def escape(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: "&lt;" if match[0] == "<" else "&amp;", text)


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: "<" if match[0] == "&lt;" else "&", text)


def _span(text: str, offsets: dict[str, int], role: str) -> Span:
    for tag in (f"<{role}>", f"</{role}>"):
        if tag not in offsets:
            raise ValueError(f"{tag} is missing; write <{role}>…</{role}> around the {role}")
    start, end = offsets[f"<{role}>"], offsets[f"</{role}>"]
    inside = text[start:end]
    if not inside.strip():
        raise ValueError(f"there is no text between <{role}> and </{role}>; put the tags around the {role}")
    return Span(end - len(inside.lstrip()), start + len(inside.rstrip()))
