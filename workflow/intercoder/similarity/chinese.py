"""Chinese words and names from jieba, and sentiment from SnowNLP."""

import logging

import jieba

jieba.setLogLevel(logging.ERROR)

_TYPES = {"nr": "PER", "nrt": "PER", "nrfg": "PER", "ns": "LOC", "nt": "ORG", "nz": "MISC"}
# jieba tags most agencies as common nouns, or cuts them up, so their endings decide.
_ENDINGS = (
    "局",
    "部",
    "厅",
    "署",
    "委",
    "委员会",
    "公司",
    "法院",
    "检察院",
    "政府",
    "银行",
    "协会",
)
_BARE_HEADS = (*_ENDINGS, "管理局", "监督局", "总局", "分局", "总署", "有限公司")
_NOUNS = ("n", "nt", "nz", "j", "l")
_MODIFIERS = (*_NOUNS, "vn", "an", "a")
# Verbs that lead up to an agency's name, and that jieba tags as nouns.
_LEAD_INS = ("联系", "咨询", "投诉", "致电", "电话", "建议", "责任")


def segment(text: str) -> list[str]:
    return list(jieba.cut(text))


def entities(text: str) -> list[tuple[str, str, float]]:
    """jieba gives no probabilities, so each counts as certain."""
    from jieba import posseg

    tagged: list[tuple[str, str]] = []
    for word, tag in posseg.cut(text):
        if tag in _NOUNS and word.endswith(_ENDINGS) and (len(word) > 2 or word in _BARE_HEADS):
            name = word
            if word in _BARE_HEADS:
                while tagged and tagged[-1][1] in _MODIFIERS and tagged[-1][0] not in _LEAD_INS:
                    name = tagged.pop()[0] + name
            while tagged and tagged[-1][1] == "ns":
                name = tagged.pop()[0] + name
            tagged.append((name, tag if name in _BARE_HEADS else "nt"))
        else:
            tagged.append((word, tag))
    return [(_TYPES[tag], word, 1.0) for word, tag in tagged if tag in _TYPES and len(word) > 1]


def sentiment(text: str) -> float:
    from snownlp import SnowNLP

    return round(float(SnowNLP(text).sentiments), 6)
