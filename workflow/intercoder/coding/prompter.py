"""Decides which questions share a request, and renders each request's messages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from intercoder.discourseer.placeholders import placeholders
from intercoder.discourseer.prompt_schema import FormatTemplate
from intercoder.errors import UserError
from intercoder.prompts.examples import describe_examples, with_examples
from intercoder.prompts.message import Slotted
from intercoder.prompts.render import PromptTemplate
from intercoder.prompts.schema import MAX_ENUM_VALUES, describe_reply, is_asked_by_option
from intercoder.study.codebook import Question
from intercoder.study.question import Option
from intercoder.study.study import Run
from intercoder.study.unit import MODEL_MARKS, Unit, how_to_read

Prompt = tuple[Slotted, ...]


@dataclass(frozen=True)
class Prompted:
    """Questions that are asked together about one text."""

    question_ids: tuple[str, ...]
    # One prompt; for the embedded model, one per option where each is scored alone.
    prompts: tuple[Prompt, ...]
    # The same prompts with no text, where the embedded model's scores are calibrated.
    blank_prompts: tuple[Prompt, ...] = ()


def question_groups(run: Run) -> list[list[Question]]:
    """A filtered question shares a request only with questions under the same filter."""
    groups: dict[object, list[Question]] = {}
    for question in run.codebook.questions:
        shared = run.settings.ask == "together" or question.group
        alone = run.settings.can.scores or question.kind.is_span or not shared
        key = question.id if alone else (shared, repr(question.ask_if))
        groups.setdefault(key, []).append(question)
    return list(groups.values())


def visible(text: Unit, run: Run) -> Unit:
    """The text as far as `max_text_chars` lets the model see it."""
    limit = run.settings.max_text_chars
    if limit is None or len(text.text) <= limit:
        return text
    channels = {name: part[:limit] for name, part in text.channels.items()}
    return replace(text, text=text.text[:limit], channels=channels)


class Prompter:
    def __init__(self, run: Run) -> None:
        self._run = run
        path = run.settings.template
        kind = FormatTemplate if path and path.suffix.lower() == ".json" else PromptTemplate
        self._template = kind(run.template, path or "the default template")
        self._groups = [(group, self._contexts(group)) for group in question_groups(run)]
        self._for_every_text: dict[bool, list[Prompted]] = {}
        self._shows_context = not run.settings.can.judges_statements
        self.same_for_every_text = self._template.same_for_every_text
        self.shows_text = bool(self._template.names & {"text", "channels"})

    def prompts(self, text: Unit) -> list[Prompted]:
        is_marked = self._shows_context and text.has_context and "text" in self._template.names
        if is_marked in self._for_every_text:
            return self._for_every_text[is_marked]
        text = replace(seen := visible(text, self._run), text=self.shown(seen))
        given = [self._run.codebook.instructions, how_to_read(MODEL_MARKS)]
        extra = {"instructions": "\n\n".join(filter(None, given))} if is_marked else {}
        blank = replace(text, text="", channels=dict.fromkeys(text.channels, ""))
        calibrates = self._run.settings.is_calibrated
        units = [
            Prompted(
                tuple(question.id for question in group),
                tuple(self._slotted(one | extra, text) for one in contexts),
                tuple(self._slotted(one | extra, blank) for one in contexts if calibrates),
            )
            for group, contexts in self._groups
        ]
        if self._template.same_for_every_text:
            self._for_every_text[is_marked] = units
        return units

    def shown(self, text: Unit) -> str:
        """What stands for `text` in a prompt: a unit marked within its context, if it has one."""
        if not self._shows_context:
            return text.text
        is_explained = "instructions" in self._template.names or not text.has_context
        marked = text.marked(MODEL_MARKS)
        return marked if is_explained else f"{how_to_read(MODEL_MARKS)}\n\n{marked}"

    def _slotted(self, context: dict[str, object], text: Unit) -> Prompt:
        prompt = self._template.slotted(context, text)
        if not context["coded_examples"] or "coded_examples" in self._template.names:
            return prompt
        return with_examples(prompt, str(context["coded_examples"]))

    def _contexts(self, questions: Sequence[Question]) -> list[dict[str, object]]:
        settings, first = self._run.settings, questions[0]
        by_option = settings.asks_by_option
        options = sum(
            len(one.options) * (2 if by_option and is_asked_by_option(one) else 1)
            for one in questions
        )
        if (
            settings.can.schemas
            and settings.response_format == "schema"
            and options > MAX_ENUM_VALUES
        ):
            raise UserError(
                f'The request for "{first.id}" has {options:,} options, and a strict schema takes '
                f"{MAX_ENUM_VALUES:,}. Set `response_format: json` in the run."
            )
        shown = [one.model_copy(update={"type": one.kind.in_templates}) for one in questions]
        context: dict[str, object] = {
            **placeholders(questions),
            "questions": shown,
            "question": shown[0],
            "instructions": self._run.codebook.instructions,
            "reply_format": describe_reply(
                questions, settings.response_format, settings.evidence, by_option
            ),
            "coded_examples": describe_examples(self._run.examples, questions),
        }
        asked: Sequence[Option | None] = [None]
        if settings.can.judges_statements and not first.has_options:
            raise UserError(
                f'"{first.id}" has no options, so an entailment model cannot answer it. Leave it '
                "out with the run's `questions`."
            )
        if settings.can.judges_statements or (settings.can.scores and first.kind.is_set):
            if "option" not in self._template.names:
                raise UserError(
                    f"{settings.template}: the embedded model is asked about each option of "
                    f'"{first.id}" '
                    "in turn, so the template must show {{ option.name }} and ask for yes or no."
                )
            asked = first.options
        return [context | {"option": option} for option in asked]
