"""Zip files without the time of writing, so that the same content gives the same bytes."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from intercoder.files import replacing


def write_zip(path: Path, members: Iterable[tuple[str, bytes]]) -> None:
    with replacing(path) as file, zipfile.ZipFile(file.buffer, "w") as archive:
        for name, content in members:
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
