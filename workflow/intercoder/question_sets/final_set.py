"""What becomes of each question: after refinement, after review, and in the final set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from intercoder.question_sets.audit import Audit, Score, audit, score
from intercoder.question_sets.items import TRAIN, Item, Passage
from intercoder.question_sets.refine import INCOMPLETE, REPAIRED, Version, refine
from intercoder.question_sets.review import DROP, KEEP, Edit
from intercoder.question_sets.roles import Roles

SOUND, UNDECIDED, FLAGGED, UNFIXABLE = "sound", "undecided", "flagged", "unfixable"
EDITED, KEPT, DROPPED = "edited", "kept", "dropped"
# After the last round that refinement can have.
EDITED_VERSION = 6


@dataclass(frozen=True)
class Entry:
    original: Item
    item: Item
    # Of `item`.
    audit: Audit
    status: str
    # Empty where the question was not refined.
    versions: tuple[Version, ...] = ()
    decision: str = ""
    has_stale_edit: bool = False
    held_out_before: Score | None = None
    held_out: Score | None = None

    @property
    def is_in_set(self) -> bool:
        if self.status in (UNFIXABLE, INCOMPLETE):
            return self.item.split == TRAIN
        return self.status != DROPPED

    @property
    def is_for_review(self) -> bool:
        """Settled rows stay in the sheet, so that a new sheet can replace the last one."""
        return self.status in (UNFIXABLE, FLAGGED, EDITED, KEPT, DROPPED) or (
            self.item.version == EDITED_VERSION
        )


async def settle(
    original: Item,
    first: Audit,
    passage: Passage,
    siblings: Sequence[Item],
    edit: Edit | None,
    roles: Roles,
) -> Entry:
    status = {True: FLAGGED, False: SOUND, None: UNDECIDED}[first.degenerate]
    entry = Entry(original, original, first, status)
    if first.degenerate and roles.settings.refines:
        versions = tuple(await refine(original, first, passage, siblings, roles))
        last = versions[-1]
        status = last.outcome if last.outcome in (REPAIRED, INCOMPLETE) else UNFIXABLE
        entry = replace(entry, status=status, versions=versions)
        if status == REPAIRED and last.item:
            entry = replace(entry, item=last.item, audit=await audit(last.item, passage, roles))
    if edit and edit.fits(original):
        entry = await _reviewed(entry, first, edit, passage, roles)
    elif edit:
        entry = replace(entry, has_stale_edit=True)
    if roles.settings.held_out_blind:
        held_out = roles["held_out_blind"]
        before = await score(held_out, original)
        after = before if entry.item == original else await score(held_out, entry.item)
        entry = replace(entry, held_out_before=before, held_out=after)
    return entry


async def _reviewed(
    entry: Entry, first: Audit, edit: Edit, passage: Passage, roles: Roles
) -> Entry:
    """A person's key needs no judge, but their wording must pass the audit unless they insist."""
    item = edit.applied_to(entry.original, EDITED_VERSION)
    if item is entry.original and not edit.decision:
        return entry
    if edit.decision == DROP:
        return replace(entry, item=item, audit=first, status=DROPPED, decision=DROP)
    found = first if item is entry.original else await audit(item, passage, roles)
    if edit.decision == KEEP:
        status = KEPT
    elif any(one.is_open for one in found.blind):
        status = INCOMPLETE
    elif found.degenerate or any(one.failed for one in found.blind):
        status = UNFIXABLE if roles.settings.refines else FLAGGED
    else:
        status = EDITED
    return replace(entry, item=item, audit=found, status=status, decision=edit.decision)
