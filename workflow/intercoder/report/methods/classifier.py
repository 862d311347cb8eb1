"""What the methods section and the checklist say of a classifier and its teacher."""

from intercoder.coding.classifier.subset import FOLDS
from intercoder.models import revisions
from intercoder.report.methods.record import StudyRecord
from intercoder.report.methods.words import Words, listed
from intercoder.study.probabilities import CLASSIFIER
from intercoder.study.study import Run


def describe(record: StudyRecord, name: str) -> Words:
    run, noun = record.study.runs[name], record.noun
    assert run.teacher
    teacher, by_document = run.settings.teacher, " by document" * bool(record.corpus.documents)
    among = "" if run.teacher.is_partial else " from those that it had answered"
    yield (
        f"The run {name} was a classifier that learnt from the answers of {teacher} on "
        f"{record.count(run.training_size)}, drawn at random{by_document}{among}. "
    )
    if record.rated.units or record.rated.decided or record.draw:
        alike = "document or wording" if by_document else "wording"
        yield f"None of these was coded by people, or shared its {alike} with a {noun} that was. "
    if len(run.codebook.questions) < len(record.study.questions):
        yield f"It answered only {listed(one.name for one in run.codebook.questions)}. "
    yield (
        f"On {_features(record, run)}, we fitted {_models(run)} in scikit-learn, and chose the L2 "
        f"penalty by {FOLDS}-fold cross-validation. Each {noun} that it learnt from was coded by "
        f"the model that was fitted without its fold, and each other {noun} by a model fitted on "
        "all. "
    )
    if any(one.has_options for one in run.codebook.questions):
        yield (
            "Decision thresholds were set so that, in cross-validation, it chose each option about "
            f"as often as {teacher} did. "
        )
    if limit := run.settings.ask_teacher_below:
        counts = record.usage[name]["probabilities"]
        total = sum(counts.values())
        yield (
            f"Where its answer had a probability below {limit:g}, that of {teacher} was taken if "
            "there was one, also for questions that share a request or a filter with it. That "
            f"gave {total - counts.get(CLASSIFIER, 0):,} of the {total:,} answers to questions "
            "with options; the run's figures are those of both together. "
        )


def of_teacher(record: StudyRecord, name: str) -> Words:
    if record.study.runs[name].is_partial:
        students = [n for n, run in record.study.runs.items() if run.settings.teacher == name]
        yield (
            f"As the teacher of {listed(students)} it coded only part of the corpus, including all "
            f"{record.noun}s for the human coders, so the estimates do not use it. "
        )


def _models(run: Run) -> str:
    questions = run.codebook.questions
    kinds = {
        "a multinomial logistic regression per single-choice question": any(
            one.has_options and not one.kind.is_set for one in questions
        ),
        "a logistic regression per option where several can apply": any(
            one.kind.is_set for one in questions
        ),
        "a ridge regression per number": any(one.kind.is_number for one in questions),
    }
    return listed(kind for kind, is_used in kinds.items() if is_used)


def _features(record: StudyRecord, run: Run) -> str:
    if model := run.settings.embedding_model:
        folders = record.study.config.computed_in
        return f"sentence embeddings from {revisions.pinned(model, *folders)}"
    return "TF-IDF weights of words, word pairs and sequences of two to five characters"
