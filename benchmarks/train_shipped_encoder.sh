#!/bin/sh
# Trains the shipped encoder. RELATUM_DATA holds FewRel, Re-DocRED and SemEval-2010 (see docs/results.md).
set -eu
output=${1:-out/encoder}
mkdir -p out
# The last 200 documents of Re-DocRED's test file are kept for evaluation.
python -c "
import gzip, json, sys
parts = [json.load(gzip.open(f'{sys.argv[1]}/redocred/{name}_revised.json.gz')) for name in ('dev', 'test')]
json.dump(parts[0] + parts[1][:-200], open('out/redocred.json', 'w'))" "$RELATUM_DATA"
relatum train "$RELATUM_DATA/fewrel/train_wiki.json.gz" out/redocred.json "$RELATUM_DATA/semeval2010/TRAIN_FILE.TXT" \
    --hold-out P20,P35,P50,P54,P69,P161,P162,P166,P272,P488,P569,P577,P607 --workers 2 --output "$output"
