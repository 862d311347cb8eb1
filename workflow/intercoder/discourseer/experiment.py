"""Turns Discourseer's flags and experiment folder into a study's config."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from intercoder.discourseer.prompt_schema import read_prompt_schema
from intercoder.errors import UserError
from intercoder.formats.folders import is_clutter

RUN_NAME = "model"
LOG = "conversation_log.json"


@dataclass(frozen=True)
class Experiment:
    folder: Path | None = None
    texts_dir: Path | None = None
    ratings_dirs: list[Path] = field(default_factory=list)
    output_dir: Path | None = None
    codebook: Path | None = None
    question_subset: list[str] = field(default_factory=list)
    prompt_schema: Path | None = None
    text_count: int | None = None
    copy_input_ratings: str | None = None
    cache_dir: Path | None = None

    @property
    def output(self) -> Path:
        return (self.output_dir or (self.folder or Path()) / "output").absolute()

    @property
    def logs(self) -> list[Path]:
        """In the output folder, and in those of the experiment's earlier runs."""
        folders = [self.output, *self._find(("output",), folders=True)]
        return [log.absolute() for folder in folders if (log := folder / LOG).is_file()]

    def config(self) -> dict[str, Any]:
        """A config to be run inside the output folder."""
        if self.folder and not self.folder.is_dir():
            raise UserError(f"{self.folder}: no such folder. Correct --experiment-dir.")
        schema = self.prompt_schema or self._one(
            "--prompt-schema-definition", "prompt_schema_definition"
        )
        codebook = self.codebook or self._one("--codebook", "codebook", "prompt_definitions")
        texts = self.texts_dir or self._one("--texts-dir", "text", folders=True)
        ratings = self.ratings_dirs or self._find(("rating",), folders=True)
        run = read_prompt_schema(schema).run_settings() | {"template": str(schema.absolute())}
        folder = (self.folder or Path()).absolute()
        # With a cache and an output folder elsewhere, nothing is written in the experiment.
        home = Path() if self.cache_dir else folder
        return {
            "texts": str(texts.absolute()),
            "text_count": self.text_count,
            "codebook": str(codebook.absolute()),
            "questions": self.question_subset,
            "ratings": [str(path.absolute()) for path in ratings],
            "unknown_options": "keep",
            "copy_ratings": self.copy_input_ratings or "none",
            "results": ".",
            "run_folders": False,
            "used_responses": ".work/responses_used",
            "cache": str((self.cache_dir or folder / "responses").absolute()),
            "history": str(home / "history"),
            "computed": str(home / "computed"),
            "methods_notes": str(folder / "methods_notes.md"),
            "runs": {RUN_NAME: run},
        }

    def _find(self, parts: tuple[str, ...], *, folders: bool) -> list[Path]:
        ours = {path.resolve() for path in (self.output, self.cache_dir) if path}
        return [
            path
            for path in (sorted(self.folder.iterdir()) if self.folder else [])
            if any(part in path.name.lower() for part in parts)
            and path.is_dir() == folders
            and not is_clutter(path.name)
            and path.resolve() not in ours
        ]

    def _one(self, flag: str, *parts: str, folders: bool = False) -> Path:
        found = self._find(parts, folders=folders)
        if len(found) == 1:
            return found[0]
        if not self.folder:
            raise UserError(f"Give {flag}, or --experiment-dir to look for it there.")
        kind = "folder" if folders else "file"
        what = ", ".join(path.name for path in found) if found else f"no {kind}"
        raise UserError(
            f'{self.folder}: found {what} with "{parts[0]}" in its name. Name the one to use '
            f"with {flag}."
        )
