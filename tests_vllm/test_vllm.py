"""A real vLLM engine and a real vLLM server, on CPU. They need an environment of their own: `make test-vllm`."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
import torch
import urllib3
from engine_checks import GROUPS, QUERIES
from support import SMALL_LLM, free_port, metrics, relatum_server, running, wait_for

from icl.engines.base import Prompt, PromptTooLongError, Sampling
from icl.engines.transformers_engine import TransformersEngine
from icl.engines.vllm_engine import ENVIRONMENT, VllmEngine
from icl.judges import BinaryJudge, yes_log_odds
from icl.prompts import Prompts
from relatum.build import Models
from relatum.client import Client
from relatum.schema import read_schema
from relatum.settings import Settings
from relatum_core.markup import parse_markup
from relatum_core.scorer import Candidate

os.environ["VLLM_CPU_KVCACHE_SPACE"] = "1"
MAX_LENGTH = 512


IN_PROCESS = {"llm": SMALL_LLM, "llm_max_length": MAX_LENGTH, "precision": "bfloat16", "vllm": {"enforce_eager": True}}


@contextmanager
def vllm_server():
    port = free_port()
    # The `vllm` command looks for a package of that name, which the CPU build is not.
    command = [sys.executable, "-m", "vllm.entrypoints.openai.api_server", "--model", SMALL_LLM]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    command += ["--enforce-eager", "--dtype", "bfloat16", "--max-model-len", str(MAX_LENGTH)]
    with running(command, env=os.environ | ENVIRONMENT) as server:

        def answers():
            assert server.poll() is None
            with suppress(urllib3.exceptions.HTTPError):
                return urllib3.request("GET", f"http://127.0.0.1:{port}/health", retries=False).status == 200

        wait_for(answers, 600)
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(scope="module", params=["in this process", "behind its own server", "behind Ray Serve"])
def engine(request, tmp_path_factory):
    if request.param == "in this process":
        engine = Models(Settings(**IN_PROCESS)).engine
        assert isinstance(engine, VllmEngine)
        yield engine
        engine.close()
    elif request.param == "behind its own server":
        with vllm_server() as url:
            yield Models(Settings(llm=url)).engine
    else:
        metrics_port = free_port()
        settings = {**IN_PROCESS, "method": "icl", "type_filter": False, "metrics_port": metrics_port}
        with relatum_server(tmp_path_factory.mktemp("serve"), **settings) as (_, url):
            engine = Models(Settings(llm=url)).engine
            engine.served_at = url, metrics_port
            yield engine


def log_odds(engine, groups=GROUPS):
    return torch.tensor(BinaryJudge(engine, Prompts()).log_odds(groups))


@pytest.fixture(scope="module")
def expected():
    return log_odds(TransformersEngine(SMALL_LLM, torch.device("cpu"), torch.float32, MAX_LENGTH))


def assert_same_within_bfloat16(found, expected):
    # The logits lie between 16 and 32, where bfloat16 moves in steps of 1/8.
    torch.testing.assert_close(found, expected, atol=3 / 8, rtol=0)
    torch.testing.assert_close(found.sigmoid(), expected.sigmoid(), atol=0.06, rtol=0)


@pytest.mark.parametrize("engine", ["behind Ray Serve"], indirect=True)
def test_an_episodes_five_prompts_are_in_flight_together(engine):
    url, metrics_port = engine.served_at
    relations = {
        verb: {"description": f"the person {verb} the company"} for verb in ("founded", "sued", "left", "sold", "ran")
    }
    reply = Client(url).episode(QUERIES[0], relations=relations)
    group = [
        Candidate(parse_markup(QUERIES[0]), one) for one in read_schema({"relations": relations}).build().relations
    ]
    in_process = log_odds(TransformersEngine(SMALL_LLM, torch.device("cpu"), torch.float32, MAX_LENGTH), [group])
    assert_same_within_bfloat16(torch.tensor([list(reply["scores"].values())]).logit(), in_process)

    def peak():
        return re.findall(r"^ray_relatum_judge_peak_calls{.*} (\d+)", metrics(metrics_port), re.MULTILINE)

    assert wait_for(peak, seconds=40) == ["5"]


def test_the_probabilities_are_those_of_transformers(engine, expected):
    assert_same_within_bfloat16(log_odds(engine), expected)


def test_callers_in_parallel_get_their_own_answers(engine, expected):
    with ThreadPoolExecutor(3) as pool:
        assert_same_within_bfloat16(
            torch.cat(list(pool.map(lambda group: log_odds(engine, [group]), GROUPS))), expected
        )


def test_generation(engine):
    (reply,) = engine.generate([Prompt("", "What is the capital of France?")], Sampling(temperature=0, max_tokens=16))
    assert "Paris" in reply


def test_a_long_prompt_is_an_error(engine):
    with pytest.raises(PromptTooLongError, match="too long"):
        yes_log_odds(engine, [Prompt("", "word " * MAX_LENGTH)])
