"""Every layout of ratings that is read, Discourseer's among them."""

from intercoder.discourseer.ratings import coding_sheet, headerless_rows
from intercoder.study.long_ratings import long_table
from intercoder.study.page_answers import PAGE_FILES
from intercoder.study.rating_layouts import Layouts
from intercoder.study.refi_ratings import refi_project
from intercoder.study.span_ratings import span_table
from intercoder.study.wide_ratings import wide_table

LAYOUTS: Layouts = (
    refi_project,
    PAGE_FILES,
    span_table,
    long_table,
    coding_sheet,
    wide_table,
    headerless_rows,
)
