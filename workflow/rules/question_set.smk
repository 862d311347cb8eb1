# In: texts or an existing question set. Out: question_set/, with the audit, the refined set
# and the leaderboard. Also the audit of an ordinary codebook.
#
# A job that asks models writes a receipt, which staging removes if the job must run again.

from intercoder.steps.places import Jobs, Places

places = Places(layout)
asking = Jobs(plan.parts)

QUESTION_INPUTS = [places.work("spec"), places.work("passages")]
GIVEN_QUESTIONS = [] if "generation" in plan.parts else [places.work("given")]
GIVEN_TEMPLATES = [] if "templates" in plan.parts else [places.work("given_templates")]
QUESTIONS = GIVEN_QUESTIONS or [places.work("generated")]


rule question_templates:
    input:
        staged=[*QUESTION_INPUTS, places.work("examples")],
    output:
        templates=places.work("made_templates"),
        tables=[places.result("templates.yaml"), places.result("clusters.csv")],
        requests=places.requests("templates"),
        receipt=places.receipt("templates"),
    log:
        layout.log("question_set/templates"),
    localrule: "login_node" in plan.parts
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        hosted_jobs=1,
        mem_mb=16000,
        runtime=120,
    params:
        content=digest_of(*QUESTION_INPUTS, places.work("examples")),
    message:
        "Making templates from the example questions."
    script:
        "../scripts/question_templates.py"


rule generate_questions:
    input:
        staged=QUESTION_INPUTS,
        templates=GIVEN_TEMPLATES or places.work("made_templates"),
    output:
        questions=places.work("generated"),
        tables=places.tables("generation", "rejected"),
        requests=places.requests("generation"),
        receipt=places.receipt("generation"),
    log:
        layout.log("question_set/generation"),
    localrule: asking.on_login_node("generation")
    conda:
        ENVIRONMENT
    threads: asking.if_local("generation", 8, 1)
    resources:
        hosted_jobs=1,
        mem_mb=asking.if_local("generation", 16000, 4000),
        runtime=480,
    params:
        content=digest_of(*QUESTION_INPUTS, *GIVEN_TEMPLATES),
    message:
        "Writing questions."
    script:
        "../scripts/generate_questions.py"


rule audit_questions:
    input:
        staged=QUESTION_INPUTS,
        questions=QUESTIONS,
    output:
        audits=places.work("audits"),
        tables=places.tables("audit", "audit_summary"),
        requests=places.requests("audit"),
        receipt=places.receipt("audit"),
    log:
        layout.log("question_set/audit"),
    localrule: asking.on_login_node("audit")
    conda:
        ENVIRONMENT
    threads: asking.if_local("audit", 8, 1)
    resources:
        hosted_jobs=1,
        mem_mb=asking.if_local("audit", 16000, 4000),
        runtime=480,
    params:
        content=digest_of(*QUESTION_INPUTS, *GIVEN_QUESTIONS),
    message:
        "Auditing the questions."
    script:
        "../scripts/audit_questions.py"


rule refine_questions:
    input:
        staged=[*QUESTION_INPUTS, places.work("edits")],
        questions=QUESTIONS,
        audits=rules.audit_questions.output.audits,
    output:
        entries=places.work("entries"),
        tables=places.tables("questions", "versions"),
        refinement=places.tables("refinement") if "refinement" in plan.parts else [],
        sheet=places.result("review.xlsx"),
        dataset=directory(places.result("dataset")),
        requests=places.requests("refinement"),
        receipt=places.receipt("refinement"),
    log:
        layout.log("question_set/refinement"),
    localrule: asking.on_login_node("refinement")
    conda:
        ENVIRONMENT
    threads: asking.if_local("refinement", 8, 1)
    resources:
        hosted_jobs=1,
        mem_mb=asking.if_local("refinement", 16000, 4000),
        runtime=480,
    params:
        content=digest_of(*QUESTION_INPUTS, places.work("edits")),
    message:
        f"{'Refining' if 'refinement' in plan.parts else 'Assembling'} the question set."
    script:
        "../scripts/refine_questions.py"


rule answer_questions:
    input:
        staged=QUESTION_INPUTS,
        entries=rules.refine_questions.output.entries,
    output:
        answers=places.work("answers/{entrant}"),
        requests=places.requests("leaderboard_{entrant}"),
        receipt=places.receipt("leaderboard_{entrant}"),
    log:
        layout.log("question_set/leaderboard_{entrant}"),
    localrule: asking.on_login_node("leaderboard_")
    conda:
        ENVIRONMENT
    threads: asking.if_local("leaderboard_{entrant}", 8, 1)
    resources:
        hosted_jobs=asking.if_local("leaderboard_{entrant}", 0, 1),
        mem_mb=asking.if_local("leaderboard_{entrant}", 16000, 4000),
        runtime=480,
    params:
        content=digest_of(*QUESTION_INPUTS),
    message:
        "Having {wildcards.entrant} answer the questions."
    script:
        "../scripts/answer_questions.py"


rule leaderboard:
    input:
        staged=[places.work("spec"), places.work("ratings")],
        entries=rules.refine_questions.output.entries,
        answers=[places.work(f"answers/{run}") for run in asking.named("leaderboard_")],
    output:
        tables=places.tables("leaderboard", "answers"),
    log:
        layout.log("question_set/leaderboard"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        content=digest_of(places.work("spec"), places.work("ratings")),
    message:
        "Ranking the runs."
    script:
        "../scripts/leaderboard.py"


rule ask_altered_codebook:
    input:
        codings=CODINGS,
        # The run comes first, so that the audit finds its responses in the cache.
        answers=layout.answers("{audited}"),
    output:
        conditions=places.work("conditions/{audited}"),
        requests=places.requests("codebook_audit_{audited}"),
        receipt=places.receipt("codebook_audit_{audited}"),
    log:
        layout.log("question_set/codebook_audit_{audited}"),
    localrule: asking.on_login_node("codebook_audit_")
    conda:
        ENVIRONMENT
    threads: asking.if_local("codebook_audit_{audited}", 8, 1)
    resources:
        hosted_jobs=asking.if_local("codebook_audit_{audited}", 0, 1),
        mem_mb=asking.if_local("codebook_audit_{audited}", 16000, 4000),
        runtime=480,
    params:
        content=digest_of(*CODINGS),
    message:
        "Asking {wildcards.audited} with less text, and with its options reordered."
    script:
        "../scripts/ask_altered_codebook.py"


rule codebook_audit:
    input:
        codings=CODINGS,
        conditions=[
            places.work(f"conditions/{run}") for run in asking.named("codebook_audit_")
        ],
    output:
        table=places.result("codebook_audit.csv"),
    log:
        layout.log("question_set/codebook_audit"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1500, 30),
        runtime=120,
    params:
        content=digest_of(layout.study),
    message:
        "Auditing the codebook."
    script:
        "../scripts/codebook_audit.py"


rule question_plots:
    input:
        table=lambda wildcards: places.tables(
            "audit_summary" if wildcards.subject == "audit" else wildcards.subject
        ),
    output:
        folder=directory(places.plots("{subject}")),
    log:
        layout.log("question_set/plots_{subject}"),
    wildcard_constraints:
        subject="audit|leaderboard|codebook_audit",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=60,
    message:
        "Drawing plots."
    script:
        "../scripts/question_plots.py"


# All that these rules make for this study.
QUESTION_RESULTS = [places.receipt(job) for job in asking.named("")]
QUESTION_RESULTS += [places.requests(job) for job in asking.named("")]
if "templates" in plan.parts:
    QUESTION_RESULTS += rules.question_templates.output
if "generation" in plan.parts:
    QUESTION_RESULTS += rules.generate_questions.output
if "question_set" in plan.parts:
    QUESTION_RESULTS += [*rules.audit_questions.output, places.plots("audit")]
if "final_set" in plan.parts:
    QUESTION_RESULTS += rules.refine_questions.output
if "leaderboard" in plan.parts:
    QUESTION_RESULTS += [*rules.leaderboard.output, places.plots("leaderboard")]
if "codebook_audit" in plan.parts:
    QUESTION_RESULTS += [*rules.codebook_audit.output, places.plots("codebook_audit")]
TARGETS += QUESTION_RESULTS
