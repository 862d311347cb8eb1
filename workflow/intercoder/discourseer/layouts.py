"""Every layout of ratings that is read, Discourseer's among them."""

from intercoder.discourseer.ratings import coding_sheet, headerless_rows
from intercoder.study.coder_question_ratings import column_per_question_and_coder
from intercoder.study.coder_ratings import column_per_coder
from intercoder.study.long_ratings import long_table
from intercoder.study.own_sheets import own_sheet
from intercoder.study.page_answers import PAGE_FILES
from intercoder.study.rating_layouts import Layouts
from intercoder.study.refi_ratings import refi_project
from intercoder.study.span_lists import span_lists
from intercoder.study.span_ratings import span_table
from intercoder.study.turned_ratings import row_per_coder
from intercoder.study.vote_ratings import vote_counts
from intercoder.study.wide_ratings import code_slots, wide_table

LAYOUTS: Layouts = (
    refi_project,
    PAGE_FILES,
    own_sheet,
    span_lists,
    span_table,
    long_table,
    coding_sheet,
    wide_table,
    code_slots,
    column_per_question_and_coder,
    column_per_coder,
    row_per_coder,
    vote_counts,
    headerless_rows,
)
