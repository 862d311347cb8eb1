"""A study with its codebooks and templates read in: all that jobs need besides the texts."""

from intercoder.formats.documents import Strict
from intercoder.study.codebook import Codebook, Question
from intercoder.study.config import Config
from intercoder.study.model_config import RunConfig

# Settings that decide how fast requests go, but not what is asked or how it is read.
PACE_SETTINGS = {
    "api_key_env",
    "batch_max_bytes",
    "batch_max_requests",
    "batch_poll_seconds",
    "batch_size",
    "concurrency",
    "device",
    "max_cost",
    "prompt_cache",
    "requests_per_minute",
    "retries",
    "timeout",
    "tokens_per_minute",
}


class Run(Strict):
    settings: RunConfig
    codebook: Codebook
    template: str = ""


class Study(Strict):
    config: Config
    codebook: Codebook | None = None
    runs: dict[str, Run] = {}
    # Each coder's name, with the heading of their column in Discourseer's tables.
    coders: dict[str, str] = {}

    @property
    def questions(self) -> list[Question]:
        return self.codebook.questions if self.codebook else []
