"""A project or a codebook, as a QDA program has exported it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from lxml.etree import _Element as Element

from intercoder.errors import UserError, count_of, describe
from intercoder.formats.names import excerpt, some_of, tidy
from intercoder.formats.offsets import Counting, Mark, Marked, find_counting
from intercoder.formats.refi.package import opened, parse_xml, refuse_huge_xml
from intercoder.formats.refi.programs import Program, counting_of, program_of
from intercoder.formats.refi.project import (
    MODEL_LABELLED,
    ORIGIN,
    PROJECT_SUFFIXES,
    READ_BY,
    Code,
    Coding,
    Project,
    Source,
)

# The coder of a coding that names none, in a project that names no author.
UNNAMED = "unnamed"
# A shorter name of a selection may be its first words by chance.
_TELLING_NAME = 8
_ATTRIBUTE = re.compile(r"([^:]+?)\s*::?\s*(.+)")


class _Text(NamedTuple):
    key: str
    name: str
    # What holds the text, and the source itself. They differ for a PDF and a transcript.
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
    codes = _codes(root.find(".//{*}Codes"), set(_cases(root)))
    return Project(root.get("name", ""), codes, description=_description(root))


def _cases(root: Element) -> dict[str, Element]:
    """NVivo writes a case as a code too, whose codings say whose words these are."""
    return {_guid(case): case for case in root.iterfind("{*}Cases/{*}Case") if _guid(case)}


def _codes(parent: Element | None, cases: Set[str]) -> list[Code]:
    codes = []
    for code in () if parent is None else parent.iterfind("{*}Code"):
        children = _codes(code, cases)
        is_case = _guid(code) in cases
        holds_only_cases = not children and code.find("{*}Code") is not None
        if holds_only_cases or (is_case and not children):
            continue
        is_codable = code.get("isCodable", "").strip().lower() not in ("false", "0")
        name = tidy(code.get("name", ""))
        codes.append(
            Code(_guid(code), name, _description(code), is_codable and not is_case, children)
        )
    return codes


def _description(element: Element) -> str:
    return element.findtext("{*}Description", "").replace("\r\n", "\n").strip()


def _guid(element: Element, attribute: str = "guid") -> str:
    return element.get(attribute, "").strip().strip("{}").lower()


def read_project(path: Path, counting: Counting | None = None) -> Project:
    """Without a `counting`, the program that wrote it and the passages themselves tell."""
    with opened(path) as package:
        root = package.xml()
        holders = {source: _holders(source) for source in root.findall("{*}Sources/*")}
        in_files = [one for own in holders.values() for one in own if one.get("plainTextPath")]
        addresses = [one.get("plainTextPath", "") for one in in_files]
        raw = dict(zip(in_files, package.texts(addresses), strict=True))
    texts = []
    for source, own in holders.items():
        for holder in own:
            key, name = _guid(source), tidy(source.get("name", ""))
            if len(own) > 1:
                key, name = _guid(holder), f"{name}: {tidy(holder.get('name', ''))}".rstrip(": ")
            content = raw.get(holder, holder.findtext("{*}PlainTextContent", ""))
            texts.append(_Text(key, name, holder, source, content))
    others = [source.get("name", "") for source, own in holders.items() if not own]
    left_out = f"left out {count_of(len(others), 'source')} without plain text: {some_of(others)}."
    reader = _SourceReader(path, root, texts, counting)
    users = root.iterfind("{*}Users/{*}User")
    return Project(
        root.get("name", ""),
        _with_codes(root).codes,
        list(reader.sources()),
        list(reader.users.values()),
        reader.sets,
        model_labelled=[
            reader.users[_guid(one)] for one in users if one.get("id") == MODEL_LABELLED
        ],
        source_remarks=[left_out] if others else [],
        coding_remarks=list(reader.remarks()),
    )


def _holders(source: Element) -> list[Element]:
    """A recording can have several transcripts."""
    is_text = str(source.tag).endswith("TextSource")
    inside = source.findall("{*}Representation")[:1] + source.findall("{*}Transcript")
    return [
        one
        for one in ([source] if is_text else inside)
        if one.get("plainTextPath") or one.find("{*}PlainTextContent") is not None
    ]


def _targets(element: Element, tag: str) -> list[str]:
    return [_guid(one, "targetGUID") for one in element.iterfind("{*}" + tag)]


def _distinct(names: Mapping[str, str]) -> dict[str, str]:
    """Namesakes are told apart by their GUIDs, which no change of order affects."""
    counts = Counter(name.casefold() for name in names.values())
    return {
        key: name if name and counts[name.casefold()] == 1 else f"{name} ({key[:8]})".strip()
        for key, name in names.items()
    }


class _SourceReader:
    def __init__(
        self, path: Path, root: Element, texts: Sequence[_Text], told: Counting | None
    ) -> None:
        self._path, self._root, self._texts = path, root, texts
        self._origin = root.get("origin", "")
        self._program = program_of(self._origin)
        users = root.iterfind("{*}Users/{*}User")
        self.users = _distinct(
            {_guid(one): tidy(one.get("name") or one.get("id", "")) for one in users}
        )
        self._variable_names = {
            _guid(one): tidy(one.get("name", ""))
            for one in root.iterfind("{*}Variables/{*}Variable")
        }
        self._cases = _cases(root)
        keys = defaultdict(list)
        for one in texts:
            keys[_guid(one.source)].append(one.key)
        self.sets = {
            tidy(one.get("name", "")): [
                key for member in _targets(one, "MemberSource") for key in keys[member]
            ]
            for one in root.iterfind("{*}Sets/{*}Set")
        }
        self._marks = [self._selections(one.holder) for one in texts]
        self._marked = list(map(self._as_read, texts, self._marks))
        is_ours = self._origin.startswith(ORIGIN)
        usual = told if told and not is_ours else counting_of(self._program)
        self._countings, self._rival = [usual] * len(texts), None
        if not (told or is_ours):
            self._countings, self._rival = find_counting(self._marked, usual)

    def sources(self) -> Iterator[Source]:
        cases = defaultdict(list)
        for case in self._root.iterfind("{*}Cases/{*}Case"):
            for key in _targets(case, "SourceRef"):
                cases[key].append(case)
        names = _distinct({one.key: one.name for one in self._texts})
        of_sets = self._attributes()
        for at, one in enumerate(self._texts):
            codings = list(self._codings(at))
            speaking = dict.fromkeys(each.code for each in codings if each.code in self._cases)
            variables = dict(of_sets[one.key])
            of_cases: dict[str, str] = {}
            for case in [*cases[_guid(one.source)], *(self._cases[key] for key in speaking)]:
                for name, value in self._variables(case).items():
                    # A source that belongs to several cases, which differ, has no one value.
                    if of_cases.setdefault(name, value) != value:
                        of_cases[name] = ""
            variables |= of_cases | self._variables(one.source)
            codings = [each for each in codings if each.code not in self._cases]
            yield Source(one.key, names[one.key], self._marked[at].text, codings, variables)

    def remarks(self) -> Iterator[str]:
        kinds = {
            "{*}PDFSource/{*}PDFSelection": "areas on a PDF's page",
            "{*}AudioSource/{*}AudioSelection": "stretches of a sound recording",
            "{*}VideoSource/{*}VideoSelection": "stretches of a video",
        }
        for selection, what in kinds.items():
            if found := self._root.findall(f"{{*}}Sources/{selection}/{{*}}Coding"):
                number = count_of(len(found), "coding")
                yield f"left out {number} of {what}, which have no place in a text."
        if self._rival and self._program not in (Program.NVIVO, Program.QUALCODER):
            yield (
                "its passages do not show how its program counts emoji and Windows line ends. They "
                f"were counted as `offsets: {self._countings[0]}`; `offsets: {self._rival}` fits "
                "too. Check a passage near a text's end, and set one in the config."
            )

    def _variables(self, owner: Element) -> dict[str, str]:
        return {
            self._variable_names[key]: "".join(map(str, value.itertext())).strip()
            for value in owner.iterfind("{*}VariableValue")
            for key in _targets(value, "VariableRef")
            if key in self._variable_names
        }

    def _attributes(self) -> dict[str, dict[str, str]]:
        """ATLAS.ti has a set for each value of a variable, named like `gender: male`."""
        values: dict[str, dict[str, str]] = defaultdict(dict)
        if self._program != Program.ATLASTI or self._origin.startswith(ORIGIN):
            return values
        for name, keys in sorted(self.sets.items()):
            if not keys or name.casefold().startswith(READ_BY.casefold()):
                continue
            if found := _ATTRIBUTE.fullmatch(name):
                for own in (values[key] for key in keys):
                    own[found[1]] = "; ".join(filter(None, [own.get(found[1]), found[2]]))
            else:
                members = set(keys)
                for one in self._texts:
                    values[one.key][name] = "yes" if one.key in members else "no"
        return values

    def _as_read(self, text: _Text, marks: Mapping[Element, Mark]) -> Marked:
        if self._origin == ORIGIN:
            # Such an export may hold a CRLF that is part of the text.
            return Marked(text.raw, (), text.raw.replace("\r", " "))
        return Marked(re.sub("\r\n?", "\n", text.raw), list(marks.values()), text.raw)

    def _selections(self, holder: Element) -> dict[Element, Mark]:
        """Some programs name a selection by its first words, which shows how they count."""
        points = {_guid(one): one.get("position") for one in holder.iterfind("{*}SyncPoint")}
        marks = {}
        for one in holder.iterchildren("{*}PlainTextSelection", "{*}TranscriptSelection"):
            if str(one.tag).endswith("TranscriptSelection"):
                start, end = (
                    points.get(_guid(one, key)) for key in ("fromSyncPoint", "toSyncPoint")
                )
            else:
                start, end = one.get("startPosition"), one.get("endPosition")
            name = one.get("name", "")
            try:
                marks[one] = Mark(
                    int(start or ""), int(end or ""), name * (len(name) >= _TELLING_NAME)
                )
            except ValueError:
                if one.find("{*}Coding") is not None:
                    raise UserError(
                        f"{self._path}: the selection in line {one.sourceline} of its XML has no "
                        "start or end. Export the project again."
                    ) from None
        return marks

    def _codings(self, at: int) -> Iterator[Coding]:
        """A coding of the source itself covers its whole text."""
        text, length = self._texts[at], len(self._marked[at].text)
        positions = self._marked[at].positions(self._countings[at])
        extents = dict.fromkeys((text.source, text.holder), (0, length))
        for selection, mark in self._marks[at].items():
            start, end = positions.ours(mark.start), positions.ours(mark.end)
            # Some programs count a line end after the last line.
            extents[selection] = (start, length if end == length + 1 else end)
        for element, (start, end) in extents.items():
            for coding in element.iterfind("{*}Coding"):
                user = _guid(coding, "creatingUser") or _guid(element, "creatingUser")
                user = user or _guid(self._root, "creatingUserGUID")
                name = self.users.get(user) or excerpt(user) or UNNAMED
                yield from (Coding(start, end, code, name) for code in _targets(coding, "CodeRef"))
