"""Extraction on Ray Data, into a folder that a rerun brings up to date."""

from collections.abc import Sequence
from functools import partial

from cluster.startup import ray_session
from jobs.summary import Summary
from jobs.terminal import console, exit_if_failed, progress_bar
from relatum.files import reading
from relatum.ledger import ERRORS, Ledger
from relatum.schema import SchemaSpec
from relatum.settings import Settings
from relatum.sharded_extraction import PartAnnotator, PartScorer, run_identity
from relatum.sources import list_sources, read_documents
from relatum.storage import Folder
from relatum_core.errors import InputError


def run_cluster_extraction(places: Sequence[str], spec: SchemaSpec, output: str | None, settings: Settings) -> None:
    if output is None:
        raise InputError("on a cluster, triples go to a folder; pass --output with one that all nodes share, or a URI")
    sources, settings = list_sources(places, ignore=[output]), settings.with_absolute_paths()
    ledger = Ledger(Folder(output), run_identity(spec, settings), settings.keep_columns)
    with reading(output):
        ledger.require_same_run()
        with ledger.folder.leased():
            with progress_bar("reading") as update:
                parts, failures = ledger.plan(read_documents(sources, settings), update)
            done = _extract(ledger, parts, spec, settings) if parts else 0
            summary = Summary()
            for _, entry in ledger.entries():
                summary.add(entry.id, entry.candidates, entry.triples, entry.warnings)
                failures += [entry.failure] if entry.failure else []
            ledger.finish(failures, {"documents": summary.documents, "failed": len(failures)})
    summary.print(spec.build())
    console.print(f"{done:,} of them were new, changed or left over")
    exit_if_failed(len(failures), next(iter(failures), None), f"{output}/{ERRORS}")


def _extract(ledger: Ledger, parts: Sequence[str], spec: SchemaSpec, settings: Settings) -> int:
    documents = 0
    with ray_session(settings.ray_address), progress_bar("parts", len(parts)) as update:
        from cluster.shards import Stage, run_stages

        annotate, score = (partial(worker, ledger, spec, settings) for worker in (PartAnnotator, PartScorer))
        counts = run_stages(parts, [Stage(annotate), Stage(score, settings.gpus_for_a_worker)], settings.workers)
        for finished, count in enumerate(counts, start=1):
            documents += count
            update(finished, f"{documents:,} documents")
    return documents
