"""The zip file of a project: its XML and its texts, within limits."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import webencodings
from lxml import etree

from intercoder.errors import UserError, describe
from intercoder.formats.names import excerpt

MAX_XML_MB = 200
MAX_TAGS = 4_000_000
MAX_TEXT_MB = 20
MAX_TEXTS_MB = 1000
_INTERNAL = "internal://"


class Package:
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self._path, self._archive = path, archive
        self._members = {
            PurePosixPath(member.filename.replace("\\", "/")).name.casefold(): member
            for member in archive.infolist()
        }

    def xml(self) -> etree._Element:
        found = [one for name, one in self._members.items() if name.endswith(".qde")]
        found = [one for one in found if "__MACOSX" not in one.filename]
        if len(found) != 1:
            raise UserError(
                f"{self._path}: a project holds one .qde file, and this one holds {len(found)}. "
                "Export it again, as a REFI-QDA project."
            )
        refuse_huge_xml(self._path, found[0].file_size)
        return parse_xml(self._read(found[0]), self._path, "Project")

    def texts(self, addresses: Sequence[str]) -> Iterator[str]:
        """Without a byte order mark. No file outside the project is opened."""
        members = list(map(self._member, addresses))
        sizes = [member.file_size for member in members]
        if max(sizes, default=0) > MAX_TEXT_MB * 10**6 or sum(sizes) > MAX_TEXTS_MB * 10**6:
            raise UserError(
                f"{self._path}: its texts unpack to over the limit of {MAX_TEXT_MB} MB each, or "
                f"{MAX_TEXTS_MB:,} MB in all."
            )
        for member in members:
            try:
                yield webencodings.decode(self._read(member), "utf-8", errors="strict")[0]
            except UnicodeDecodeError:
                raise UserError(
                    f'{self._path}: "{excerpt(member.filename)}" is not UTF-8 text, as the '
                    "standard requires. Export the project again."
                ) from None

    def _read(self, member: zipfile.ZipInfo) -> bytes:
        # With a size, no more is unpacked than the member declares.
        with self._archive.open(member) as file:
            return file.read(member.file_size + 1)

    def _member(self, address: str) -> zipfile.ZipInfo:
        name = address.replace("\\", "/").rpartition("/")[2].casefold()
        member = self._members.get(name) or self._members.get(unquote(name))
        if member is None or not address.lower().startswith(_INTERNAL):
            raise UserError(
                f'{self._path}: the text "{excerpt(address, 100)}" is not in the file. Export the '
                "project again, with its documents included."
            )
        return member


@contextmanager
def opened(path: Path) -> Iterator[Package]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield Package(path, archive)
    except OSError as error:
        raise UserError(describe(error)) from None
    # An encrypted member, or one packed by an unknown method, gives a RuntimeError.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(
            f"{path}: the project cannot be opened ({excerpt(str(error))}). Export it again, as a "
            "REFI-QDA project."
        ) from None


def refuse_huge_xml(path: Path, size: int) -> None:
    if size > MAX_XML_MB * 10**6:
        raise UserError(f"{path}: its XML is over the limit of {MAX_XML_MB} MB.")


def parse_xml(content: bytes, path: Path, root_name: str) -> etree._Element:
    if content.count(b"<") > MAX_TAGS:
        raise UserError(f"{path}: its XML has over the limit of {MAX_TAGS:,} tags.")
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise UserError(
            f"{path}: its XML is damaged, or nested deeper than the limit of 256 levels "
            f"({excerpt(str(error), 100)}). Export it again."
        ) from None
    if root.getroottree().docinfo.doctype:
        raise UserError(f"{path}: its XML has a DOCTYPE, which REFI-QDA files have not.")
    if str(root.tag).rpartition("}")[2] != root_name:
        raise UserError(f"{path}: its XML is no REFI-QDA {root_name.lower()}. Export it again.")
    return root
