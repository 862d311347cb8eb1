"""The section on robustness."""

from typing import Any

from intercoder.report.page.page import Page
from intercoder.report.results import grouped
from intercoder.report.robustness import curves, findings, in_words


def context(page: Page) -> dict[str, Any] | None:
    if not page.study.config.robustness:
        return None
    results, questions = page.results, page.study.questions
    return {
        "findings": list(findings(results, questions)),
        "changes": grouped(results.rows("robustness"), "run"),
        "curves": curves(results, questions),
        "in_words": in_words,
    }
