"""Simulated studies with a known truth, in the designs that real ones have.

Each gives the arguments of the public functions. The tests and benchmarks/designs.py share them.
"""

import numpy as np
import pandas as pd
from scipy import special

OUTLETS = np.array(["Courier", "Herald", "Post", "Star"])
YES_NO = np.array(["no", "yes"])


def ratings(question="q", **answers):
    """Each coder has an answer for every text, or None."""
    frames = [
        pd.DataFrame({"text_id": np.arange(len(own)), "coder": coder, "option_id": own})
        for coder, own in answers.items()
    ]
    return pd.concat(frames, ignore_index=True).dropna().assign(question_id=question)


def corpus(size, **columns):
    return pd.DataFrame({"text_id": np.arange(size), **columns})


def only(coded, answers):
    return np.where(coded, np.asarray(answers, dtype=object), None)


def drawn(random, size, coded):
    return random.permutation(size) < coded


def stratified(random, strata, each):
    """Who is coded, and their probabilities."""
    coded = np.zeros(len(strata), dtype=bool)
    for stratum in np.unique(strata):
        coded[random.choice(np.flatnonzero(strata == stratum), each, replace=False)] = True
    return coded, np.where(coded, each / np.bincount(strata)[strata], np.nan)


def seeing(random, truth, skill, shares):
    """Sees the truth with this chance, or else guesses. Alpha is the product of two skills."""
    guesses = random.choice(len(shares), len(truth), p=shares)
    return np.where(random.random(len(truth)) < skill, truth, guesses)


def flipped(random, truth, misses, adds):
    return np.where(truth, random.random(len(truth)) >= misses, random.random(len(truth)) < adds)


def yes_no(values):
    return YES_NO[np.asarray(values, dtype=int)]


def equal_strata(random, each=40):
    """The model is poor on the largest outlet, and the sample has as many from each."""
    outlet, shares = np.repeat(range(4), [1400, 200, 200, 200]), [0.5, 0.3, 0.2]
    truth = random.choice(3, len(outlet), p=shares)
    coded, probability = stratified(random, outlet, each)
    coders = {name: only(coded, seeing(random, truth, 0.95, shares)) for name in "abc"}
    model = seeing(random, truth, np.where(outlet == 0, 0.5, 0.98), shares)
    given = {"texts": corpus(len(outlet), p=probability), "probability": "p", "models": "m"}
    return ratings(**coders, m=model), given, 0.95 * (0.7 * 0.5 + 0.3 * 0.98)


def by_answer(random, each=60):
    """As many texts with the model's yes as with its no. The model finds 44%."""
    truth = random.random(2000) < 0.15
    model = flipped(random, truth, 0.56, 0.02)
    coded, probability = stratified(random, model.astype(int), each)
    given = {"texts": corpus(2000, p=probability), "probability": "p", "models": "m"}
    return ratings(a=only(coded, yes_no(truth)), m=yes_no(model)), given, 0.44


FILTERED = {
    "questions": [
        {"id": "relevant", "options": ["no", "yes"]},
        {"id": "tone", "options": ["negative", "neutral", "positive"]}
        | {"ask_if": {"question": "relevant", "answer": "yes"}},
        {"id": "quotes", "type": "number", "ask_if": {"question": "relevant", "answer": "yes"}},
    ]
}


def filtered(random, coded=300, size=2000):
    """Among relevant texts the Herald is 15 points more negative, but it has far fewer of them."""
    is_herald = np.arange(size) % 2 == 1
    relevant = random.random(size) < np.where(is_herald, 0.25, 0.7)
    negative = random.random(size) < np.where(is_herald, 0.65, 0.5)
    tone = np.where(negative, 0, random.integers(1, 3, size))
    quotes = random.poisson(2, size)
    passes, sample = flipped(random, relevant, 0.15, 0.1), drawn(random, size, coded)
    tones = np.array(FILTERED["questions"][1]["options"])
    seen = tones[seeing(random, tone, 0.75, [0.2, 0.6, 0.2])]
    counted = quotes + (random.random(size) < 0.3)
    frames = [
        ratings("relevant", a=only(sample, yes_no(relevant)), m=yes_no(passes)),
        ratings("tone", a=only(sample & relevant, tones[tone]), m=only(passes, seen)),
        ratings("quotes", a=only(sample & relevant, quotes), m=only(passes, counted)),
    ]
    texts = corpus(size, outlet=OUTLETS[is_herald.astype(int)])
    return pd.concat(frames), {"codebook": FILTERED, "texts": texts, "models": "m"}


def without_differences(random, coded=200, questions=5, options=5, size=2000):
    """Outlets and months that differ in nothing."""
    sample, shares, frames = drawn(random, size, coded), np.arange(options, 0, -1.0), []
    shares /= shares.sum()
    for question in range(questions):
        truth = random.choice(options, size, p=shares)
        model = seeing(random, truth, 0.75, shares)
        frames.append(ratings(f"q{question}", a=only(sample, truth), m=model))
    months = [f"2024-{month:02}" for month in random.integers(1, 13, size)]
    texts = corpus(size, outlet=OUTLETS[random.integers(4, size=size)], month=months)
    return pd.concat(frames), {"texts": texts, "models": "m"}


def chosen_by(random, how, coded=150, size=2000):
    """People code texts that they chose in this way. The true share is 0.2."""
    outlet, document = random.integers(4, size=size), np.arange(size) // 5
    chance = {"outlet": np.where(outlet == 0, 0.35, 0.15), "first": np.linspace(0.05, 0.35, size)}
    truth = random.random(size) < chance.get(how, 0.2)
    if how == "documents":
        truth = np.where(random.random(size) < 0.7, truth[document * 5], truth)
    model = flipped(random, truth, 0.15, 0.1)
    keys = {
        "flagged": lambda: random.random(size) / np.where(model, 20, 1),
        "leaning": lambda: random.random(size) / np.where(model, 3, 1),
        "outlet": lambda: random.random(size) / np.where(outlet == 0, 4, 1),
        "first": lambda: np.arange(size),
        "shuffled": lambda: np.arange(size),
        "random": lambda: random.random(size),
        "documents": lambda: random.random(size // 5)[document],
    }[how]()
    sample = np.argsort(np.argsort(keys, kind="stable")) < coded
    given = {"texts": corpus(size, outlet=OUTLETS[outlet]), "models": "m", "by": "outlet"}
    if how == "documents":
        given |= {"texts": given["texts"].assign(article=document), "document": "article"}
    return ratings(a=only(sample, yes_no(truth)), m=yes_no(model)), given


def added_later(random, coded=150):
    """The sample was drawn from the first 1,400 of 2,000 texts, and the later ones differ."""
    truth = random.random(2000) < np.where(np.arange(2000) < 1400, 0.2, 0.45)
    sample = np.r_[drawn(random, 1400, coded), np.zeros(600, dtype=bool)]
    texts = corpus(2000, p=np.where(sample, coded / 1400, np.nan))
    model = yes_no(flipped(random, truth, 0.15, 0.1))
    given = {"texts": texts, "probability": "p", "models": "m"}
    return ratings(a=only(sample, yes_no(truth)), m=model), given


def with_copies(random, coded=300, originals=1100):
    """A few tweets are retweeted often. The two parties do not differ."""
    times = np.ones(originals, dtype=int)
    times[:25] += random.geometric(1 / 12, 25)
    of = random.permutation(np.repeat(np.arange(originals), times))
    truth = random.random(originals) < 0.3
    model, party = flipped(random, truth, 0.15, 0.1), random.random(originals) < 0.5
    words = [f"{'RT @someone: ' * (at % 2)}Tweet {one}" for at, one in enumerate(of)]
    texts = corpus(len(of), text=words, party=np.where(party, "left", "right")[of])
    sample = drawn(random, len(of), coded)
    answers = ratings(a=only(sample, yes_no(truth[of])), m=yes_no(model[of]))
    return answers, {"texts": texts, "models": "m"}


def nested(random, authors, coded=300, size=2000):
    """Authors differ, but not by their trait. The true share is a half."""
    author = random.integers(authors, size=size)
    truth = random.random(size) < special.expit(random.normal(0, 1, authors))[author]
    texts = corpus(size, author=[f"w{one}" for one in author], trait=yes_no(author % 2))
    model, sample = flipped(random, truth, 0.1, 0.1), drawn(random, size, coded)
    return ratings(a=only(sample, yes_no(truth)), m=yes_no(model)), {"texts": texts, "models": "m"}


def coders(random, units, alpha, shares, names="ab", **models):
    """`models` gives each model's skill."""
    truth = random.choice(len(shares), units, p=shares)
    skills = dict.fromkeys(names, alpha**0.5) | models
    return ratings(**{name: seeing(random, truth, one, shares) for name, one in skills.items()})


def overlooking(random, units=100):
    """A good model that never gives the last option, which 8% of the texts have."""
    shares = [0.4, 0.3, 0.22, 0.08]
    truth = random.choice(4, units, p=shares)
    answers = {name: seeing(random, truth, 0.95, shares) for name in "abc"}
    return ratings(**answers, m=np.where(truth == 3, 0, truth))


def sample_of(random, coded, shares, skill=0.8, size=2000):
    truth = random.choice(len(shares), size, p=shares)
    model, sample = seeing(random, truth, skill, shares[::-1]), drawn(random, size, coded)
    texts = corpus(size, outlet=OUTLETS[random.integers(2, size=size)])
    return ratings(a=only(sample, truth), m=model), {"texts": texts, "models": "m"}
