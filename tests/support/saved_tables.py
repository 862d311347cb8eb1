"""One table, in each of the ways in which people save it."""

import csv
import io
import subprocess
from shutil import which

import openpyxl
import pytest


def as_csv(rows, delimiter=",", end="\n", **options):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter, lineterminator=end, **options).writerows(rows)
    return content.getvalue()


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    path.parent.mkdir(parents=True, exist_ok=True)
    workbook.save(path)
    return path


def _titled(rows):
    return [["Our study"], [], *rows]


def _gappy(rows):
    return [one for row in rows for one in ([*row, "", ""], [""] * len(row))]


_TEXT_FORMS = {
    "clean": lambda rows: as_csv(rows).encode(),
    "bom": lambda rows: as_csv(rows).encode("utf-8-sig"),
    "utf16_tabs": lambda rows: as_csv(rows, "\t", "\r\n").encode("utf-16"),
    "crlf": lambda rows: as_csv(rows).replace("\n", "\r\n").encode(),
    "semicolons": lambda rows: as_csv(rows, ";").encode(),
    "tabs": lambda rows: as_csv(rows, "\t").encode(),
    "all_quoted": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL).encode(),
    "title": lambda rows: as_csv(_titled(rows)).encode(),
    "empty_rows_and_columns": lambda rows: as_csv(_gappy(rows)).encode(),
    "from_a_chat": lambda rows: f"```csv\n{as_csv(rows)}```\n".encode(),
    "no_last_line_end": lambda rows: as_csv(rows).rstrip("\n").encode(),
}
FORMS = [*_TEXT_FORMS, "xlsx", "xlsx_title_and_gaps"]


def save(stem, rows, form="clean"):
    """`stem` is the path without its suffix."""
    if form.startswith("xlsx"):
        rows = rows if form == "xlsx" else _titled(_gappy(rows))
        return write_workbook(stem.with_suffix(".xlsx"), Sheet1=rows)
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".csv").write_bytes(_TEXT_FORMS[form](rows))
    return stem.with_suffix(".csv")


def sheet_rows(path, name=None):
    """A worksheet's rows, by heading."""
    workbook = openpyxl.load_workbook(path)
    header, *rows = (workbook[name] if name else workbook.worksheets[0]).values
    return [dict(zip(header, row, strict=True)) for row in rows]


def fill(path, answers):
    """`answers` gets each row, and returns the cells to type, by heading."""
    workbook = openpyxl.load_workbook(path)
    sheet = workbook.worksheets[0]
    header = [cell.value for cell in sheet[1]]
    for number, row in enumerate(sheet_rows(path), 2):
        for heading, value in answers(row).items():
            sheet.cell(number, header.index(heading) + 1, value)
    workbook.save(path)


def formulas_in(path):
    sheets = openpyxl.load_workbook(path).worksheets
    return [cell.value for one in sheets for row in one for cell in row if cell.data_type == "f"]


def save_through_libreoffice(files, scratch):
    if which("soffice") is None:
        pytest.skip("LibreOffice is not installed")
    profile = f"-env:UserInstallation={(scratch / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", scratch]
    subprocess.run([*command, *files], check=True, capture_output=True)
    for file in files:
        (scratch / file.name).replace(file)
