"""A hosted run against a server that behaves as real ones do."""

import collections
import itertools
import json
import os
import random
import threading
import time

import pytest

from intercoder.errors import UserError
from intercoder.models import hosted
from intercoder.models.hosted import retry_after
from intercoder.report.results import describe_answers
from support.server import Raw, by_schema, completion, error, last_message
from support.study import CODEBOOK, Study
from support.workflow import code_texts, statuses

ONE_QUESTION = {"questions": CODEBOOK["questions"][:1]}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(hosted, "_FIRST_WAIT", 0.001)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def usage(study):
    return json.loads((study.folder / "results/m/usage.json").read_bytes())


def on_text(number, reply):
    return lambda request: (
        reply if f"number {number}." in last_message(request) else by_schema(request)
    )


def test_nothing_is_sent_unasked(tmp_path, server):
    code_texts(Study.small(tmp_path, server.url, 1, ONE_QUESTION, params={"seed": 3, "top_k": 5}))
    (request,) = server.requests
    assert request.keys() == {"model", "messages", "response_format", "seed", "top_k"}
    schema = request["response_format"]["json_schema"]
    assert schema["strict"] is True
    assert schema["schema"] == {
        "type": "object",
        "properties": {"Tone": {"type": "string", "enum": ["Negative", "Positive"]}},
        "required": ["Tone"],
        "additionalProperties": False,
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "sent", "reply"),
    [("json", {"type": "json_object"}, {"Tone": "Positive"}), ("text", None, "Positive")],
)
def test_other_response_formats(tmp_path, server, setting, sent, reply):
    server.script = lambda _: reply
    study = Study.small(tmp_path, server.url, 1, ONE_QUESTION, response_format=setting)
    code_texts(study)
    assert server.requests[0].get("response_format") == sent
    assert study.rows("m/answers.csv")[0]["answer"] == "pos"


@pytest.mark.slow
def test_only_the_codebook_is_marked_for_the_providers_cache(tmp_path, server):
    study = Study.small(tmp_path, server.url, 1, ONE_QUESTION, prompt_cache="explicit")
    code_texts(study)
    (request,) = server.requests
    assert request["prompt_cache_options"] == {"mode": "explicit"}
    assert request["messages"][0]["content"][0]["prompt_cache_breakpoint"] == {"mode": "explicit"}
    assert isinstance(request["messages"][1]["content"], str)
    code_texts(Study.small(tmp_path, server.url, 1, ONE_QUESTION, prompt_cache="none"))
    assert server.take_count() == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "status", "tries"),
    [
        (completion({"Tone": "Negative"}, finish_reason="length"), "truncated", 2),
        (completion(None, refusal="I cannot."), "refused", 2),
        (completion(None, finish_reason="content_filter"), "refused", 2),
        (completion(None), "empty", 2),
        (completion({"Tone": "Neutral"}), "invalid", 2),
        (error(400, "Too many tokens.", "context_length_exceeded"), "too_long", 1),
        (error(400, "This model's maximum context length is 4096 tokens."), "too_long", 1),
        (Raw(400, {"error": {"type": "exceed_context_size_error"}}), "too_long", 1),
        (error(400, "The prompt was filtered.", "content_filter"), "refused", 1),
    ],
)
def test_one_bad_reply_gets_its_status_and_harms_no_other(tmp_path, server, reply, status, tries):
    server.script = on_text(1, reply)
    study = Study.small(tmp_path, server.url, 3, ONE_QUESTION)
    code_texts(study)
    assert list(statuses(study).values()) == ["ok", status, "ok"]
    assert study.rows("m/answers.csv")[1]["answer"] == ""
    assert server.take_count() == 2 + tries
    code_texts(study)
    assert server.take_count() == 0


@pytest.mark.slow
def test_asking_again_keeps_each_first_valid_answer(tmp_path, server):
    replies = iter(
        [{"Tone": "Negative", "Voices": ["Mayor"]}, {"Tone": "Positive", "Voices": ["Resident"]}]
    )
    server.script = lambda _: next(replies)
    study = Study.small(tmp_path, server.url, 1, ask="together")
    code_texts(study)
    assert [row["answer"] for row in study.rows("m/answers.csv")] == ["neg", "pub"]


@pytest.mark.slow
def test_a_rejected_text_is_sent_again_on_request(tmp_path, server):
    server.script = on_text(0, error(400, "Too long.", "context_length_exceeded"))
    code_texts(Study.small(tmp_path, server.url, 2, ONE_QUESTION))
    server.script = by_schema
    study = Study.small(tmp_path, server.url, 2, ONE_QUESTION, retry_rejected=1)
    code_texts(study)
    assert server.take_count() == 3
    assert set(statuses(study).values()) == {"ok"}


@pytest.mark.slow
@pytest.mark.parametrize("setting", [{"too_long": "cut"}, {"max_text_chars": 400}])
def test_long_texts_are_cut_only_on_request_and_flagged(tmp_path, server, setting):
    too_long = error(400, "Too long.", "context_length_exceeded")
    server.script = lambda request: (
        too_long if len(last_message(request)) > 500 else by_schema(request)
    )
    study = Study.small(tmp_path, server.url, 2, ONE_QUESTION, **setting)
    study.write("texts/t1.txt", "word " * 300)
    code_texts(study)
    assert [(row["status"], row["cut"]) for row in study.rows("m/answers.csv")] == [
        ("ok", "False"),
        ("ok", "True"),
    ]


def test_a_filter_saves_its_requests(tmp_path, server):
    tone, voices = CODEBOOK["questions"]
    codebook = {"questions": [tone, voices | {"ask_if": {"question": "tone", "answer": "neg"}}]}
    tones = ["Negative", "Positive", "Unknown"]
    server.script = lambda r: {
        "Tone": tones[int(last_message(r).split(".")[0][-1])],
        "Voices": ["Official"],
    }
    study = Study.small(tmp_path, server.url, 3, codebook, ask="together", reask=0)
    code_texts(study)
    assert [row["status"] for row in study.rows("m/answers.csv", question_id="voices")] == [
        "ok",
        "not_applicable",
        "invalid",
    ]
    assert server.take_count() == 4


@pytest.mark.slow
def test_equal_and_empty_texts_cost_nothing_but_repeats_do(tmp_path, server):
    study = Study.small(tmp_path, server.url, 0, ONE_QUESTION, repeats=2).configure(shards=4)
    for number in range(12):
        study.write(f"texts/{number}.txt", "The same." if number else " \n")
    code_texts(study, "all_repeats")
    assert server.take_count() == usage(study)["requests"] == 2
    assert usage(study)["answers"] == {"empty": 1, "ok": 11}
    assert len(study.rows("m/answers_all_repeats.csv")) == 24


@pytest.mark.slow
def test_evidence_is_checked_against_the_text(tmp_path, server):
    server.script = lambda _: {
        "Tone": {"reason": "=1+1", "quote": "article number 0", "answer": "Negative"}
    }
    study = Study.small(tmp_path, server.url, 2, ONE_QUESTION, evidence=True)
    code_texts(study)
    schema = server.requests[0]["response_format"]["json_schema"]["schema"]
    assert list(schema["properties"]["Tone"]["properties"]) == ["reason", "quote", "answer"]
    rows = study.rows("m/answers.csv")
    assert [(row["answer"], row["reason"], row["quote_found"]) for row in rows] == [
        ("neg", "'=1+1", "True"),
        ("neg", "'=1+1", "False"),
    ]
    assert "1 of 2 quotations are not in their text." in describe_answers(usage(study))


@pytest.mark.slow
def test_concurrency_is_reached_and_never_passed(tmp_path, server):
    together = threading.Barrier(5, timeout=20)
    server.script = lambda request: (together.wait(), by_schema(request))[1]
    code_texts(Study.small(tmp_path, server.url, 10, concurrency=5))
    assert server.most_in_flight == 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "mend"),
    [
        (error(401, "Incorrect API key provided: sk-secret-1."), "OPENAI_API_KEY"),
        (error(404, "The model does not exist."), "Check `model`"),
        (error(429, "No credit.", "insufficient_quota"), "top it up"),
        (error(429, "Limit.", "project_spend_limit_exceeded"), "top it up"),
        (Raw(200, {"error": {"code": 402, "message": "No credit."}}), "top it up"),
        (Raw(400, [{"error": {"message": "Unknown name seed."}}]), "Unknown name seed"),
    ],
)
def test_a_hopeless_run_stops_at_once(tmp_path, server, monkeypatch, reply, mend):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-1")
    server.script = lambda _: reply
    with pytest.raises(UserError, match=mend) as raised:
        code_texts(Study.small(tmp_path, server.url, 50, concurrency=3))
    assert server.take_count() <= 3
    assert "\n" not in str(raised.value)
    assert "sk-secret-1" not in str(raised.value)
    assert not list(tmp_path.rglob("responses/**/*.jsonl"))


@pytest.mark.slow
def test_a_named_key_must_exist(tmp_path, server):
    with pytest.raises(UserError, match="export MY_UNSET_KEY"):
        code_texts(Study.small(tmp_path, server.url, api_key_env="MY_UNSET_KEY"))
    assert not server.requests


FAULTS = [
    error(429, "Slow down.", retry_after_ms="1"),
    error(429, "Slow down."),
    error(500, "Oops."),
    Raw(0),
    Raw(200, "<html>Gateway</html>"),
    Raw(200, '{"choices": [{"mess'),
    Raw(200, {"error": {"message": "Upstream failed."}}),
    Raw(200, {"choices": []}),
]


@pytest.mark.slow
def test_faults_change_no_result(tmp_path, server):
    clean = Study.small(tmp_path / "clean", server.url, 100)
    code_texts(clean)
    dice = random.Random(1)
    server.script = lambda request: (
        dice.choice(FAULTS) if dice.random() < 0.2 else by_schema(request)
    )
    faulty = Study.small(tmp_path / "faulty", server.url, 100, retries=12)
    code_texts(faulty)
    assert server.take_count() > 420
    assert faulty.rows("m/answers.csv") == clean.rows("m/answers.csv")


@pytest.mark.slow
def test_a_time_out_is_retried(tmp_path, server):
    calls, released = itertools.count(), threading.Event()
    server.script = lambda request: (
        by_schema(request) if next(calls) else (released.wait(30), Raw(0))[1]
    )
    study = Study.small(tmp_path, server.url, 1, ONE_QUESTION, timeout=0.5)
    code_texts(study)
    released.set()
    assert statuses(study) == {("t0.txt", "tone"): "ok"}


@pytest.mark.slow
def test_transport_errors_stay_open_and_only_they_are_sent_again(tmp_path, server):
    server.script = on_text(2, error(503, "Overloaded."))
    study = Study.small(tmp_path, server.url, 6, retries=1).configure(shards=2)
    with pytest.raises(UserError, match=r"2 requests remain(.|\n)*Overloaded"):
        code_texts(study)
    assert server.take_count() == 10 + 2 * 2
    code_texts(study.configure(on_error="continue"))
    assert usage(study)["answers"] == {"error": 2, "ok": 10}
    server.script, _ = by_schema, server.take_count()
    code_texts(study)
    assert server.take_count() == 2


@pytest.mark.slow
def test_a_server_that_is_down_is_not_asked_for_every_text(tmp_path, server):
    server.script = lambda _: Raw(0)
    study = Study.small(tmp_path, server.url, 200, retries=1, concurrency=4).configure(shards=2)
    with pytest.raises(UserError, match="400 requests remain"):
        code_texts(study)
    assert server.take_count() < 100


@pytest.mark.slow
def test_retries_are_not_left_to_the_end_to_fail_in_a_row(tmp_path, server):
    def script(request):
        time.sleep(0.005)
        return error(500, "Broken.") if request == server.requests[0] else by_schema(request)

    server.script = script
    study = Study.small(tmp_path, server.url, 300, ONE_QUESTION, retries=2, concurrency=4)
    code_texts(study.configure(shards=1, on_error="continue"))
    assert usage(study)["answers"] == {"error": 1, "ok": 299}
    assert server.requests[:200].count(server.requests[0]) == 3


@pytest.mark.slow
def test_a_429_holds_every_request_back_and_speed_recovers(tmp_path, server):
    arrivals, in_flight = [], []

    def script(request):
        arrivals.append(time.monotonic())
        if len(arrivals) == 1:
            return error(429, "Slow down.", retry_after="1")
        time.sleep(0.3 if len(arrivals) <= 4 else 0.05)
        in_flight.append(server.in_flight)
        return by_schema(request)

    server.script = script
    code_texts(Study.small(tmp_path, server.url, 20, concurrency=4))
    assert arrivals[4] - arrivals[0] >= 1
    assert max(in_flight[10:]) == 4


@pytest.mark.slow
@pytest.mark.parametrize("limit", [{"requests_per_minute": 600}, {"tokens_per_minute": 90_000}])
def test_limits_per_minute(tmp_path, server, limit):
    started = time.monotonic()
    code_texts(Study.small(tmp_path, server.url, 6, ONE_QUESTION).configure(**limit))
    assert time.monotonic() - started >= 0.5


def test_retry_after():
    assert retry_after({"retry-after": "200", "retry-after-ms": "1500"}) == 1.5
    assert retry_after({"retry-after": "200"}) == 200
    assert retry_after({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}) == 0
    assert retry_after({"retry-after": "soon"}) is None


@pytest.mark.slow
def test_a_server_that_drops_the_start_of_the_prompt_is_flagged(tmp_path, server):
    study = Study.small(tmp_path, server.url, 2, ONE_QUESTION)
    study.write("texts/t1.txt", "word " * 2000)
    code_texts(study)
    assert usage(study)["requests_with_few_prompt_tokens"] == 1
    assert "far fewer prompt tokens" in list(describe_answers(usage(study)))[-1]


@pytest.mark.slow
def test_max_cost_holds_over_shards_and_the_next_run_goes_on(tmp_path, server):
    # Each reply costs 200 × 10 + 10 × 100 millionths of a dollar.
    study = Study.small(tmp_path, server.url, 10, prices={"input": 10, "output": 100})
    with pytest.raises(UserError, match="max_cost"):
        code_texts(study.configure(shards=2, max_cost=0.04))
    first = server.take_count()
    assert 6 <= first <= 13
    code_texts(study.configure(max_cost=1))
    assert first + server.take_count() == 20
    assert usage(study)["cost_usd"] == pytest.approx(20 * 0.003)
    assert usage(study)["prompt_tokens"] == 4000


def test_max_cost_needs_a_price(tmp_path, server):
    with pytest.raises(UserError, match=r"price .* is unknown"):
        code_texts(Study.small(tmp_path, server.url, max_cost=1))


@pytest.mark.parametrize("batch", [False, True])
def test_listed_prices_equal_genai_prices(batch):
    import genai_prices

    from intercoder.models.cost import price
    from intercoder.models.reply import Usage
    from intercoder.study.model_config import ModelConfig

    model = ModelConfig(model="gpt-6-luna", base_url="http://127.0.0.1:9/v1")
    for prompt in (5321, 400_001):
        tokens = genai_prices.Usage(
            input_tokens=prompt, cache_read_tokens=1024, cache_write_tokens=300, output_tokens=77
        )
        listed = genai_prices.calc_price(
            tokens, "gpt-6-luna", price_context={"processing": "batch"} if batch else None
        )
        assert price(model, Usage(prompt, 1024, 300, 77), batch=batch) == pytest.approx(
            float(listed.total_price)
        )


@pytest.mark.slow
def test_two_studies_that_share_a_cache_at_once_lose_nothing(tmp_path, server):
    both = threading.Barrier(2, timeout=100)
    seen = collections.Counter()

    def script(request):
        seen[request["model"]] += 1
        if seen[request["model"]] == 5:
            both.wait()
        return by_schema(request)

    server.script = script
    studies = [
        Study.small(tmp_path / name, server.url, 20, model=name, concurrency=1).configure(
            cache="../cache"
        )
        for name in "ab"
    ]
    processes = [study.start("run", "--until", "merge_answers") for study in studies]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0]
    assert server.take_count() == 80
    for study in studies:
        code_texts(study)
    assert server.take_count() == 0


def test_a_login_in_the_address_is_sent_as_basic_authentication(tmp_path, server, monkeypatch):
    monkeypatch.setattr("os.environ", dict(os.environ))
    # The example of RFC 7617.
    code_texts(Study.small(tmp_path, server.url.replace("//", "//Aladdin:open%20sesame@"), 1))
    assert set(server.calls) == {("/v1/chat/completions", "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==")}
