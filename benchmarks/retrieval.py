"""Retrieval quality without a language model.

usage: python benchmarks/retrieval.py TASK_FOLDER... [--matcher DIR]

Every pair of a task's entities is embedded unlabelled. Each gold triple is a query, and the figure is the share of
its 9 nearest pairs, from other documents and with the same types in the same order, that hold its relation.
"""

import argparse
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy

from icl.retrieval.matcher import SHIPPED, RuleEmbedder
from icl.retrieval.parsing import RuleExtractor
from icl.retrieval.sbert import DEFAULT_SBERT, SentenceEmbedder
from relatum.settings import Settings
from relatum.sources import list_sources, read_documents
from relatum.triple_evaluation import read_gold
from relatum_core.nn.devices import pick_device, pick_dtype
from relatum_core.spans import Pair, Span

TOP = 9


def task_pairs(folder, extractor):
    """All pairs, and for each the (relation, subject first) that it holds."""
    documents = read_documents(list_sources([str(folder / "documents.jsonl")]), Settings())
    found = [(document, *two) for document in documents for two in combinations(document.mentions, 2)]
    described = extractor.describe([Pair(document.text, one.span, other.span) for document, one, other in found])
    pairs = [
        pair._replace(document_id=document.id, first_type=one.type, second_type=other.type)
        for pair, (document, one, other) in zip(described, found, strict=True)
    ]
    holds = {(pair.document_id, pair.first, pair.second): set() for pair in pairs}
    for gold in read_gold(folder / "gold.jsonl"):
        subject, object_ = (Span(end.start, end.end) for end in (gold.subject, gold.object))
        holds[gold.document_id, *sorted((subject, object_))].add((gold.relation, subject < object_))
    return pairs, [holds[pair.document_id, pair.first, pair.second] for pair in pairs]


def precision(pairs, holds, vectors):
    types = numpy.array([f"{pair.first_type}/{pair.second_type}" for pair in pairs])
    documents = numpy.array([pair.document_id for pair in pairs])
    shuffled = numpy.random.default_rng(0).permutation(len(pairs))  # ties must not favour the file's order
    shares = []
    for query, labels in enumerate(holds):
        rivals = shuffled[((types == types[query]) & (documents != documents[query]))[shuffled]]
        if labels and len(rivals):
            nearest = rivals[numpy.argsort(-vectors[rivals] @ vectors[query], kind="stable")[:TOP]]
            shares += [fmean(label in holds[row] for row in nearest) for label in labels]
    return 100 * fmean(shares)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--matcher", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    placement = pick_device(), pick_dtype(pick_device())
    extractor = RuleExtractor(Settings().spacy_pipeline)
    tasks = {folder.name: task_pairs(folder, extractor) for folder in arguments.tasks}
    embedders = {
        "sbert": SentenceEmbedder(DEFAULT_SBERT, *placement),
        "rules": RuleEmbedder(arguments.matcher, *placement),
    }
    for name, embedder in embedders.items():
        figures = {task: precision(pairs, holds, embedder.embed(pairs)) for task, (pairs, holds) in tasks.items()}
        print(
            name, *(f"{task} {figure:.1f}" for task, figure in figures.items()), f"mean {fmean(figures.values()):.1f}"
        )
