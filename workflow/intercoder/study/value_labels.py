"""A data file has a code and a label for each value. The codebook decides which is meant."""

from intercoder.formats.data_files import Variable
from intercoder.formats.names import fold_header
from intercoder.formats.tables import Table
from intercoder.study.rating_headings import Headings
from intercoder.study.rating_layouts import Known


def as_the_codebook_has_it(table: Table, known: Known) -> Table:
    """With labels where they name options, questions, coders or texts, and codes elsewhere."""
    if not any(variable.labels for variable in table.variables):
        return table
    headings = known.headings
    return table.with_codes(
        column
        for column, variable in enumerate(table.variables)
        if not _has_known_labels(variable, headings, known)
    )


def _has_known_labels(variable: Variable, headings: Headings, known: Known) -> bool:
    labels = [variable.labels[code] for code in set(variable.codes) if code in variable.labels]
    codebook = known.codebook.whole
    if fold_header(variable.name) in map(fold_header, known.coder_columns):
        return True
    if column := headings.get(variable.name) or headings.with_coder(variable.name):
        question = codebook.by_id[column.question]
        if question.kind.is_text:
            return True
        # A tick's label is often the option's name, or "not mentioned".
        return not column.option and any(map(question.id_by_id_or_name.get, labels))
    lookups = [codebook.lookup, *(one.id_by_id_or_name for one in codebook.questions)]
    return any(lookup.get(label) for lookup in lookups for label in labels) or (
        known.texts.has_corpus and any(map(known.texts.get, labels))
    )
