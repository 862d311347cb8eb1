"""The text in one file of a folder: plain, Word or PDF."""

import logging
import os
from pathlib import Path

from intercoder.errors import UserError, count_of
from intercoder.formats.decoding import read_text
from intercoder.formats.workbooks import refuse_huge_archive

MAX_MB = {".txt": 20, ".md": 20, ".docx": 200, ".pdf": 200}
TEXT_SUFFIXES = tuple(MAX_MB)
MAX_PAGES = 5000

# Word stores a text box twice, and keeps moved text at its old place while changes are tracked.
_PARAGRAPHS = ".//w:p[not(ancestor::*[local-name()='Fallback'])]"
_RUNS = ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]"


def read_text_file(file: str, encoding: str) -> tuple[str, str]:
    """The text, and a remark if some of it may be lacking."""
    suffix = os.path.splitext(file)[1].lower()
    if os.path.isfile(file) and os.path.getsize(file) > MAX_MB[suffix] * 10**6:
        raise UserError(f"{file}: the file is over the limit of {MAX_MB[suffix]} MB.")
    if suffix not in (".docx", ".pdf"):
        return read_text(file, encoding), ""
    try:
        return (_from_word(file), "") if suffix == ".docx" else _from_pdf(file)
    except UserError:
        raise
    except Exception as error:  # Both libraries raise errors of any kind on a damaged file.
        raise UserError(
            f"{file}: the file cannot be read ({error}). Save it again, without a password."
        ) from None


def _from_word(file: str) -> str:
    """The body with its tables, as it reads once all tracked changes are accepted."""
    import docx

    refuse_huge_archive(Path(file), MAX_MB[".docx"])
    return "\n".join(
        "".join(
            run.text
            for run in paragraph.xpath(_RUNS)
            if next(run.iterancestors(paragraph.tag)) is paragraph
        )
        for paragraph in docx.Document(file).element.body.xpath(_PARAGRAPHS)
    )


def _from_pdf(file: str) -> tuple[str, str]:
    import pypdf

    # It remarks on every oddity that it gets past.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with pypdf.PdfReader(file) as reader:
        if len(reader.pages) > MAX_PAGES:
            raise UserError(f"{file}: it has over the limit of {MAX_PAGES:,} pages.")
        pages = [page.extract_text().strip() for page in reader.pages]
    if not any(pages):
        return "", "the PDF has no text layer. If it is a scan, run it through OCR."
    blank = pages.count("")
    remark = f"found no text on {count_of(blank, 'page')} of {len(pages)}. Are they scans?"
    return "\n\n".join(filter(None, pages)), remark if blank else ""
