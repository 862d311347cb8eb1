"""What a hosted run sends, and what it makes of the replies."""

import pytest

from intercoder.report.results import describe_answers
from support.hosted import ONE_QUESTION, on_text, usage
from support.server import Raw, by_schema, completion, error, last_message
from support.study import CODEBOOK, Study
from support.workflow import code_texts, statuses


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
    assert usage(study)["texts_sharing_requests"] == 10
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
