"""How often the 95% intervals cover the truth, over 1,000 simulated studies each.

python benchmarks/coverage.py
"""

import numpy as np

from intercoder.stats import proportions
from intercoder.stats.agreement import Agreement
from intercoder.stats.majority import pair_with_each
from intercoder.stats.resampling import Resamples, mean_of
from intercoder.stats.scales import Scale

DRAWS = 1000
random = np.random.default_rng(2026)


def shares(truth: float, stratified: bool) -> None:
    """5,000 texts, 200 of them human-coded. The model finds 95% and adds 12% of the rest."""
    found = {"model": [], "humans": [], "corrected": []}
    for _ in range(DRAWS):
        real = (random.random(5000) < truth).astype(float)
        model = (random.random(5000) < np.where(real, 0.95, 0.12)).astype(float)
        human = np.full(5000, np.nan)
        probability = np.empty(5000)
        strata = (
            [np.flatnonzero(model == 0), np.flatnonzero(model)] if stratified else [np.arange(5000)]
        )
        for texts in strata:
            drawn = random.choice(texts, 200 // len(strata), replace=False)
            human[drawn], probability[texts] = real[drawn], len(drawn) / len(texts)
        coded = ~np.isnan(human)
        found["model"].append(proportions.plain(model, share=True))
        found["humans"].append(
            proportions.plain(human[coded], share=True, weights=1 / probability[coded])
        )
        found["corrected"].append(
            proportions.design_based(human, model, probability, share=True)
            if stratified
            else proportions.prediction_powered(human, model, share=True)
        )
    for method, intervals in found.items():
        covered = np.mean([one.low <= truth <= one.high for one in intervals])
        width = np.mean([one.high - one.low for one in intervals])
        design = "stratified" if stratified else "random"
        print(f"share {truth}, {design} sample, {method}: covers {covered:.1%}, width {width:.3f}")


def alpha(name: str, prevalence: list[float], options: int = 1, with_model: bool = False) -> None:
    """100 texts, 3 coders. A coder sees the true category or draws one, so alpha is skill²."""
    skill, covered = 0.8, 0
    scale = Scale.categories(len(prevalence))
    for draw in range(DRAWS):
        resamples = Resamples(100, 1000, draw)
        estimates = []
        for _ in range(options):
            guesses = random.choice(len(prevalence), (100, 5), p=prevalence)
            codes = np.where(random.random((100, 4)) < skill, guesses[:, :1], guesses[:, 1:])
            table, texts = (
                pair_with_each(codes[:, :3], codes[:, 3]) if with_model else (codes[:, :3], None)
            )
            estimates.append(Agreement(table, scale, resamples, texts).alpha())
        low, high = mean_of(estimates).interval
        covered += low <= skill**2 <= high
    print(f"alpha, {name}: covers {covered / DRAWS:.1%}")


if __name__ == "__main__":
    for truth, stratified in ((0.3, False), (0.3, True), (0.05, False)):
        shares(truth, stratified)
    alpha("three categories", [0.5, 0.3, 0.2])
    alpha("three categories, model against humans", [0.5, 0.3, 0.2], with_model=True)
    alpha("a category of 10%", [0.9, 0.1])
    alpha("mean over ten options of 10%", [0.9, 0.1], options=10)
