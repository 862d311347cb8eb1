"""Content analysis with language models. docs/python_api.md describes the public names."""

from typing import TYPE_CHECKING, Any

from intercoder.errors import UserError

if TYPE_CHECKING:
    from intercoder.api import alt_test, compare, estimates, plan, regress, reliability
    from intercoder.api_coding import code

__all__ = [
    "UserError",
    "alt_test",
    "code",
    "compare",
    "estimates",
    "plan",
    "regress",
    "reliability",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, because every job imports this package and few need pandas.
    if name not in __all__:
        raise AttributeError(f"module 'intercoder' has no attribute {name!r}")
    from intercoder import api, api_coding

    return getattr(api_coding if name == "code" else api, name)
