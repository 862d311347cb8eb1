"""The words of a transcript in WebVTT or SubRip form, without the times."""

import html
import io
import re

from intercoder.errors import count_of

# Automatic captions time each word, and show each line twice as it rolls up.
_TIMED_WORD = re.compile(r"<\d\d:[\d:.]+>")
_POSITION = re.compile(r"\{\\[^{}]*\}")


def transcript(source: str, kind: str) -> tuple[str, str]:
    """A paragraph per speaker's turn, and a remark if some of it may be lacking."""
    import webvtt

    source = "\n".join(line.strip() for line in source.strip().split("\n"))
    if not source:
        return "", ""
    cues = webvtt.from_buffer(io.StringIO(source), format=kind).captions
    rolls = bool(_TIMED_WORD.search(source))
    turns: list[list[str]] = []
    speaker = last = None
    for cue in cues:
        if not turns or cue.voice not in (None, speaker):
            speaker = cue.voice
            turns.append([f"{speaker}:"] if speaker else [])
        for line in html.unescape(_POSITION.sub("", cue.text)).splitlines():
            if (line := line.strip()) and not (rolls and line == last):
                turns[-1].append(last := line)
    lost = len(re.findall(r"\d\s*-->.*\n.*\S", source)) - len(cues)
    remark = f"left out {count_of(lost, 'caption')} whose times cannot be read."
    return "\n\n".join(map(" ".join, filter(None, turns))), remark if lost > 0 else ""
