import errno
import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from intercoder.errors import UserError
from intercoder.models.cache import ResponseCache
from intercoder.models.reply import Response, read_response
from intercoder.models.request import Request
from intercoder.prompts.message import Message

CODEBOOK = "A long codebook. " * 100


def request(text="text", **fields):
    messages = (Message("system", (CODEBOOK,)), Message("user", ("Code: ", text)))
    return replace(Request("http://127.0.0.1:9/v1", "m", messages), **fields)


def store(folder, *texts):
    with ResponseCache(folder) as cache:
        for text in texts:
            cache.put(request(text), Response({"echo": text}))


def found(folder, *texts):
    with ResponseCache(folder) as cache:
        return [
            text
            for text in texts
            if (r := cache.get(request(text).key)) and r.body == {"echo": text}
        ]


def test_the_key_is_the_documented_digest():
    simple = Request("e", "m", (Message("user", ("é", "!")),), {"top_p": 1.0, "a": 0.5}, repeat=2)
    spelled = r'["e","m",[["user","\u00e9!"]],"{\"a\": 0.5, \"top_p\": 1}",null,null,2,0]'
    assert simple.key == hashlib.sha256(spelled.encode()).hexdigest()


def test_all_that_decides_the_answer_is_in_the_key():
    changes = {
        "endpoint": "other",
        "model": "other",
        "params": {"temperature": 1},
        "response_format": {"type": "json_object"},
        "choices": ("a",),
        "repeat": 1,
        "attempt": 1,
        "messages": (Message("user", ("x",), ("data:,",)),),
    }
    keys = {request(**{name: value}).key for name, value in changes.items()}
    assert len(keys | {request().key}) == len(changes) + 1


def test_a_cache_of_format_1_opens():
    with ResponseCache(Path(__file__).parents[1] / "stored" / "cache_v1") as cache:
        asked = request(
            "Příliš žluťoučký kůň",
            params={"temperature": 0},
            response_format={"type": "json_object"},
        )
        assert read_response(asked.key, cache.get(asked.key)).text == '{"Tone": "Negative"}'
        assert cache.request(asked.key) == asked
        assert not cache.damaged


@given(st.text(st.characters(), max_size=300) | st.just("\ud83d" * 200))
def test_any_text_comes_back_as_it_went_in(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("cache")
    store(folder, text)
    assert found(folder, text) == [text]
    with ResponseCache(folder) as cache:
        assert cache.request(request(text).key) == request(text)


def test_many_responses_make_one_readable_file_with_one_codebook(tmp_path):
    texts = [f"text {n}" for n in range(4000)]
    store(tmp_path, *texts)
    (segment,) = tmp_path.rglob("*.jsonl")
    assert segment.read_text().count(CODEBOOK) == 1
    assert len([json.loads(line) for line in segment.open()]) == 4001
    assert found(tmp_path, *texts) == texts
    (index,) = tmp_path.rglob("index/*.json")
    index.write_text(index.read_text().replace("1", "2"))
    assert found(tmp_path, *texts) == texts


def test_copying_merges_and_an_old_copy_overwrites_nothing(tmp_path):
    with ResponseCache(tmp_path / "a") as cache:
        cache.put(request("first"), Response({"echo": "first"}))
        shutil.copytree(tmp_path / "a", tmp_path / "b")
        reader = ResponseCache(tmp_path / "a")
        cache.put(request("second"), Response({"echo": "second"}))
    with reader:
        assert reader.get(request("first").key)
    store(tmp_path / "b", "third")
    shutil.copytree(tmp_path / "b", tmp_path / "a", dirs_exist_ok=True)
    assert found(tmp_path / "a", "first", "second", "third") == ["first", "second", "third"]


@pytest.mark.parametrize("count", [3, 4000], ids=["scanned", "indexed"])
def test_damage_costs_only_its_own_entry(tmp_path, count):
    texts = [f"text {n}" for n in range(count)]
    store(tmp_path, *texts)
    (segment,) = tmp_path.rglob("*.jsonl")
    segment.write_text(segment.read_text().replace('{"echo":"text 1"}', '{"echo":"text 7"}'))
    with ResponseCache(tmp_path) as cache:
        assert [text for text in texts if not cache.get(request(text).key)] == ["text 1"]
        assert len(cache.damaged) == 1


def test_a_write_cut_short_by_a_kill_is_no_damage(tmp_path):
    store(tmp_path, "a", "b")
    (segment,) = tmp_path.rglob("*.jsonl")
    segment.with_suffix(".open.jsonl").write_bytes(segment.read_bytes()[:-9])
    segment.unlink()
    assert found(tmp_path, "a", "b") == ["a"]
    assert not ResponseCache(tmp_path).damaged


def test_a_full_disk_is_a_clear_error_and_leaves_a_whole_cache(tmp_path):
    class FillsUp:
        def __init__(self, file):
            self.file, self.room = file, 50

        def write(self, content):
            if not self.room:
                raise OSError(errno.ENOSPC, "No space left on device")
            room, self.room = self.room, 0
            return self.file.write(content[:room])

        def __getattr__(self, name):
            return getattr(self.file, name)

    with ResponseCache(tmp_path) as cache:
        cache.put(request("a"), Response({"echo": "a"}))
        cache._writer._file = FillsUp(cache._writer._file)
        with pytest.raises(UserError, match="No space left"):
            cache.put(request("b"), Response({"echo": "b"}))
    assert found(tmp_path, "a", "b") == ["a"]
    assert not ResponseCache(tmp_path).damaged


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "v2").mkdir()
    with pytest.raises(UserError, match="newer Intercoder"):
        ResponseCache(tmp_path)
