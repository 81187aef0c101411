"""Extraction in this process: from the named documents to the output, its errors file and a closing summary."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from jobs.terminal import console, exit_if_rows_failed, print_table, progress_bar
from relatum.outputs import ErrorsFile, beside, errors_file, json_line, open_output
from relatum.schema import Schema
from relatum.settings import Settings
from relatum.sources import list_sources, read_documents
from relatum.triples import Result
from relatum_core.errors import EngineError, InputError

_WARNINGS_SHOWN = 20


class _Totals:
    def __init__(self) -> None:
        self.documents = self.warnings = 0
        self.candidates: Counter[str] = Counter()
        self.triples: Counter[str] = Counter()


def run_extraction(places: Sequence[str], schema: Schema, output: Path | None, settings: Settings) -> None:
    if output and output.suffix.lower() in (".csv", ".tsv", ".parquet", ".gz", ".yaml", ".yml"):
        raise InputError(f"{output}: triples are written as JSON Lines; give the output the ending .jsonl")
    is_file = output is not None and (output.is_file() or not output.exists())
    errors_path, partial = (beside(output, "errors"), beside(output, "partial")) if output and is_file else (None, None)
    sources = list_sources(places, ignore=filter(None, (output, errors_path, partial)))
    totals = _Totals()
    with errors_file(errors_path) as errors, open_output(output) as file:
        from relatum.build import build_extractor  # slow, so only once the cheap checks have passed

        try:
            _write(build_extractor(schema, settings).process(read_documents(sources, settings)), file, errors, totals)
        except (EngineError, KeyboardInterrupt):
            if partial and totals.documents:
                file.flush()
                Path(file.name).replace(partial)
                console.print(f"The triples of the first {totals.documents:,} documents are in {partial}")
            raise
    _summarise(schema, totals)
    exit_if_rows_failed(errors)


def _write(results: Iterable[Result], file: IO[str], errors: ErrorsFile, totals: _Totals) -> None:
    with progress_bar("documents") as update:
        for result in results:
            file.writelines(json_line(triple.to_dict()) for triple in result.triples)
            if result.failure:
                errors.add(result.failure)
            for warning in result.warnings:
                totals.warnings += 1
                if totals.warnings <= _WARNINGS_SHOWN:
                    console.print(f"warning: {result.document_id}: {warning}")
            totals.documents += 1
            totals.candidates += result.candidates
            totals.triples.update(triple.relation for triple in result.triples)
            update(totals.documents, f"{totals.triples.total():,} triples")


def _summarise(schema: Schema, totals: _Totals) -> None:
    def note(name: str) -> str:
        if not totals.candidates[name]:
            return "no pair had these types: check them"
        return "" if totals.triples[name] else "none reached the threshold"

    names = [relation.name for relation in schema.relations]
    rows = [(name, f"{totals.candidates[name]:,}", f"{totals.triples[name]:,}", note(name)) for name in names]
    print_table(("relation", "candidates", "triples", ""), rows)
    warnings = f", {totals.warnings:,} warnings" if totals.warnings else ""
    console.print(f"{totals.triples.total():,} triples from {totals.documents:,} documents{warnings}")
