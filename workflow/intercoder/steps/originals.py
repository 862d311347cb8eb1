"""Stages which files `copy_ratings: original` copies, with a digest of each."""

from collections import Counter
from pathlib import Path

from intercoder.errors import Problems
from intercoder.files import file_digest, pretty_json, read_json
from intercoder.formats.folders import files_in
from intercoder.steps.split import hidden_texts
from intercoder.steps.staging import Stage
from intercoder.study.config import Config


def stage_originals(config: Config, stage: Stage, problems: Problems) -> None:
    if config.copy_ratings != "original":
        return
    if hidden_texts(stage.files["split"]):
        problems.warn(
            "copy_ratings",
            "your own files may hold ratings of the test part. Until it is open, the other "
            "ratings are copied, as with `reorganized`.",
        )
        return
    files = [Path(file) for source in config.ratings for file in files_in(source)]
    names = Counter(file.name for file in files)
    copies = {
        f"{number}_{file.name}" if names[file.name] > 1 else file.name: file
        for number, file in enumerate(files, 1)
    }
    listed = {name: [str(file), file_digest(file)] for name, file in copies.items()}
    stage.write("originals", pretty_json(listed))


def read_originals(path: Path) -> dict[str, Path]:
    """By the name of the copy."""
    return {name: Path(file) for name, (file, _) in read_json(path).items()}
