"""The embedded providers on a GPU, with small models of random weights that need no download."""

import random

import pytest

import intercoder

pytestmark = pytest.mark.slow

WORDS = "[PAD] [UNK] [CLS] [SEP] this text is bad good very yes no mayor parent bus late . :"
CODEBOOK = {
    "questions": [
        {"id": "tone", "options": ["bad", "good", "very good"]},
        {"id": "voices", "type": "multiple", "options": ["mayor", "parent"]},
    ]
}


@pytest.fixture
def torch():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("no GPU")
    torch.manual_seed(1)
    yield torch
    torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.fixture(params=["causal", "seq2seq", "entailment"])
def code(request, torch, tmp_path):
    import transformers as hub

    vocabulary = {word: number for number, word in enumerate(WORDS.split())}
    size = {"vocab_size": len(vocabulary), "num_hidden_layers": 1, "num_attention_heads": 2}
    size |= {"hidden_size": 32, "pad_token_id": 0, "eos_token_id": 3}
    wide = {"intermediate_size": 8192, "initializer_range": 0.2, **size}
    if request.param == "causal":
        model = hub.LlamaForCausalLM(hub.LlamaConfig(**wide))
    elif request.param == "seq2seq":
        config = hub.T5Config(d_ff=8192, decoder_start_token_id=0, **size)
        model = hub.T5ForConditionalGeneration(config)
    else:
        labels = {0: "entailment", 1: "other"}
        model = hub.BertForSequenceClassification(hub.BertConfig(id2label=labels, **wide))
    model.save_pretrained(tmp_path / "model")
    hub.BertTokenizer(vocab=vocabulary, eos_token="[SEP]").save_pretrained(tmp_path / "model")
    provider = "entailment" if request.param == "entailment" else "local"
    settings = {"provider": provider, "model": str(tmp_path / "model"), "probabilities": True}
    draw = random.Random(1)
    texts = [" ".join(draw.choices(WORDS.split()[4:], k=200 + n)) for n in range(32)]

    def probabilities(cache, **own):
        found = intercoder.code(
            texts, CODEBOOK, cache=tmp_path / cache, batch_size=32, **settings, **own
        )
        assert set(found["status"]) == {"ok"}
        return [value for options in found["probabilities"] for value in options.values()]

    return probabilities


def test_a_gpu_gives_the_processors_answers_whatever_its_memory(torch, code):
    expected = pytest.approx(code("on_cpu", device="cpu"), abs=1e-3)
    torch.cuda.reset_peak_memory_stats()
    assert code("on_gpu") == expected
    most = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()

    def leave_room_for(free):
        torch.cuda.empty_cache()
        total = torch.cuda.mem_get_info()[1]
        torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + free) / total)

    leave_room_for(most / 3)
    failures = torch.cuda.memory_stats()["num_ooms"]
    assert code("in_parts") == expected
    assert torch.cuda.memory_stats()["num_ooms"] > failures

    leave_room_for(0)
    with pytest.raises(intercoder.UserError, match="the GPU has too little memory"):
        code("not_at_all")
