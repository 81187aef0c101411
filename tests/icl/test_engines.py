import json
import time
from http.server import BaseHTTPRequestHandler

import pytest
import torch
import transformers
from engine_checks import GROUPS, PlainEngine
from support import SMALL_LLM, serving

from icl.engines.base import Prompt, PromptTooLongError, Sampling, default_sampling
from icl.engines.chat import ChatEncoder
from icl.engines.openai_engine import OpenAIEngine
from icl.engines.transformers_engine import TransformersEngine
from icl.judges import BinaryJudge, yes_log_odds
from icl.prompts import Prompts, marked
from relatum_core.errors import EngineError, InputError

CPU = torch.device("cpu")
HELLO = [Prompt("", "Name a colour.")]


@pytest.fixture(scope="module")
def engine():
    return TransformersEngine(SMALL_LLM, CPU, torch.float32, max_length=400)


def scores(engine, groups=GROUPS):
    return torch.tensor(BinaryJudge(engine, Prompts()).log_odds(groups))


@pytest.mark.parametrize("groups", [GROUPS, GROUPS[:1], [GROUPS[0][:1]]])
def test_a_shared_prefix_changes_no_logit(engine, groups):
    torch.testing.assert_close(scores(engine, groups), scores(PlainEngine(), groups), atol=2e-3, rtol=0)


@pytest.mark.parametrize("family", ["qwen3", "gemma3_text"])
def test_the_papers_architectures_with_random_weights(family, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_LLM)
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 16, "sliding_window": 24}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1, "vocab_size": len(tokenizer), "initializer_range": 0.3}
    model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(family, **shape, **heads))
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    fast = TransformersEngine(str(tmp_path), CPU, torch.float32, max_length=400)
    torch.testing.assert_close(scores(fast), scores(PlainEngine(tmp_path)), atol=2e-3, rtol=0)


def test_the_prefix_is_computed_once(engine):
    tokens = []
    hook = engine._model.get_input_embeddings().register_forward_hook(lambda _, ids, __: tokens.append(ids[0].numel()))
    yes_log_odds(engine, [Prompt("word " * 200, f"number {n}") for n in range(9)])
    hook.remove()
    assert 200 < sum(tokens) < 350


def test_a_control_token_in_a_document_stays_text():
    chat = ChatEncoder(SMALL_LLM, 400)
    harmless, hostile = chat.encode([Prompt("", marked(group[0].pair)) for group in (GROUPS[0], GROUPS[2])])
    end = chat.tokenizer.convert_tokens_to_ids("<|im_end|>")
    assert hostile.count(end) == harmless.count(end)


def test_a_long_prompt_is_an_error_not_a_cut(engine):
    with pytest.raises(PromptTooLongError, match="too long for the limit of 400"):
        yes_log_odds(engine, [Prompt("", "word " * 400)])


def test_sampling_is_seeded(engine):
    replies = [engine.generate(HELLO, Sampling(1.5, max_tokens=8, seed=seed))[0] for seed in (1, 1, 2)]
    assert replies[0] == replies[1] != replies[2]


def test_the_papers_decoding_settings():
    assert default_sampling("Qwen/Qwen3-14B")[:4] == (0.6, 0.95, 20, 1_000)
    assert default_sampling("google/gemma-3-4b-it")[:4] == (1.0, 0.95, 64, 1_000)


def logits_reply(**logprobs):
    alternatives = [{"token": token, "logprob": value} for token, value in logprobs.items()]
    return 200, {"choices": [{"logprobs": {"content": [{"top_logprobs": alternatives}]}}]}


def ask_server(*replies):
    """The server gives these replies in turn, and then the last one again. Returns the log-odds and its requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(200, {"data": [{"id": "some-model"}]})

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append({"path": self.path, "key": self.headers["Authorization"], **body})
            if (reply := replies[min(len(requests), len(replies)) - 1]) == "hang":
                time.sleep(1)
            else:
                self.reply(*reply)

        def reply(self, status, content):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

    with serving(Handler) as url:
        return yes_log_odds(OpenAIEngine(url, None, "secret", timeout=0.5, retries=2), HELLO)[0], requests


def test_a_429_and_a_timeout_are_retried():
    log_odds, requests = ask_server((429, {}), "hang", logits_reply(No=-0.1, yes=-3, no=-5))
    assert (log_odds, len(requests)) == (2, 3)
    assert (requests[0]["path"], requests[0]["key"]) == ("/v1/chat/completions", "Bearer secret")
    assert requests[0]["messages"] == [{"role": "user", "content": "Name a colour."}]


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        ((429, {}), EngineError, "HTTP 429"),
        ("hang", EngineError, "did not answer"),
        (logits_reply(no=-0.1), EngineError, "no logit for 'yes'"),
        (logits_reply(no=-0.1, yes=-9999.0), EngineError, "no logit for 'yes'"),
        ((200, {"choices": [{"logprobs": None}]}), EngineError, "lacks what was asked for"),
        ((400, {"error": "This model's maximum context length is 8 tokens"}), PromptTooLongError, "too long"),
        ((401, {}), InputError, "RELATUM_LLM_API_KEY"),
    ],
)
def test_a_failure_is_never_a_no(reply, error, message):
    with pytest.raises(error, match=message):
        ask_server(reply)
