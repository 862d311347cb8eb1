"""The parts of a question."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from intercoder.formats.documents import Strict
from intercoder.formats.names import Lookup, tidy
from intercoder.study.answers import Answer


def as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


Id = Annotated[str, AfterValidator(tidy), Field(min_length=1)]


Strings = Annotated[list[str], BeforeValidator(as_list)]


class Named(Strict):
    id: Id
    name: str
    description: str = ""
    examples: Strings = []

    @model_validator(mode="before")
    @classmethod
    def _name_defaults_to_id(cls, given: Any) -> Any:
        if isinstance(given, str | int):
            given = {"id": given}
        if not isinstance(given, dict):
            return given
        given = {key: value for key, value in given.items() if value not in ("", None)}
        return {"name": given.get("id", ""), **given}


class Option(Named):
    pass


class Condition(Strict):
    question: Id
    answer: Annotated[list[Id], BeforeValidator(as_list), Field(min_length=1)]

    def met_by(self, answer: Answer) -> bool:
        return any(
            one in self.answer for one in (answer if isinstance(answer, tuple) else [answer])
        )


class QuestionFields(Named):
    """A question as the codebook states it. `codebook.Question` adds its answer type."""

    type: str = "single"
    options: list[Option] = []
    allow_none: bool = True
    group: str | None = None
    ask_if: Condition | None = None
    min: float | None = None
    max: float | None = None
    level: Literal["interval", "ratio"] = "interval"
    # One of several wordings of a question, where a codebook format has them.
    wording: str | None = None

    @cached_property
    def option_ids(self) -> list[str]:
        return [option.id for option in self.options]

    @cached_property
    def id_by_name(self) -> Lookup[str]:
        """What a model may answer: it never sees ids."""
        return Lookup((option.name, option.id) for option in self.options)

    @cached_property
    def id_by_id_or_name(self) -> Lookup[str]:
        """What a person may type."""
        return Lookup(
            ((option.id, option.id) for option in self.options),
            ((option.name, option.id) for option in self.options),
        )

    @property
    def lowest(self) -> float | None:
        return 0.0 if self.min is None and self.level == "ratio" else self.min

    def selection(self, option_ids: Iterable[str]) -> tuple[str, ...]:
        """Chosen options in codebook order, so that equal sets compare equal."""
        chosen = set(option_ids)
        return tuple(option for option in self.option_ids if option in chosen)
