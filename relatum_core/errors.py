"""What can go wrong, and the exit code that each kind gets."""

from collections.abc import Sequence
from typing import Any, Protocol


class RelatumError(Exception):
    """The root of every error that Relatum raises on purpose."""

    exit_code = 2


class InputError(RelatumError):
    """A mistake in the schema, the settings or a whole file. The message names the place and the fix."""


class DocumentError(RelatumError):
    """A mistake in one document. The other documents are unaffected."""

    exit_code = 1


class EngineError(RelatumError):
    """A model, device or server failed. The input is not at fault."""

    exit_code = 3


class _Findings(Protocol):
    def errors(self) -> Sequence[Any]: ...


def explain(error: _Findings) -> str:
    """Pydantic's findings as `place: problem`, without its links and type codes."""
    wording = {"extra_forbidden": "unknown key; remove it or check its spelling", "missing": "is missing"}
    findings = []
    for finding in error.errors()[:5]:
        place = ".".join(str(part) for part in finding["loc"])
        problem = wording.get(finding["type"], finding["msg"].removeprefix("Value error, "))
        findings.append(f"{place}: {problem}" if place else problem)
    return "; ".join(findings)
