"""Every layout of ratings that is read, Discourseer's among them."""

from intercoder.discourseer.ratings import coding_sheet, headerless_rows
from intercoder.study.rating_layouts import long_table
from intercoder.study.wide_ratings import wide_table

LAYOUTS = (long_table, coding_sheet, wide_table, headerless_rows)
