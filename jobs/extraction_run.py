"""Extraction in this process: from the named documents to the output, its errors file and a closing summary."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from jobs.summary import Summary
from jobs.terminal import console, exit_if_failed, progress_bar
from relatum.outputs import ErrorsFile, beside, errors_file, json_line, open_output
from relatum.schema import Schema
from relatum.settings import Settings
from relatum.sources import list_sources, read_documents
from relatum.triples import Result
from relatum_core.errors import EngineError, InputError


def run_extraction(places: Sequence[str], schema: Schema, place: str | None, settings: Settings) -> None:
    if place and "://" in place:
        raise InputError(f"{place}: only --cluster writes to a URI; add --cluster local, or give a file's path")
    output = Path(place) if place else None
    if output and output.suffix.lower() in (".csv", ".tsv", ".parquet", ".gz", ".yaml", ".yml"):
        raise InputError(f"{output}: triples are written as JSON Lines; give the output the ending .jsonl")
    is_file = output is not None and (output.is_file() or not output.exists())
    errors_path, partial = (beside(output, "errors"), beside(output, "partial")) if output and is_file else (None, None)
    sources = list_sources(places, ignore=filter(None, (output, errors_path, partial)))
    summary = Summary()
    with errors_file(errors_path) as errors, open_output(output) as file:
        from relatum.build import build_extractor  # slow, so only once the cheap checks have passed

        try:
            _write(build_extractor(schema, settings).process(read_documents(sources, settings)), file, errors, summary)
        except (EngineError, KeyboardInterrupt):
            if partial and summary.documents:
                file.flush()
                Path(file.name).replace(partial)
                console.print(f"The triples of the first {summary.documents:,} documents are in {partial}")
            raise
    summary.print(schema)
    exit_if_failed(errors.count, errors.first, errors.path)


def _write(results: Iterable[Result], file: IO[str], errors: ErrorsFile, summary: Summary) -> None:
    with progress_bar("documents") as update:
        for result in results:
            file.writelines(json_line(triple.to_dict()) for triple in result.triples)
            if result.failure:
                errors.add(result.failure)
            summary.add(result.document_id, result.candidates, result.triple_counts, result.warnings)
            update(summary.documents, summary.note)
