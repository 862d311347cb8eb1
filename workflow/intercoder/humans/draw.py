"""Draws the sample, or lets it grow, and deals its texts to the coders."""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping

from intercoder.errors import UserError
from intercoder.humans.sample import Drawn, Sample, Sheet, Stratum


def grow(sample: Sample, frame: Mapping[str, str], size: int, pilot: int | None) -> Sample:
    """`frame` holds each text's stratum. `size` and `pilot` are totals; nothing is redrawn."""
    wanted = size - len(sample.texts)
    if wanted < 0:
        raise UserError(
            f"--size: the sample has {len(sample.texts):,} texts already, and can only grow. Give "
            "the new total."
        )
    strata = sample.strata + (_new_strata(sample, frame) if wanted else [])
    sample = sample.model_copy(update={"strata": strata})
    to_pilot = _pilot_texts_wanted(sample, wanted, pilot)
    draws = list(_draws(sample, frame, wanted))
    # Estimates on the test part need a text from every stratum, so those are the pilot's last pick.
    covered = {text.stratum for text in sample.texts if text.part == "test"}
    reserved = set({stratum: text for text, stratum in draws if stratum not in covered}.values())
    in_pilot = set(sorted((text for text, _ in draws), key=reserved.__contains__)[:to_pilot])
    new = [
        Drawn(id=text, stratum=stratum, part="pilot" if text in in_pilot else "test")
        for text, stratum in draws
    ]
    is_split = sample.is_split or pilot is not None
    return sample.model_copy(update={"texts": sample.texts + new, "is_split": is_split})


def deal(sample: Sample) -> Sample:
    """Gives the overlap to every coder and each other text to one. Nothing is taken back."""
    shared = _overlap(sample)
    load = Counter(coder for text in sample.texts for coder in text.coders)
    coders = {}
    # Stratum by stratum, so that no coder's habits fall on one of them.
    for text in sorted(sample.texts, key=lambda one: (one.id not in shared, one.part, one.stratum)):
        if text.id in shared:
            added = [coder for coder in sample.coders if coder not in text.coders]
        else:
            added = [] if text.coders else [min(sample.coders, key=lambda coder: load[coder])]
        load.update(added)
        coders[text.id] = text.coders + added
    texts = [text.model_copy(update={"coders": coders[text.id]}) for text in sample.texts]
    sample = sample.model_copy(update={"texts": texts})
    return sample.model_copy(update={"sheets": _with_new_sheets(sample)})


def _lottery(seed: int, purpose: str) -> Callable[[str], bytes]:
    """A random order that is the same on every machine, whatever order the texts come in."""
    return lambda text: hashlib.sha256(f"{seed} {purpose} {text}".encode(errors="replace")).digest()


def _new_strata(sample: Sample, frame: Mapping[str, str]) -> list[Stratum]:
    known = {text for stratum in sample.strata for text in stratum.texts}
    members = defaultdict(list)
    for text in sorted(frame.keys() - known):
        members[frame[text]].append(text)
    return [Stratum(value=value, texts=texts) for value, texts in sorted(members.items())]


def _pilot_texts_wanted(sample: Sample, new: int, pilot: int | None) -> int:
    if pilot is None:
        return 0 if sample.is_split else new
    least = len(sample.part("pilot"))
    if not least <= pilot <= least + new:
        raise UserError(
            f"--pilot: give a number from {least:,} to {least + new:,}. Only newly drawn texts can "
            "be put into the pilot or the test part."
        )
    return pilot - least


def _draws(sample: Sample, frame: Mapping[str, str], wanted: int) -> Iterator[tuple[str, int]]:
    """One text from each stratum, then always from the one furthest behind (Sainte-Laguë)."""
    taken = {text.id for text in sample.texts}
    counts = Counter(text.stratum for text in sample.texts if text.id in frame)
    present = [[text for text in stratum.texts if text in frame] for stratum in sample.strata]
    order = _lottery(sample.seed, "draw")
    left = [sorted(set(texts) - taken, key=order, reverse=True) for texts in present]
    unsampled = sum(1 for at, texts in enumerate(left) if texts and not counts[at])
    if wanted > sum(map(len, left)):
        most = len(taken) + sum(map(len, left))
        raise UserError(f"--size: there are only {most:,} texts to draw from.")
    if 0 < wanted < unsampled:
        raise UserError(
            f"--size: every stratum needs a text, which takes at least {len(taken) + unsampled:,}. "
            "Draw more, or stratify by a column with fewer values."
        )

    def turn(at: int) -> tuple[float, int, int]:
        size = len(present[at])
        behind = counts[at] if sample.equal or not counts[at] else (counts[at] + 0.5) / size
        return behind, -size, at

    queue = sorted(turn(at) for at, texts in enumerate(left) if texts)
    for _ in range(wanted):
        at = heapq.heappop(queue)[-1]
        yield left[at].pop(), at
        counts[at] += 1
        if left[at]:
            heapq.heappush(queue, turn(at))


def _overlap(sample: Sample) -> set[str]:
    """Pilot and test each get their share of it: new texts first, then those of one coder."""
    shared = {text.id for text in sample.texts if len(text.coders) > 1}
    total = round(sample.overlap * len(sample.texts))
    pilot = sample.part("pilot")
    order = _lottery(sample.seed, "overlap")
    candidates = sorted(sample.texts, key=lambda text: (bool(text.coders), order(text.id)))
    for part in ("pilot", "test"):
        wanted = total - len(shared)
        if part == "pilot":
            wanted = min(wanted, round(sample.overlap * len(pilot)) - len(shared & pilot))
        free = [text.id for text in candidates if text.part == part and text.id not in shared]
        shared.update(free[: max(0, wanted)])
    return shared


def _with_new_sheets(sample: Sample) -> dict[str, Sheet]:
    """Further texts get a further sheet, since even a blank one may be out with its coder."""
    sheets = dict(sample.sheets)
    order = _lottery(sample.seed, "sheet")
    # In random order, so that the rows done so far are a random sample too.
    texts = sorted(sample.texts, key=lambda text: (text.part, order(text.id)))
    for coder in sample.coders:
        earlier = [sheet for sheet in sheets.values() if sheet.coder == coder]
        has = {text for sheet in earlier for text in sheet.texts}
        if new := [text.id for text in texts if coder in text.coders and text.id not in has]:
            name = f"{coder}.round{len(earlier) + 1}.xlsx" if earlier else f"{coder}.xlsx"
            sheets[name] = Sheet(coder=coder, texts=new)
    return sheets
