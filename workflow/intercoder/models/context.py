"""Prompts that exceed a server's context. Some servers cut them, and say so only by their count."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from intercoder.models.reply import Reply
from intercoder.models.request import Request

# Servers keep a few tokens more or fewer than their limit.
_SLACK = 8
# A smaller count is no context length, though it may be a wrong count.
SMALLEST_CONTEXT = 500
_SMALLEST_DEFAULT = 1000
_USUAL_CONTEXTS = [2**power for power in range(9, 22)]
# Reported tokens for each estimated one, at 4 bytes a token. Hardly any text takes over 10 bytes
# a token, and English takes up to 5.
_FAR_FEWER, _FEWER = 0.4, 0.75
_ENOUGH_TO_COMPARE = 10
_BELOW_ALL_OTHERS = 0.9
# Three prompts with one count, of which the longest is this much longer than the shortest.
_PLATEAU_SPREAD = 1.15


class PromptSize(NamedTuple):
    estimated: int
    reported: int

    @property
    def ratio(self) -> float:
        return self.reported / self.estimated

    def is_at(self, level: int) -> bool:
        return abs(self.reported - level) <= _SLACK


def prompt_size(request: Request, reply: Reply) -> PromptSize | None:
    """None where the count tells nothing: servers count images in very different ways."""
    if not reply.usage or not reply.usage.prompt_tokens or any(m.images for m in request.messages):
        return None
    return PromptSize(request.estimated_tokens, reply.usage.prompt_tokens)


def beyond_context(request: Request, limit: int | None) -> Reply | None:
    if limit is None or request.estimated_tokens <= limit:
        return None
    size = f"about {request.estimated_tokens:,} tokens"
    return Reply("too_long", detail=f"not sent: {size}, and `context_tokens` is {limit:,}")


def unless_cut(request: Request, reply: Reply, limit: int | None) -> Reply:
    """The estimate let the prompt through, but the server's count shows that it did not fit."""
    if limit is None or (size := prompt_size(request, reply)) is None:
        return reply
    # Ollama keeps half of its context.
    if size.is_at(limit) or (size.is_at(limit // 2) and size.ratio < _FEWER):
        detail = f"the server cut the prompt to {size.reported:,} tokens"
        return replace(reply, status="too_long", text="", detail=detail)
    return reply


def fits_now(request: Request, reply: Reply, limit: int | None) -> bool:
    """Its count is a usual context length far below `limit`, as before a server was given more."""
    if limit is None or request.attempt < 0 or (size := prompt_size(request, reply)) is None:
        return False
    smaller = (level for level in _USUAL_CONTEXTS if level < limit and level != limit // 2)
    return size.reported >= _SMALLEST_DEFAULT and any(map(size.is_at, smaller))


def cut_prompts(all_sizes: Collection[PromptSize]) -> set[PromptSize]:
    """Those of a run's prompts that the server has probably cut."""
    cut = {s for s in all_sizes if s.estimated > SMALLEST_CONTEXT and s.ratio < _FAR_FEWER}
    sizes = {size for size in all_sizes if size.reported >= SMALLEST_CONTEXT}
    if not sizes:
        return cut
    commonest = Counter(size.reported for size in sizes).most_common(1)
    levels = [*_USUAL_CONTEXTS, *(level for level, count in commonest if count >= 3)]
    suspects = {size for size in sizes if any(map(size.is_at, levels))}
    others = [size.ratio for size in sizes - suspects - cut]
    lowest = min(others) * _BELOW_ALL_OTHERS if len(others) >= _ENOUGH_TO_COMPARE else _FEWER
    cut |= {size for size in suspects if size.ratio < lowest}
    highest = max(size.reported for size in sizes)
    top = {size for size in sizes if size.is_at(highest)}
    # Counts pile up at a limit, far above what the ten steps below it hold on average.
    below = sum(highest - 11 * _SLACK <= size.reported < highest - _SLACK for size in sizes)
    is_pile = len(top) >= 3 + below / 2
    is_flat = is_pile and max(top).estimated >= min(top).estimated * _PLATEAU_SPREAD
    return cut | top if is_flat or top & cut else cut
