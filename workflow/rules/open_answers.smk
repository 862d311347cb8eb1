# In: every run's answers and the human ratings. Out: the scores of open answers, as a table of
# the pairs on each text, and as the matrices from which reliability takes its distances.

OPEN_SCORER = layout.work / "open_scorer.json"


rule score_open_answers:
    input:
        codings=CODINGS,
        answers=ANSWERS,
        scorer=OPEN_SCORER,
    output:
        table=layout.results / "open_answers.csv",
        matrices=directory(layout.work / "open_scores"),
    log:
        layout.log("score_open_answers"),
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=memory(4000, 20),
        runtime=240,
    params:
        content=digest_of(*CODINGS, OPEN_SCORER),
    message:
        "Scoring open answers."
    script:
        "../scripts/score_open_answers.py"


OPEN_SCORES = (
    list(rules.score_open_answers.output) if "open_answers" in plan.parts else []
)
TARGETS += OPEN_SCORES
