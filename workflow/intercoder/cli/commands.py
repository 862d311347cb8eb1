"""The list of subcommands."""

import typer

from intercoder.cli import (
    adjudicate,
    archive,
    check,
    export,
    import_logs,
    improve,
    init,
    plan,
    reliability,
    run,
    sample,
    score,
    serve,
)

app = typer.Typer(
    help="Content analysis with language models, checked against human coders.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init.init)
app.command()(check.check)
app.command()(sample.sample)
app.command()(plan.plan)
app.command()(adjudicate.adjudicate)
app.command()(serve.serve)
app.command(context_settings=run.PASSES_FLAGS_ON)(run.run)
app.command()(reliability.reliability)
app.command()(improve.improve)
app.command()(archive.archive)
app.command()(export.export)
app.command("import")(import_logs.import_logs)
app.command()(score.score)
app.command()(score.fit_scorer)
