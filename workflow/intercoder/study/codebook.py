"""The codebook: questions, their options, and what counts as an answer."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from intercoder.errors import UserError
from intercoder.study.documents import Strict
from intercoder.study.names import Lookup, did_you_mean, fold, tidy

# An option's id, the ids chosen in a multiple-choice question, a number, or open text.
Answer = str | tuple[str, ...] | float
SEPARATOR = "|"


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


class Question(Named):
    type: Literal["single", "multiple", "ordinal", "number", "open"] = "single"
    options: list[Option] = []
    allow_none: bool = True
    group: str | None = None
    ask_if: Condition | None = None
    min: float | None = None
    max: float | None = None
    level: Literal["interval", "ratio"] = "interval"
    # One of several wordings of a question, where a codebook format has them.
    wording: str | None = None

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if self.has_options and len(self.options) < (1 if self.type == "multiple" else 2):
            raise ValueError(f"a question of type {self.type} needs more `options`")
        if self.options and not self.has_options:
            raise ValueError(f"a question of type {self.type} takes no `options`")
        if self.type != "number" and (self.min, self.max, self.level) != (None, None, "interval"):
            raise ValueError("`min`, `max` and `level` are for `type: number`")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError("`min` must be below `max`")
        if self.level == "ratio" and (self.min or 0) < 0:
            raise ValueError("`level: ratio` needs numbers from 0 up; use `level: interval`")
        if self.type == "multiple" and any(SEPARATOR in option.id for option in self.options):
            raise ValueError(f'option ids cannot hold "{SEPARATOR}", which separates answers')
        _refuse_repeats(self.options, "options")
        return self

    @property
    def has_options(self) -> bool:
        return self.type in ("single", "multiple", "ordinal")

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

    def out_of_bounds(self, number: float) -> str | None:
        if self.lowest is not None and number < self.lowest:
            return f"{number:g} is below the lowest allowed value, {self.lowest:g}."
        if self.max is not None and number > self.max:
            return f"{number:g} is above the highest allowed value, {self.max:g}."
        return None

    def selection(self, option_ids: Iterable[str]) -> tuple[str, ...]:
        """Chosen options in codebook order, so that equal sets compare equal."""
        chosen = set(option_ids)
        return tuple(option for option in self.option_ids if option in chosen)

    def decode(self, cell: str) -> Answer:
        """The inverse of `encode_answer`."""
        if self.type == "multiple":
            return self.selection(cell.split(SEPARATOR))
        return float(cell) if self.type == "number" else cell


def encode_answer(answer: Answer | None) -> str:
    """An answer as one cell of a table."""
    if isinstance(answer, tuple):
        return SEPARATOR.join(answer)
    if isinstance(answer, float):
        return repr(answer + 0.0).removesuffix(".0")
    return answer or ""


class Codebook(Strict):
    name: str = ""
    version: str = ""
    instructions: str = ""
    questions: Annotated[list[Question], Field(min_length=1)]
    _whole: "Codebook | None" = PrivateAttr(default=None)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        _refuse_repeats(self.questions, "questions")
        earlier: dict[str, Question] = {}
        for question in self.questions:
            if question.ask_if:
                _check_condition(question.id, question.ask_if, earlier)
            earlier[question.id] = question
        return self

    @cached_property
    def by_id(self) -> dict[str, Question]:
        return {question.id: question for question in self.questions}

    @cached_property
    def lookup(self) -> Lookup[str]:
        """A question's id, from its id or name as typed."""
        return Lookup(
            ((question.id, question.id) for question in self.questions),
            ((question.name, question.id) for question in self.questions),
        )

    @property
    def whole(self) -> "Codebook":
        """With the questions that `subset` left out."""
        return self._whole or self

    def subset(self, wanted: Sequence[str] | None, source: object) -> "Codebook":
        if not wanted:
            return self
        for name in wanted:
            if self.lookup.get(name) is None:
                hint = did_you_mean(name, self.by_id)
                raise UserError(f'{source}: the codebook has no question "{name}".{hint}')
        ids = {self.lookup.get(name) for name in wanted}
        kept = [question for question in self.questions if question.id in ids]
        for question in kept:
            if question.ask_if and question.ask_if.question not in ids:
                raise UserError(
                    f'{source}: "{question.id}" depends on the answer to '
                    f'"{question.ask_if.question}". Add that question to the list.'
                )
        part = Codebook(
            name=self.name, version=self.version, instructions=self.instructions, questions=kept
        )
        part._whole = self.whole
        return part


def _refuse_repeats(items: Sequence[Named], what: str) -> None:
    for attribute, normalise in (("id", tidy), ("name", fold)):
        seen: set[str] = set()
        for item in items:
            value = getattr(item, attribute)
            if normalise(value) in seen:
                raise ValueError(f'two {what} have the {attribute} "{value}". Change one')
            seen.add(normalise(value))


def _check_condition(asked: str, condition: Condition, earlier: dict[str, Question]) -> None:
    parent = earlier.get(condition.question)
    if parent is None or not parent.has_options:
        hint = did_you_mean(condition.question, (q.id for q in earlier.values() if q.has_options))
        raise ValueError(
            f'`ask_if` of "{asked}" must name a question with options above it, and '
            f'"{condition.question}" is none.{hint}'
        )
    for option in condition.answer:
        if option not in parent.option_ids:
            hint = did_you_mean(option, parent.option_ids)
            raise ValueError(
                f'`ask_if` of "{asked}": "{parent.id}" has no option "{option}".{hint}'
            )
