#!/bin/sh
# Precision, recall and F1 on task folders, each with documents.jsonl, gold.jsonl and relations-1shot.yaml.
# usage: tasks.sh METHOD TASK_FOLDER...
method=$1
shift
for task in "$@"; do
    echo "$(basename "$task"): $(relatum evaluate "$task/documents.jsonl" --gold "$task/gold.jsonl" \
        --schema "$task/relations-1shot.yaml" --method "$method" | tail -n 1)"
done
