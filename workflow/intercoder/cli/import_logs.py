"""`intercoder import`."""

from pathlib import Path
from typing import Annotated

import typer

from intercoder import console
from intercoder.cli.config_file import DEFAULTS, load_config
from intercoder.errors import UserError, count_of

Logs = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[LOG]...", help="By default, every log in --experiment-dir."),
]
Experiment = Annotated[
    Path | None, typer.Option(help="Store the responses in this experiment's responses/.")
]
Cache = Annotated[
    Path | None, typer.Option(help="Store them here. By default, in this study's cache.")
]
Server = Annotated[
    str | None,
    typer.Option(help="The server that runs will name; else OPENAI_BASE_URL, or OpenAI."),
]


def import_logs(
    logs: Logs = None,
    experiment_dir: Experiment = None,
    cache_dir: Cache = None,
    base_url: Server = None,
) -> None:
    """Put the responses in Discourseer's conversation_log.json into the cache."""
    from intercoder.discourseer.import_log import read_exchanges
    from intercoder.models.cache import ResponseCache

    logs = logs or (sorted(experiment_dir.rglob("conversation_log.json")) if experiment_dir else [])
    if not logs:
        raise UserError("Name a conversation_log.json, or an --experiment-dir that holds one.")
    if not (cache_dir or experiment_dir or any(map(Path.exists, DEFAULTS))):
        raise UserError("There is no study here. Give --experiment-dir or --cache-dir.")
    folder = (
        cache_dir or (experiment_dir and experiment_dir / "responses") or load_config(None).cache
    )
    with ResponseCache(folder) as cache:
        for log in logs:
            exchanges, added = read_exchanges(log, base_url), 0
            for request, response in exchanges:
                if not cache.get(request.key):
                    cache.put(request, response)
                    added += 1
            console.say(
                f"{log}: stored {count_of(added, 'response')} of {request.model} at "
                f"{request.endpoint} in {folder}; {len(exchanges) - added:,} were there already."
            )
