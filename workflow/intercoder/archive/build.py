"""Builds an archive, and proves that it reproduces the study by running it."""

import datetime
import os
import platform
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import jinja2

from intercoder import console
from intercoder.archive import verify
from intercoder.archive.inputs import CACHE, copy_inputs, models_in, write_config
from intercoder.archive.responses import copy_responses
from intercoder.archive.software import pin_software
from intercoder.archive.without_texts import NOT_RECOMPUTED, withhold_texts
from intercoder.errors import UserError, count_of
from intercoder.files import write_json, write_text
from intercoder.shipped import TEMPLATES, code_digest
from intercoder.steps.layout import Layout
from intercoder.steps.ownership import scratch_folder
from intercoder.study.config import Config
from intercoder.study.credentials import full_url, secrets_in

# These say why an answer is missing, in words that depend on the day. Their codes are in the rest.
_WITH_REASONS = ("answers.csv", "answers_all_repeats.csv")
_WITH_TEXTS = (
    *_WITH_REASONS,
    "unmatched_model_responses.json",
    "coded.csv",
    "variables.csv",
    "documents.csv",
    "document_variables.csv",
    "spans.csv",
    "invented_quotations.csv",
)
# Local servers take placeholders such as "ollama", which any text may hold.
_SHORTEST_KEY = 12


def build_archive(config: Config, output: Path, *, without_texts: bool) -> str:
    """Returns what to tell the user."""
    layout = Layout(config.results, config.run_folders)
    if config.recorded or (without_texts and not config.codebook):
        raise UserError(
            "This study is an archive without texts already. Pass it on as it is."
            if config.recorded
            else "A question set cannot be recomputed without its texts. Drop --without-texts."
        )
    if not (layout.results / "report.html").exists():
        raise UserError(f"{layout.results}: there are no finished results. Run `intercoder run`.")
    with scratch_folder(output.parent, "archive") as scratch:
        folder = scratch / "whole"
        console.say("Copying the inputs and the responses.")
        write_config(copy_inputs(config, folder), folder)
        responses = copy_responses(config, folder / CACHE)
        _reproduce(folder, layout.results, _WITH_REASONS, with_plots=not without_texts)
        if without_texts:
            whole, folder, responses = folder, folder.with_name("without_texts"), 0
            write_config(withhold_texts(whole, folder), folder)
            _reproduce(folder, whole / "results", _WITH_TEXTS, with_plots=True)
        (folder / "results").rename(folder / verify.ARCHIVED)
        shutil.rmtree(folder / verify.ARCHIVED / "logs")
        _describe(folder, responses, without_texts)
        refuse_secrets(folder, config)
        verify.write_checksums(folder)
        left_out = (folder / NOT_RECOMPUTED).exists()
        _pack(folder, scratch / "archive.zip").replace(output)
    held = "no text, prompt or reply" if without_texts else count_of(responses, "response")
    return "\n".join(
        [
            f"Wrote {output} ({output.stat().st_size / 1e6:,.1f} MB), with {held}. It reproduces "
            "the results offline.",
            *["It still holds the codebook, the ids of texts and any open answers."]
            * without_texts,
            *[
                "The figures of question sets and audits are included, but need the texts to be "
                "recomputed."
            ]
            * left_out,
        ]
    )


def _reproduce(
    folder: Path, expected: Path, may_differ: tuple[str, ...], *, with_plots: bool
) -> None:
    console.say("Recomputing the study from the copy.")
    command = [sys.executable, "-m", "intercoder", "run", "--log", "ERROR"]
    command += [] if with_plots else ["--omit-from", "plots"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    advice = "No archive was written. Run `intercoder run` to bring the results up to date."
    if done.returncode:
        reason = done.stderr.partition("Run without --offline")[0].strip()
        raise UserError(f"The copy of the study does not run offline:\n{reason}\n{advice}")
    tables = [n for n in verify.tables_in(folder / "results") if Path(n).name not in may_differ]
    if faults := list(verify.differences(tables, folder / "results", expected)):
        raise UserError(
            f"The results are not what the study gives now:\n{verify.list_faults(faults)}\n{advice}"
        )


def _describe(folder: Path, responses: int, without_texts: bool) -> None:
    manifest = {
        "format": verify.FORMAT,
        "revision": verify.REVISION,
        "made": datetime.date.today().isoformat(),
        "intercoder": version("intercoder"),
        "code": code_digest(),
        "python": platform.python_version(),
        "wheel": pin_software(folder),
        "responses": responses,
        "without_texts": without_texts,
    }
    write_json(folder / verify.MANIFEST, manifest)
    source = (TEMPLATES / "archive_readme.md.j2").read_text("utf-8")
    template = jinja2.Template(source, trim_blocks=True, keep_trailing_newline=True)
    present = {path.name for path in folder.iterdir()}
    write_text(folder / "README.md", template.render(manifest, present=present))


def refuse_secrets(folder: Path, config: Config) -> None:
    """Intercoder writes no key, but an input file may hold one."""
    secrets = {
        secret.encode()
        for model in models_in(config)
        for secret in (
            os.environ.get(model.api_key_env, "").strip(),
            *secrets_in(full_url(model.base_url or "")),
        )
        if len(secret) >= _SHORTEST_KEY
    }
    for name in verify.names_in(folder) if secrets else ():
        if any(secret in line for line in _lines(folder / name) for secret in secrets):
            raise UserError(
                f"{name} would hold your API key, so no archive was written. Remove the key from "
                "the study's files."
            )


def _lines(path: Path) -> Iterator[bytes]:
    """Of a workbook or a Word file, those of its parts."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as parts:
            for part in parts.namelist():
                yield from parts.open(part)
    else:
        with path.open("rb") as file:
            yield from file


def _pack(folder: Path, target: Path) -> Path:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in verify.names_in(folder):
            archive.write(folder / name, name)
    return target
