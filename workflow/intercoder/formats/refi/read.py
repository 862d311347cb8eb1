"""A project or a codebook, as a QDA program has exported it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lxml.etree import _Element as Element

from intercoder.errors import UserError, count_of, describe
from intercoder.formats.names import excerpt, some_of, tidy
from intercoder.formats.refi.package import opened, parse_xml, refuse_huge_xml
from intercoder.formats.refi.positions import COUNTINGS, USUAL, Counting, Positions
from intercoder.formats.refi.project import ORIGIN, PROJECT_SUFFIXES, Code, Coding, Project, Source

# The coder of a coding that names none, in a project that names no author.
UNNAMED = "unnamed"
_TELLING_NAME = 8


class _Text(NamedTuple):
    # What holds the text, and the source itself. They differ for a PDF.
    holder: Element
    source: Element
    raw: str


def read_codes(path: Path) -> Project:
    """Of a project or a codebook, without any sources."""
    if path.suffix.lower() in PROJECT_SUFFIXES:
        with opened(path) as package:
            return _with_codes(package.xml())
    try:
        refuse_huge_xml(path, path.stat().st_size)
        return _with_codes(parse_xml(path.read_bytes(), path, "CodeBook"))
    except OSError as error:
        raise UserError(describe(error)) from None


def _with_codes(root: Element) -> Project:
    codes = _codes(root.find(".//{*}Codes"))
    return Project(root.get("name", ""), codes, description=_description(root))


def _codes(parent: Element | None) -> list[Code]:
    return [
        Code(
            _guid(code),
            tidy(code.get("name", "")),
            _description(code),
            code.get("isCodable", "").strip().lower() not in ("false", "0"),
            _codes(code),
        )
        for code in (() if parent is None else parent.iterfind("{*}Code"))
    ]


def _description(element: Element) -> str:
    return element.findtext("{*}Description", "").replace("\r\n", "\n").strip()


def _guid(element: Element, attribute: str = "guid") -> str:
    return element.get(attribute, "").strip().strip("{}").lower()


def read_project(path: Path) -> Project:
    with opened(path) as package:
        root = package.xml()
        sources = root.findall("{*}Sources/*")
        holders = {source: holder for source in sources if (holder := _holder(source)) is not None}
        in_files = [one for one in holders.values() if one.get("plainTextPath")]
        addresses = [one.get("plainTextPath", "") for one in in_files]
        raw = dict(zip(in_files, package.texts(addresses), strict=True))
    texts = [
        _Text(holder, source, raw.get(holder, holder.findtext("{*}PlainTextContent", "")))
        for source, holder in holders.items()
    ]
    others = [source.get("name", "") for source in sources if source not in holders]
    left_out = f"left out {count_of(len(others), 'source')} without plain text: {some_of(others)}."
    reader = _SourceReader(path, root, texts)
    return Project(
        root.get("name", ""),
        _with_codes(root).codes,
        list(reader.sources()),
        list(reader.users.values()),
        {
            tidy(one.get("name", "")): _targets(one, "MemberSource")
            for one in root.iterfind("{*}Sets/{*}Set")
        },
        source_remarks=[left_out] if others else [],
        coding_remarks=list(reader.remarks()),
    )


def _holder(source: Element) -> Element | None:
    holder = source if str(source.tag).endswith("TextSource") else source.find("{*}Representation")
    has_text = holder is not None and (
        holder.get("plainTextPath") or holder.find("{*}PlainTextContent") is not None
    )
    return holder if has_text else None


def _targets(element: Element, tag: str) -> list[str]:
    return [_guid(one, "targetGUID") for one in element.iterfind("{*}" + tag)]


def _distinct(names: Mapping[str, str]) -> dict[str, str]:
    """Namesakes are told apart by their GUIDs, which no change of order affects."""
    counts = Counter(name.casefold() for name in names.values())
    return {
        key: name if name and counts[name.casefold()] == 1 else f"{name} ({key[:8]})".strip()
        for key, name in names.items()
    }


def _names(name: str, text: str, start: int) -> bool:
    words = name.rstrip(".… ")[:20]
    return len(words) >= _TELLING_NAME and text.startswith(words, start)


class _SourceReader:
    def __init__(self, path: Path, root: Element, texts: Sequence[_Text]) -> None:
        self._path, self._root, self._texts = path, root, texts
        self._origin = root.get("origin", "")
        users = root.iterfind("{*}Users/{*}User")
        self.users = _distinct(
            {_guid(one): tidy(one.get("name") or one.get("id", "")) for one in users}
        )
        self._variable_names = {
            _guid(one): tidy(one.get("name", ""))
            for one in root.iterfind("{*}Variables/{*}Variable")
        }
        self._counting, self._is_confirmed = self._find_counting()

    def sources(self) -> Iterator[Source]:
        of_cases: dict[str, dict[str, str]] = defaultdict(dict)
        for case in self._root.iterfind("{*}Cases/{*}Case"):
            for key in _targets(case, "SourceRef"):
                for name, value in self._variables(case).items():
                    # A source that belongs to several cases, which differ, has no one value.
                    if of_cases[key].setdefault(name, value) != value:
                        of_cases[key][name] = ""
        names = _distinct({_guid(t.source): tidy(t.source.get("name", "")) for t in self._texts})
        for one in self._texts:
            key = _guid(one.source)
            text, positions = self._as_read(one.raw, self._counting)
            codings = list(self._codings(one, len(text), positions))
            yield Source(
                key, names[key], text, codings, of_cases[key] | self._variables(one.source)
            )

    def remarks(self) -> Iterator[str]:
        on_pages = self._root.findall("{*}Sources/{*}PDFSource/{*}PDFSelection/{*}Coding")
        if on_pages:
            yield (
                f"left out {count_of(len(on_pages), 'coding')} of areas on a PDF's page, which "
                "have no place in its text."
            )
        if not self._is_confirmed:
            yield (
                "its texts hold emoji or Windows line ends, and it does not show how its program "
                "counts them. They were counted as in NVivo; check a passage near a text's end."
            )

    def _variables(self, owner: Element) -> dict[str, str]:
        return {
            self._variable_names[key]: "".join(map(str, value.itertext())).strip()
            for value in owner.iterfind("{*}VariableValue")
            for key in _targets(value, "VariableRef")
            if key in self._variable_names
        }

    def _as_read(self, raw: str, counting: Counting) -> tuple[str, Positions]:
        if self._origin.startswith(ORIGIN):
            return raw, Positions.verbatim(raw)
        return re.sub("\r\n?", "\n", raw), Positions(raw, counting)

    def _find_counting(self) -> tuple[Counting, bool]:
        """Some programs name a selection by its first words, which shows how they count."""
        if self._origin.startswith(ORIGIN):
            return USUAL, True
        fits: Counter[Counting] = Counter()
        matters = False
        for one in self._texts:
            text, usual = self._as_read(one.raw, USUAL)
            doubtful = [
                (extent[0], selection.get("name", ""))
                for selection in one.holder.iterfind("{*}PlainTextSelection")
                if usual.ours((extent := self._extent(selection))[1]) != extent[1]
            ]
            matters |= bool(doubtful)
            for way in COUNTINGS if doubtful else ():
                positions = Positions(one.raw, way)
                fits[way] += sum(_names(name, text, positions.ours(at)) for at, name in doubtful)
        best = max(COUNTINGS, key=fits.__getitem__)
        return best, not matters or fits[best] > 0 or "nvivo" in self._origin.lower()

    def _extent(self, selection: Element) -> tuple[int, int]:
        try:
            return int(selection.get("startPosition", "")), int(selection.get("endPosition", ""))
        except ValueError:
            raise UserError(
                f"{self._path}: the selection in line {selection.sourceline} of its XML has no "
                "start or end. Export the project again."
            ) from None

    def _codings(self, text: _Text, length: int, positions: Positions) -> Iterator[Coding]:
        """A coding of the source itself covers its whole text."""
        extents = dict.fromkeys((text.source, text.holder), (0, length))
        for selection in text.holder.iterfind("{*}PlainTextSelection"):
            start, end = map(positions.ours, self._extent(selection))
            # Some programs count a line end after the last line.
            extents[selection] = (start, length if end == length + 1 else end)
        for element, (start, end) in extents.items():
            for coding in element.iterfind("{*}Coding"):
                user = _guid(coding, "creatingUser") or _guid(element, "creatingUser")
                user = user or _guid(self._root, "creatingUserGUID")
                name = self.users.get(user) or excerpt(user) or UNNAMED
                yield from (Coding(start, end, code, name) for code in _targets(coding, "CodeRef"))
