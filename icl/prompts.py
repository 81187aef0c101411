"""Prompt templates, and users' text made safe to stand in them."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from string import Template

from icl.engines.base import Prompt
from relatum_core.errors import InputError
from relatum_core.markup import escape, write_markup
from relatum_core.relations import Example, Relation
from relatum_core.spans import Pair

_BUILT_IN = Path(__file__).parent / "templates"
_BRACKETED_CONTROL = re.compile(r"\[(?=/?[A-Z_]{3,}\])")  # such as [INST]; other families' tokens start with <


class Prompts:
    def __init__(self, folder: Path | None = None) -> None:
        """A file in `folder` replaces the built-in template of the same name."""
        self._templates = {path.stem: _read(path) for path in sorted(_BUILT_IN.glob("*.txt"))}
        if folder is not None:
            if not (replacements := sorted(folder.glob("*.txt"))):
                raise InputError(f"{folder} has no .txt templates; copy one from {_BUILT_IN} and edit it")
            for path in replacements:
                self._templates[path.stem] = self._checked(path)
        texts = "\0".join(template.template for template in self._templates.values())
        self.digest = hashlib.sha256(texts.encode()).hexdigest()

    def fill(self, template: str, varying: str = "", /, **slots: object) -> Prompt:
        """Slots are filled in one pass, so a `$` in a value stays. What precedes the slot `varying` is the prefix."""
        text = self._templates[template].substitute(slots)
        if not varying:
            return Prompt("", text)
        prefix = self._templates[template].substitute({**slots, varying: "\0"}).partition("\0")[0]
        return Prompt(prefix, text[len(prefix) :])

    def relation_slots(self, relation: Relation) -> dict[str, str]:
        lines = [self.numbered(relation.examples), self.numbered(relation.counterexamples, "counterexample")]
        return {
            "name": inert(relation.name),
            "description": inert(relation.description or relation.phrase),
            "examples": "\n".join(filter(None, lines)),
        }

    def numbered(self, examples: Iterable[Example], template: str = "example") -> str:
        lines = (
            self.fill(template, number=n, sentence=marked(one.pair)).text for n, one in enumerate(examples, start=1)
        )
        return "\n".join(lines)

    def _checked(self, path: Path) -> Template:
        if path.stem not in self._templates:
            raise InputError(f"{path} replaces nothing; the templates are {', '.join(self._templates)}")
        template, offered = _read(path), set(self._templates[path.stem].get_identifiers())
        used, needed = set(template.get_identifiers()), offered - {"name", "description", "number", "examples"}
        if not template.is_valid() or not needed <= used <= offered:
            raise InputError(
                f"{path} must use ${', $'.join(sorted(needed))} and may use only ${', $'.join(sorted(offered))}; "
                "write a literal $ as $$"
            )
        return template


def inert(text: str) -> str:
    """Text that cannot open a tag, be read as a chat control token or start a new line of the prompt."""
    return _one_line(escape(text))


def marked(pair: Pair) -> str:
    return _one_line(write_markup(pair))


def _one_line(text: str) -> str:
    return _BRACKETED_CONTROL.sub("[ ", " ".join(text.replace("\0", " ").split()))


def _read(path: Path) -> Template:
    try:
        return Template(path.read_text(encoding="utf-8-sig").strip())
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 text: {error}") from error
