"""The published Gaza study as one study with five runs."""

from intercoder.discourseer.prompt_schema import read_prompt_schema
from support.replay import replay
from support.study import Study, shared

REPLAYED = ("gpt35", "gpt35_per_question", "o1")


def five_runs(folder, server):
    gaza = shared("discourseer/gaza")
    server.script = replay(*(gaza / name for name in REPLAYED))
    server.prompt_tokens = lambda request: len(str(request["messages"])) // 3
    runs = {}
    for name in REPLAYED:
        schema = gaza / name / "prompt_schema_definition.json"
        runs[name] = read_prompt_schema(schema).run_settings() | {
            "template": str(schema),
            "base_url": server.url,
        }
    runs |= {
        file.stem: {"ratings": str(file)} for file in sorted((gaza / "other_models").iterdir())
    }
    return Study(folder).configure(
        texts=str(gaza / "texts"),
        codebook=str(gaza / "o1/codebook.json"),
        ratings=str(gaza / "ratings"),
        unknown_options="keep",
        runs=runs,
    )
