#!/bin/sh
# Trains the shipped matcher. RELATUM_DATA holds the Wikipedia articles (see docs/results.md).
set -eu
mkdir -p out
gzip -dc "$RELATUM_DATA/wikipedia/short-articles.jsonl.gz" | head -n 5000 > out/articles.jsonl
relatum pretrain out/articles.jsonl --output "${1:-out/matcher}"
