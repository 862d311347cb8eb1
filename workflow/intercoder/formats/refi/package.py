"""A project's zip file or folder: its XML and its texts, within limits."""

import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from urllib.parse import unquote

import webencodings
from lxml import etree

from intercoder.errors import UserError, describe
from intercoder.formats.folders import files_in
from intercoder.formats.names import excerpt
from intercoder.formats.refi.project import UNPACKED_SUFFIX

MAX_XML_MB = 200
MAX_TAGS = 4_000_000
MAX_TEXT_MB = 20
MAX_TEXTS_MB = 1000


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]


class Package:
    def __init__(self, path: Path, members: Iterable[_Member]) -> None:
        self._path = path
        self._members = {
            PurePosixPath(member.name.replace("\\", "/")).name.casefold(): member
            for member in members
            if "__MACOSX" not in member.name
        }

    def xml(self) -> etree._Element:
        found = [one for name, one in self._members.items() if name.endswith(UNPACKED_SUFFIX)]
        if len(found) != 1:
            raise UserError(
                f"{self._path}: a project holds one .qde file, and this one holds {len(found)}. "
                "Export it again, as a REFI-QDA project."
            )
        refuse_huge_xml(self._path, found[0].size)
        return parse_xml(self._read(found[0]), self._path, "Project")

    def texts(self, addresses: Sequence[str]) -> Iterator[str]:
        """Without a byte order mark. No file outside the project is opened."""
        members = list(map(self._member, addresses))
        sizes = [member.size for member in members]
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
                    f'{self._path}: "{excerpt(member.name)}" is not UTF-8 text, as the '
                    "standard requires. Export the project again."
                ) from None

    def _read(self, member: _Member) -> bytes:
        # With a size, no more is unpacked than the member declares.
        with member.open() as file:
            return file.read(member.size + 1)

    def _member(self, address: str) -> _Member:
        """By the file's name alone, since programs differ in what they put before it."""
        name = address.replace("\\", "/").rpartition("/")[2].casefold()
        if member := self._members.get(name) or self._members.get(unquote(name)):
            return member
        lack = (
            'a folder "sources" beside it. Put it there, or name the .qdpx file'
            if self._path.suffix.lower() == UNPACKED_SUFFIX
            else "the file. Export the project again, with its documents included"
        )
        raise UserError(f'{self._path}: the text "{excerpt(address, 100)}" is not in {lack}.')


def with_sources(paths: Iterable[Path]) -> list[Path]:
    """These paths, and the folder of sources of each unpacked project among them."""
    found = []
    for path in paths:
        found.append(path)
        if path.suffix.lower() == UNPACKED_SUFFIX and path.is_file():
            beside = sorted(path.parent.iterdir())
            found += (one for one in beside if one.name.lower() == "sources" and one.is_dir())
    return found


def _file(path: Path) -> IO[bytes]:
    return path.open("rb")


@contextmanager
def opened(path: Path) -> Iterator[Package]:
    try:
        if path.suffix.lower() == UNPACKED_SUFFIX:
            sources = [Path(one) for folder in with_sources([path])[1:] for one in files_in(folder)]
            files = [path, *(one for one in sources if one.suffix.lower() != UNPACKED_SUFFIX)]
            yield Package(
                path, (_Member(one.name, one.stat().st_size, partial(_file, one)) for one in files)
            )
            return
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            yield Package(
                path,
                (
                    _Member(one.filename, one.file_size, partial(archive.open, one))
                    for one in members
                ),
            )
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
