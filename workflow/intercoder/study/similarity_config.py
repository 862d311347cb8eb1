"""The config's keys for scoring open answers."""

from intercoder.study.documents import Strict


class SimilaritySettings(Strict):
    pass
