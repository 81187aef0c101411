"""The two stages of extraction, as workers that any number of processes can run on a ledger's parts."""

from typing import Any

from gradual.model import SHIPPED
from relatum.annotator import Annotated, Annotator, SpacyModels
from relatum.build import Models, build_extractor
from relatum.cascade import load_calibration
from relatum.ledger import Ledger
from relatum.schema import SchemaSpec
from relatum.settings import Settings
from relatum_core.nn.checkpoints import digest_of


def run_identity(spec: SchemaSpec, settings: Settings) -> dict[str, Any]:
    """All that decides a document's triples."""
    judge: Any = settings.entailment_model
    if settings.llm:
        judge = [*Models(settings).llm_identity(), settings.prompt, settings.type_filter]
    return {
        "schema": spec.model_dump(exclude_defaults=True),
        "method": settings.method,
        "encoder": None if settings.method == "icl" else [digest_of(settings.model or SHIPPED), load_calibration()],
        "judge": None if settings.method == "gradual" and not settings.type_filter else judge,
        "spacy_pipeline": settings.spacy_pipeline,
        "keep_columns": settings.keep_columns,
    }


class PartAnnotator:
    def __init__(self, ledger: Ledger, spec: SchemaSpec, settings: Settings) -> None:
        self._ledger, self._annotator = ledger, Annotator(spec.build(), SpacyModels(settings.spacy_pipeline))

    def __call__(self, part: str) -> tuple[str, list[Annotated]]:
        return part, self._annotator.annotate(self._ledger.pending(part))


class PartScorer:
    def __init__(self, ledger: Ledger, spec: SchemaSpec, settings: Settings) -> None:
        self._ledger, self._extractor = ledger, build_extractor(spec.build(), settings)

    def __call__(self, annotated: tuple[str, list[Annotated]]) -> int:
        part, documents = annotated
        self._ledger.commit(part, [one.document for one in documents], self._extractor.score(documents))
        return len(documents)
