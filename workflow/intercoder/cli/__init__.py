"""The `intercoder` command. Each subcommand has a module here."""

import gc
import sys

from intercoder import console
from intercoder.errors import UserError, describe
from intercoder.loading import without_garbage_collection
from intercoder.standby import standby_for


def main() -> None:
    arguments = sys.argv[1:]
    # First of all, so that Snakemake loads while this process does.
    standby = standby_for(arguments[1:]) if arguments[:1] == ["run"] else None
    try:
        with without_garbage_collection():
            from intercoder.cli.commands import app
            from intercoder.cli.run import repeat_list_flags

        app(args=repeat_list_flags(arguments), prog_name="intercoder", obj=standby)
    except (UserError, OSError) as error:
        console.complain(describe(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        # Spares the exit a walk through all that was loaded.
        gc.freeze()
