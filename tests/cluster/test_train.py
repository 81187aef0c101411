"""Real Ray, with two CPU workers."""

import json
import re
import shutil
import subprocess

import pytest
from support import ROOT, private_network, ray_command, read_lines, run, running

from gradual.model import Gradual


@pytest.fixture
def train(tiny_bert, toy_fewrel):
    usual = ["--encoder", tiny_bert, "--workers", 2, "--ways", 3, "--validation-episodes", 1, "--device", "cpu"]
    return lambda *more: ["-m", "jobs", "train", toy_fewrel, *usual, "--output", "model", *more]


def test_workers_draw_different_episodes_keep_equal_weights_and_survive_a_crash(tiny_bert, toy_fewrel, tmp_path):
    (tmp_path / "crash").touch()
    done = run(ray_command(ROOT / "tests/helpers/watched_training.py", tiny_bert, toy_fewrel))
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "crash").exists()
    logs = [read_lines(f"rank{rank}.jsonl") for rank in (0, 1)]
    assert len(logs[1]) == 7  # the step after the last saved state ran twice
    first, second = (list({entry["episode"]: entry["weights"] for entry in log}.items()) for log in logs)
    assert len({episode for episode, _ in first + second}) == 12
    assert [weights for _, weights in first] == [weights for _, weights in second]
    assert len({weights for _, weights in first}) == 6
    assert Gradual.load(tmp_path / "model").config.encoder.base == tiny_bert


def test_a_killed_run_resumes_but_not_with_other_settings(train, tmp_path):
    arguments = train("--steps", 30, "--validate-every", 10)
    with running(ray_command(*arguments), stderr=subprocess.PIPE, text=True) as job:
        assert any("step 10: validation" in line for line in job.stderr)
    assert not (tmp_path / "model").exists()

    changed = run(ray_command(*arguments, "--learning-rate", 0.5))
    assert (changed.returncode, "other settings (learning_rate)" in changed.stderr) == (2, True), changed.stderr

    resumed = run(ray_command(*arguments))
    assert resumed.returncode == 0, resumed.stderr
    assert "step 10:" not in resumed.stderr and "step 30:" in resumed.stderr
    assert json.loads((tmp_path / "model/model.json").read_text())["format_version"] == 1


def test_a_local_ray_stays_on_loopback(train, tmp_path):
    if not (private_network() and shutil.which("strace")):
        pytest.skip("needs strace and network namespaces")
    trace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=connect,bind,listen,sendto", "--output=trace"]
    command = ray_command(*train("--steps", 2))
    done = run([*private_network(), *trace, *command[len(private_network()) :]])
    assert done.returncode == 0, done.stderr
    calls = (tmp_path / "trace").read_text()
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls))
    assert "listen(" in calls
    assert "127.0.0.1" in addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
