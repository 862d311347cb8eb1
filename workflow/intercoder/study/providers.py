"""What each provider can do. `models` holds the code that talks to them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Abilities:
    # The class in `models` that sends its requests, and its default prompt.
    sender: str
    template: str
    # It runs the model in this process: free, with no address, and the same answer every time.
    is_embedded: bool = False
    # It gives the likelihood of each possible answer to one question, instead of writing one.
    scores: bool = False
    # It takes no instructions, but scores whether a statement about each option is true of a text.
    judges_statements: bool = False
    # It follows a JSON schema, and so can answer several questions at once and give evidence.
    schemas: bool = False
    # It may be asked for the probabilities of the words that it writes.
    logprobs: bool = False
    batches: bool = False
    images: bool = False
    # It takes no prompt, but learns the answers of another run.
    learns: bool = False


PROVIDERS = {
    "openai": Abilities(
        "hosted.HostedProvider", "hosted.j2", schemas=True, logprobs=True, batches=True, images=True
    ),
    "local": Abilities("local.LocalProvider", "local.j2", is_embedded=True, scores=True),
    "entailment": Abilities(
        "local.EntailmentProvider",
        "entailment.j2",
        is_embedded=True,
        scores=True,
        judges_statements=True,
    ),
    "classifier": Abilities("", "", is_embedded=True, learns=True),
}
