"""A table with a row per passage may lack the texts in which a coder found nothing."""

from intercoder.errors import Problems, count_of
from intercoder.formats.names import some_of
from intercoder.study.rating_layouts import Known
from intercoder.study.ratings import Ratings

PASSAGE_ROWS = "passages"


def ask_about_gaps(ratings: Ratings, known: Known, problems: Problems) -> None:
    """Left out, a text that one coder marked and another did not would flatter their agreement.

    One row that says "nothing to mark" shows that such rows were not forgotten.
    """
    files = [one for one in ratings.files if one.layout == PASSAGE_ROWS]
    if not files or known.config.uncoded_documents == "unread":
        return
    asked = {one.id for one in known.codebook.questions if one.kind.is_span}
    coders = {coder for one in files for coder in one.coders}
    given = {
        key: own for key, own in ratings.answers.items() if key[0] in asked and key[1] in coders
    }
    if not all(all(own.values()) for own in given.values()):
        return
    for (question, coder), own in sorted(given.items()):
        marked = set().union(*(texts for key, texts in given.items() if key[0] == question))
        if lacking := marked - own.keys() - ratings.not_applicable.get((question, coder), set()):
            problems.error(
                next(one.table for one in files if coder in one.coders),
                f"{coder} has no row for {count_of(len(lacking), 'text')} that others marked: "
                f"{some_of(sorted(lacking))}. Add a row without an option for each text that a "
                "coder read and found nothing in. If there is none, set `uncoded_documents: "
                "unread` in the config.",
            )
            return
