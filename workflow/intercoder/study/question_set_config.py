"""The config's keys for question sets and for auditing a codebook."""

from intercoder.study.documents import Strict


class QuestionSetSettings(Strict):
    question_set: None = None
