"""Hands the pilot out again, for a further round of training."""

from intercoder.errors import UserError
from intercoder.humans.draw import lottery
from intercoder.humans.sample import Sample, Sheet


def with_next_round(sample: Sample, returned: int) -> Sample:
    """Each coder gets the pilot texts that they had, in a new order.

    `returned` is the last round from which any rating has come back.
    """
    pilot = sample.part("pilot")
    if not pilot:
        raise UserError("--recode: the sample has no pilot. Add one with --size and --pilot.")
    last = max(sheet.round for sheet in sample.sheets.values())
    if returned < last:
        raise UserError(
            f"--recode: no rating of round {last} has come back yet. For blank sheets with today's "
            "wording, delete them and run `intercoder sample` without flags."
        )
    number, sheets = returned + 1, dict(sample.sheets)
    order = lottery(sample.seed, f"round {number}")
    for coder in sample.coders:
        if own := [text for text in sample.texts if text.id in pilot and coder in text.coders]:
            # The units of one document stay together, in their order.
            own.sort(key=lambda text: order(text.drawn_as))
            sheets[f"{coder}.pilot{number}.xlsx"] = Sheet(
                coder=coder, texts=[text.id for text in own], round=number
            )
    return sample.model_copy(update={"sheets": sheets})
