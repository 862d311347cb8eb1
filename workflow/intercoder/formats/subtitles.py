"""The words of a transcript in WebVTT or SubRip form, without the times."""

import html
import io
import re

from intercoder.errors import count_of

# Automatic captions time each word, and show each line twice as it rolls up.
_TIMED_WORD = re.compile(r"<\d\d:[\d:.]+>")
_TIMES = re.compile(r"^(\d+\n)?[\d.,; ]*:[\d:.,; ]*--> *\d.*$", re.MULTILINE)
_POSITION = re.compile(r"\{\\[^{}]*\}")


def transcript(source: str, kind: str) -> str:
    """A paragraph per speaker's turn."""
    import webvtt

    source = "\n".join(line.strip() for line in source.strip().split("\n"))
    if not source:
        return ""
    # The times are not used, and the library drops a caption whose times it cannot read.
    source = _TIMES.sub(_with_sound_times, source)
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
    if lost > 0:
        raise ValueError(f"the times of {count_of(lost, 'caption')} are damaged")
    return "\n\n".join(map(" ".join, filter(None, turns)))


def _with_sound_times(found: re.Match[str]) -> str:
    is_first_line = found.string[max(0, found.start() - 2) : found.start()] in ("", "\n\n")
    number = "1\n" if is_first_line else found[1] or ""
    return f"{number}00:00:00.000 --> 00:00:01.000"
