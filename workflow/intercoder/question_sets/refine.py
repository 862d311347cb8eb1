"""Has the writer remove the cue that gives a question away, round by round."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from intercoder.formats.names import excerpt
from intercoder.prompts.parse import without_thinking
from intercoder.question_sets.audit import Audit, audit_blind, score
from intercoder.question_sets.items import Item, Passage, encodable
from intercoder.question_sets.replies import Malformed, draft_schema, read_draft, read_object
from intercoder.question_sets.rivals import Rivals
from intercoder.question_sets.roles import OPEN, Outcome, Roles

REPAIRED, DEGENERATE, INCOMPLETE = "repaired", "degenerate", "incomplete"
WRONG_KEY = "wrong_key"
_REASON_CHARACTERS = 600


@dataclass(frozen=True)
class Version:
    """One round's result. Round 0 is the question as it came."""

    round: int
    # None where the writer's reply held no question.
    item: Item | None
    outcome: str
    detail: str = ""
    audit: Audit | None = None
    # Why the blind models chose the key.
    reasons: tuple[str, ...] = ()


async def refine(
    original: Item, first: Audit, passage: Passage, siblings: Sequence[Item], roles: Roles
) -> list[Version]:
    """Every version of a degenerate question.

    A request without a response ends it as incomplete, so that the next run goes on from there
    and asks what an unbroken run would have asked.
    """
    text, rivals = passage.shown(), None
    if roles.settings.repair == "choices":
        rivals = Rivals(original, text, siblings, roles)
    versions = [await _explained(Version(0, original, DEGENERATE, audit=first), roles)]
    for number in range(1, roles.settings.rounds + 1):
        if versions[-1].outcome in (REPAIRED, INCOMPLETE):
            break
        written = await (rivals.propose(number) if rivals else _rewrite(versions, text, roles))
        if written.value is None:
            outcome = INCOMPLETE if written.status == OPEN else "malformed"
            versions.append(Version(number, None, outcome, written.detail))
            continue
        versions.append(await _tested(written.value, versions, text, siblings, roles))
        if rivals and versions[-1].outcome == WRONG_KEY:
            await rivals.drop_doubtful(written.value)
    return versions


async def _rewrite(earlier: list[Version], text: str, roles: Roles) -> Outcome[Item]:
    original, writer = earlier[0].item, roles["writer"]
    assert original is not None

    def read(reply: str) -> Item:
        draft = read_draft(read_object(reply), len(original.choices))
        return replace(
            original,
            question=draft.question,
            choices=draft.choices(original.answer_index),
            rationale=draft.rationale,
            version=len(earlier),
        )

    current = [one.item for one in earlier if one.outcome == DEGENERATE][-1]
    prompt = writer.prompt("rewrite", text, item=current, versions=earlier)
    return await writer.write(prompt, draft_schema(), read)


async def _tested(
    item: Item, earlier: list[Version], text: str, siblings: Sequence[Item], roles: Roles
) -> Version:
    number = item.version
    if any(one.item and one.item.wording == item.wording for one in earlier):
        return Version(number, item, "unchanged", "it repeats an earlier version")
    if any(other.wording[:2] == item.wording[:2] for other in siblings if other.id != item.id):
        return Version(number, item, "duplicate", "it repeats another question on this text")

    judged = await score(roles["judge"], item, text)
    if judged.is_open:
        return Version(number, item, INCOMPLETE, "the judge has not answered")
    if judged.solved is None:
        return Version(number, item, "judge_failed", "the judge gave no usable answer")
    if not judged.solved:
        return Version(number, item, WRONG_KEY, "a judge who read the text chose another answer")

    audit = await audit_blind(item, roles)
    if audit.degenerate or any(one.is_open for one in audit.blind):
        return await _explained(Version(number, item, DEGENERATE, audit=audit), roles)
    if any(one.failed for one in audit.blind):
        return Version(number, item, "blind_failed", "a blind model gave no usable answer", audit)
    return Version(number, item, REPAIRED, audit=audit)


async def _explained(version: Version, roles: Roles) -> Version:
    """With the reason of each blind model that found the key, where the writer will read it."""
    assert version.item is not None
    assert version.audit is not None
    unanswered = replace(version, outcome=INCOMPLETE, detail="a blind model has not answered")
    if any(one.is_open for one in version.audit.blind):
        return unanswered
    if roles.settings.repair == "choices":
        return version
    reasons = []
    for role, found in zip(roles.blind, version.audit.blind, strict=True):
        if found.solved:
            shown = version.item.rotated(found.right.index(True))
            reason = await role.write(role.prompt("reason", item=shown), None, _read_reason)
            if reason.status == OPEN:
                return unanswered
            reasons += [reason.value] if reason.value else []
    return replace(version, reasons=tuple(reasons))


def _read_reason(reply: str) -> str:
    reason = excerpt(without_thinking(reply), _REASON_CHARACTERS)
    if not reason:
        raise Malformed("the reply is empty")
    return encodable(reason)
