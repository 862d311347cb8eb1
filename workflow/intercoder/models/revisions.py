"""Which revision of a Hugging Face model a name stands for.

A publisher can change a model and keep its name. So a folder of stored outputs records the commit
that first answered to a name, and that commit is loaded from then on.
"""

import re
from contextlib import suppress
from pathlib import Path

from intercoder.errors import UserError
from intercoder.files import digest, write_json

_FOLDER = "revisions/v1"
_COMMIT = "[0-9a-f]{40}"


def split(model: str) -> tuple[str, str | None]:
    """`name@revision` pins a revision. A folder's name may hold anything."""
    name, _, revision = model.partition("@")
    return (name, revision) if revision and not Path(model).is_dir() else (model, None)


def recorded(model: str, *folders: Path) -> str | None:
    """The commit that the model's stored outputs come from, if it is known."""
    name, revision = split(model)
    if revision and re.fullmatch(_COMMIT, revision):
        return revision
    stems = (
        path.stem for one in folders for path in (one / _FOLDER).glob(f"{_stem(model)}-*.json")
    )
    commits = sorted({found[1] for stem in stems if (found := re.search(f"-({_COMMIT})", stem))})
    if len(commits) > 1:
        choices = " or ".join(f"{name}@{commit}" for commit in commits)
        raise UserError(
            f'{folders[0]} holds outputs of {len(commits)} revisions of "{model}", as happens when '
            f"two caches are merged. Name the one to use: {choices}"
        )
    return next(iter(commits), None)


def pinned(model: str, *folders: Path) -> str:
    """`name@commit` where the commit is known."""
    commit = recorded(model, *folders)
    return f"{split(model)[0]}@{commit}" if commit else model


def settle(model: str, *folders: Path) -> str:
    """What to load: a folder, or `name@commit`. A new commit is recorded in the first folder."""
    if Path(model).is_dir():
        return model
    if not (commit := recorded(model, *folders)):
        commit = _look_up(model)
        if folders:
            _record(model, commit, folders[0])
    return f"{split(model)[0]}@{commit}"


def copy(model: str, target: Path, *folders: Path) -> None:
    if commit := recorded(model, *folders):
        _record(model, commit, target)


def _look_up(model: str) -> str:
    from huggingface_hub import errors, resolve_revision

    name, revision = split(model)
    # This machine's copy goes first: outputs that were stored without a revision came from it.
    for is_local in (True, False):
        with suppress(OSError, ValueError, errors.RevisionResolutionError):
            return resolve_revision(name, revision=revision, local_files_only=is_local).resolved
    raise UserError(
        f'The model "{model}" cannot be loaded: it is no folder, and cannot be fetched from '
        "huggingface.co. Check the name and the network."
    )


def _record(model: str, commit: str, folder: Path) -> None:
    """Named by both, so that copying one cache onto another hides neither."""
    path = folder / _FOLDER / f"{_stem(model)}-{commit}.json"
    write_json(path, {"model": model, "revision": commit})


def _stem(model: str) -> str:
    return digest(model)[:16]
