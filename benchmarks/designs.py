"""The designs that real studies have, through the public functions. coverage.py runs them.

Each cell is a share of simulated studies, with the least or the most that it may be.
"""

import sys
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np
from passages import alpha_of, coded_corpus

import intercoder

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support import designs

COVERS, REFUSED, FALSELY_REFUSED, FINDINGS, REACHED = 0.93, 0.9, 0.02, 0.07, 0.75
THREE = [0.5, 0.3, 0.2]


def row_of(table, **wanted):
    is_it = [table[column].to_numpy() == value for column, value in wanted.items()]
    (at,) = np.flatnonzero(np.all(is_it, axis=0))
    return table.iloc[at]


def covers(table, truth, **wanted):
    """None for a study that gives no figure."""
    row = row_of(table, **wanted)
    return None if np.isnan(row.ci_low) else row.ci_low <= truth <= row.ci_high


def alpha_covers(table, truth, comparison, **wanted):
    wanted = {"question_id": "q", "option_id": "", "metric": "krippendorff_alpha"} | wanted
    return covers(table, truth, comparison=comparison, **wanted)


def corrected(question="q", option="yes", group="", versus=""):
    where = {"question_id": question, "option_id": option, "group": group, "versus": versus}
    return where | {"method": "corrected"}


def equal_strata(random):
    ratings, given, truth = designs.equal_strata(random)
    table = intercoder.reliability(ratings, **given)
    (verdict,) = intercoder.alt_test(ratings, **given).verdict
    yield "the model's alpha covers", alpha_covers(table, truth, "model_vs_humans"), COVERS, 1
    yield "the coders' alpha covers", alpha_covers(table, 0.95**2, "humans"), COVERS, 1
    yield f'"yes" for a model at {truth:.2f}', verdict == "yes", 0, 1


def by_answer(random):
    ratings, given, recall = designs.by_answer(random)
    table = intercoder.reliability(ratings, **given)
    found = alpha_covers(table, recall, "model_vs_majority", option_id="yes", metric="recall")
    yield "recall covers", found, COVERS, 1


def filtered(random, coded):
    ratings, given = designs.filtered(random, coded)
    table = intercoder.estimates(ratings, by="outlet", **given)
    fit = intercoder.regress(ratings, formula="tone_negative ~ outlet", family="logistic", **given)
    share = (0.7 * 0.5 + 0.25 * 0.65) / 0.95
    gap = corrected("tone", "negative", "Courier", "Herald")
    odds = covers(fit, np.log(0.65 / 0.35), method="corrected", term="outlet[T.Herald]")
    yield "a share covers", covers(table, share, **corrected("tone", "negative")), COVERS, 1
    yield "a mean covers", covers(table, 2, **corrected("quotes", "")), COVERS, 1
    yield "a difference covers", covers(table, -0.15, **gap), COVERS, 1
    yield "a coefficient covers", odds, COVERS, 1


def without_differences(random, coded, by):
    ratings, given = designs.without_differences(random, coded)
    tables = intercoder.compare(ratings, by=by, **given)
    found = any(one.query("method == 'corrected'").clear.any() for one in tables.values())
    yield "a finding is announced", found, 0, FINDINGS
    if by == "month":
        wanted = {"question_id": "q0", "option_id": "3", "method": "corrected"}
        yield "a trend covers", covers(tables["trend_slopes"], 0, **wanted), COVERS, 1


def chosen_by(random, how):
    ratings, given = designs.chosen_by(random, how)
    is_refused = np.isnan(row_of(intercoder.estimates(ratings, **given), **corrected()).estimate)
    is_random = how in ("random", "documents", "shuffled")
    yield "refused", is_refused, *((0, FALSELY_REFUSED) if is_random else (REFUSED, 1))
    if strata := {"leaning": "m_q", "outlet": "outlet"}.get(how):
        table = intercoder.estimates(ratings, post_stratify=strata, **given)
        yield "post-stratified, it covers", covers(table, 0.2, **corrected()), COVERS, 1


def added_later(random):
    ratings, given = designs.added_later(random)
    row = row_of(intercoder.estimates(ratings, **given), **corrected())
    yield "refused", np.isnan(row.estimate), REFUSED, 1


def dependent(ratings, given, predictor, share=None):
    fit = intercoder.regress(ratings, formula=f"q_yes ~ {predictor}", **given)
    term = fit.term.iloc[-1]
    yield "a coefficient covers", covers(fit, 0, method="corrected", term=term), COVERS, 1
    wider = given | {"texts": given["texts"].assign(noise=np.sin(given["texts"].text_id))}
    fit = intercoder.regress(ratings, formula=f"q_yes ~ {predictor} + noise", **wider)
    yield "beside another, it covers", covers(fit, 0, method="corrected", term=term), COVERS, 1
    if share:
        table = intercoder.estimates(ratings, **given)
        yield "a share covers", covers(table, share, **corrected()), COVERS, 1


def copies(random, coded):
    yield from dependent(*designs.with_copies(random, coded), "party", 0.3)


def authors(random, count, coded):
    ratings, given = designs.nested(random, count, coded)
    yield from dependent(ratings, given, "trait")
    table = intercoder.estimates(ratings, cluster="author", **given)
    yield "a share by `cluster` covers", covers(table, 0.5, **corrected()), COVERS, 1


def small_check(random, units, alpha, shares):
    table = intercoder.reliability(designs.coders(random, units, alpha, shares))
    yield "alpha covers", alpha_covers(table, alpha, "humans"), COVERS, 1


def passages(_, texts, truth):
    """The public functions take no passages."""
    low, high = alpha_of(coded_corpus(texts), 1000).interval
    yield "unitizing alpha covers", low <= truth() <= high, COVERS, 1


def verdict(random, units, skill):
    ratings = designs.coders(random, units, 0.75, THREE, "abc", m=skill or 0.75**0.5)
    (found,) = intercoder.alt_test(ratings, models="m").verdict
    yield '"no"', found == "no", *((0.8, 1) if skill else (0, FINDINGS))


def overlooking(random):
    (found,) = intercoder.alt_test(designs.overlooking(random), models="m").verdict
    yield '"yes"', found == "yes", 0, FINDINGS


def options(random, coded):
    shares = [0.4, 0.3, 0.15, 0.1, 0.05]
    ratings, given = designs.sample_of(random, coded, shares)
    table = intercoder.estimates(ratings, by="outlet", **given)
    total = table.query("method == 'corrected' and group == ''").estimate.sum(min_count=1)
    yield "the shares add up", None if np.isnan(total) else abs(total - 1) < 1e-4, 1, 1
    for option in (0, 4):
        found = covers(table, shares[option], **corrected(option=str(option)))
        yield f"a share of {shares[option]} covers", found, COVERS, 1
    gap = covers(table, 0, **corrected("q", "0", "Courier", "Herald"))
    fit = intercoder.regress(ratings, formula="q_0 ~ outlet", family="logistic", **given)
    slope = covers(fit, 0, method="corrected", term="outlet[T.Herald]")
    yield "a difference covers", gap, COVERS, 1
    yield "its regression agrees", None if None in (gap, slope) else gap == slope, 1, 1


def best_of(random, runs):
    skills = {f"m{number}": 0.63 / 0.9 for number in range(runs)}
    ratings = designs.coders(random, 100, 0.81, THREE, **skills)
    table = intercoder.reliability(ratings, models=list(skills), resamples=0)
    own = "question_id == '' and comparison == 'model_vs_humans' and metric.str.endswith('alpha')"
    best = table.run[table.query(own).value.idxmax()]
    table = intercoder.reliability(ratings, models=list(skills), chosen=best, resamples=400)
    yield "the winner's alpha covers", alpha_covers(table, 0.63, "chosen_vs_humans"), COVERS, 1


def plan(random, pilot, shares, skill):
    ratings, given = designs.sample_of(random, pilot, shares, skill, 4000)
    needs = intercoder.plan(ratings, half_width=0.04, **given).query("option_id == '1'")
    for need in needs.dropna(subset="texts").itertuples():
        ratings, given = designs.sample_of(random, int(need.texts), shares, skill, 4000)
        wanted = corrected(option="1") | {"method": "corrected" if need.run else "humans"}
        row = row_of(intercoder.estimates(ratings, **given), **wanted)
        reached = None if np.isnan(row.ci_low) else row.ci_high - row.ci_low <= 0.08
        yield (
            f"the width is reached {'with the model' if need.run else 'alone'}",
            reached,
            REACHED,
            1,
        )


def filtered_plan(random):
    ratings, given = designs.filtered(random, 100, 4000)
    need = row_of(intercoder.plan(ratings, half_width=0.06, **given), run="m", option_id="negative")
    if np.isnan(need.texts):
        return
    ratings, given = designs.filtered(random, int(need.texts), 4000)
    row = row_of(intercoder.estimates(ratings, **given), **corrected("tone", "negative"))
    yield (
        "the width is reached",
        None if np.isnan(row.ci_low) else row.ci_high - row.ci_low <= 0.12,
        REACHED,
        1,
    )


def studies_by_name():
    true_unitizing = cache(lambda: alpha_of(coded_corpus(50_000)).value)
    yield "weights: as many from each outlet", equal_strata
    yield "weights: drawn by the model's answer", by_answer
    for coded in (100, 300):
        yield f"filter: {coded} coded", partial(filtered, coded=coded)
    for coded, by in ((100, "outlet"), (400, "outlet"), (200, "month")):
        yield f"null: {coded} coded, by {by}", partial(without_differences, coded=coded, by=by)
    for how in ("random", "documents", "shuffled", "flagged", "leaning", "outlet", "first"):
        yield f"sample: {how}", partial(chosen_by, how=how)
    yield "sample: texts added later", added_later
    for coded in (300, 2000):
        yield f"copies: up to {coded} coded", partial(copies, coded=coded)
    for count, coded in ((12, 300), (12, 2000), (40, 300), (200, 300)):
        yield (
            f"clusters: {count} authors, {coded} coded",
            partial(authors, count=count, coded=coded),
        )
    for units, alpha, shares in (
        *((50, alpha, [0.5, 0.5]) for alpha in (0.95, 0.9, 0.8, 0.6)),
        *((30, 0.8, THREE), (50, 0.95, THREE), (50, 0.8, [0.9, 0.1]), (200, 0.8, THREE)),
    ):
        study = partial(small_check, units=units, alpha=alpha, shares=shares)
        yield f"agreement: two coders, {units} texts, {alpha} on {shares}", study
    for texts in (15, 30, 100):
        yield (
            f"agreement: passages in {texts} texts",
            partial(passages, texts=texts, truth=true_unitizing),
        )
    for units, skill in ((30, None), (100, None), (50, 0.5)):
        model = "a poor model" if skill else "as good as the coders"
        yield f"verdict: {model}, {units} texts", partial(verdict, units=units, skill=skill)
    yield "verdict: an option of 8% is never used", overlooking
    for coded in (40, 150):
        yield f"options: {coded} coded", partial(options, coded=coded)
    yield "choice: the best of 6 equal runs", partial(best_of, runs=6)
    for pilot, shares, skill in ((30, [0.7, 0.3], 0.8), (50, [0.9, 0.1], 0.95), (100, THREE, 0.8)):
        study = partial(plan, pilot=pilot, shares=shares, skill=skill)
        yield f"plan: a pilot of {pilot}, {shares}, skill {skill}", study
    yield "plan: behind a filter", filtered_plan


def cells(parts, studies):
    """`parts` holds "designs" for all, or the start of some studies' names."""
    for name, study in studies_by_name():
        if "designs" not in parts and not name.startswith(tuple(parts)):
            continue
        found, random = defaultdict(list), np.random.default_rng(list(name.encode()))
        for _ in range(studies):
            for what, happened, least, most in study(random):
                found[what, least, most] += [] if happened is None else [happened]
        for (what, least, most), events in found.items():
            lacking = f" ({studies - len(events)} without a figure)" * (len(events) < studies)
            yield (
                f"{name}: {what} in {np.mean(events):.1%}{lacking}",
                least <= np.mean(events) <= most,
            )
