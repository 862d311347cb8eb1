"""Coders' answers, and what the cells that they typed mean."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from intercoder.study.answer_types.base import Typed
from intercoder.study.answers import Answer
from intercoder.study.codebook import Question


@dataclass
class Ratings:
    # Each coder's name, with the name of the file where a file is one coder.
    coders: dict[str, str] = field(default_factory=dict)
    # (question, coder) -> text -> answer
    answers: dict[tuple[str, str], dict[str, Answer]] = field(default_factory=dict)
    # (question, coder) -> texts on which the coder's earlier answer rules the question out
    not_applicable: dict[tuple[str, str], set[str]] = field(default_factory=dict)

    def text_ids(self) -> set[str]:
        return {text for answers in self.answers.values() for text in answers}

    def texts_by_coder(self) -> dict[str, set[str]]:
        texts: dict[str, set[str]] = {coder: set() for coder in self.coders}
        for (_, coder), answers in self.answers.items():
            texts[coder].update(answers)
        return texts

    def without(self, texts: Container[str]) -> "Ratings":
        answers = {
            key: {text: answer for text, answer in given.items() if text not in texts}
            for key, given in self.answers.items()
        }
        active = {coder for (_, coder), given in answers.items() if given}
        return Ratings(
            {coder: label for coder, label in self.coders.items() if coder in active},
            {key: given for key, given in answers.items() if given},
            {
                key: {text for text in ruled_out if text not in texts}
                for key, ruled_out in self.not_applicable.items()
            },
        )


def typed_answer(question: Question, cells: Sequence[str], unknown_options: str = "error") -> Typed:
    kind, filled = question.kind, [cell.strip() for cell in cells if cell.strip()]
    return kind.from_cells(filled, unknown_options) if filled or kind.is_set else (None, [])
