"""`relatum extract --cluster local`, on real Ray Data."""

import subprocess

import psutil
import pyarrow.parquet
from support import (
    ROOT,
    assert_same_triples,
    entity,
    processes,
    ray_command,
    relatum_command,
    run,
    running,
    wait_for,
    write_lines,
)

import relatum
from relatum.storage import Folder

SCHEMA = ROOT / "examples/relations.yaml"


def test_it_gives_the_in_process_triples_on_s3_and_refreshes_them(s3, tmp_path):
    rows = [
        {"id": path.name, "text": path.read_text(), "url": f"u/{path.name}"}
        for path in (ROOT / "examples/documents").iterdir()
    ]
    extractor, output = relatum.load(SCHEMA, keep_columns=["url"]), Folder(f"s3://a:b@bucket/triples?{s3}")
    expected = [triple.to_dict() for triple in extractor.extract(rows)]
    documents = write_lines(tmp_path / "in.jsonl", [*rows, {"id": "bad"}])
    command = relatum_command(
        "extract",
        documents,
        "--schema",
        SCHEMA,
        "--cluster",
        "local",
        "--keep-columns",
        "url",
        "--output",
        output.place,
    )
    done = run(command)
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    assert_same_triples(pyarrow.parquet.read_table(output.root, filesystem=output.filesystem).to_pylist(), expected)
    assert expected[0]["url"].startswith("u/")

    write_lines(documents, rows)
    again = run(command)
    assert (again.returncode, "0 of them were new" in again.stderr) == (0, True), again.stderr
    other = run([*command, "--method", "gradual"])
    assert (other.returncode, "another method" in other.stderr) == (2, True), other.stderr


def test_after_killing_a_worker_and_the_driver_a_rerun_equals_an_undisturbed_run(tmp_path):
    def row(number):
        text = f"Pia Lund founded Orbix in {1900 + number}.\n\n" + "So it went on. " * 14_000  # fills a part
        return {
            "id": str(number),
            "text": text,
            "entities": [entity(text[:40], "Pia Lund", "person"), entity(text[:40], "Orbix", "company")],
        }

    rows = [row(number) for number in range(60)]
    arguments = ["extract", write_lines(tmp_path / "in.jsonl", rows), "--schema", SCHEMA, "--method", "gradual"]
    command = ray_command("-m", "jobs", *arguments, "--cluster", "local", "--output", "out")

    def parts():
        return len(list(tmp_path.glob("out/_ledger/*.json")))

    with running(command, stderr=subprocess.DEVNULL) as job:
        wait_for(lambda: parts() >= 2)
        processes(job, "MapWorker")[0].kill()
        at_the_kill = parts()
        wait_for(lambda: parts() >= at_the_kill + 3)
        workers = processes(job, "MapWorker")
        job.kill()
    assert parts() < 60 and not (tmp_path / "out/_manifest.json").exists()
    assert psutil.wait_procs(workers, timeout=60)[1] == []  # they end with their driver

    done = run(command)
    assert done.returncode == 0, done.stderr
    expected = relatum.load(SCHEMA, method="gradual").extract([{**one, "text": one["text"][:40]} for one in rows])
    assert len(expected) == 60
    assert_same_triples(pyarrow.parquet.read_table("out").to_pylist(), [triple.to_dict() for triple in expected])
