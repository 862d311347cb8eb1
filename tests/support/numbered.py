"""Studies whose texts are numbered, so that a test can say by arithmetic who answers what."""

import re

from support.server import last_message
from support.study import Study

IF_YES = {"question": "p", "answer": "y"}


def choice(name, options="yn", **keys):
    return {"id": name, "options": list(options), **keys}


def by_number(answer):
    """A server's script. `answer` gets a question's id and a text's number."""

    def script(request):
        number = int(re.search(r"number (\d+)", last_message(request))[1])
        asked = request["response_format"]["json_schema"]["schema"]["properties"]
        return {question: answer(question, number) for question in asked}

    return script


def numbered_study(folder, server, texts, questions, empty_from=None, **settings):
    study = Study.small(folder, server.url, texts=0, codebook={"questions": questions})
    rows = (f"t{n:03},{f'number {n}' * (n < (empty_from or texts))},x\n" for n in range(texts))
    study.write("texts.csv", "id,text,outlet\n" + "".join(rows))
    return study.configure(texts="texts.csv", resamples=50, **settings)


def rate(study, answers, coders="ABC", key="ratings"):
    """`answers` holds (number, question, answer), which every coder gives."""
    rows = (f"t{n:03},{coder},{q},{answer}\n" for n, q, answer in answers for coder in coders)
    study.write(f"{key}.csv", "text_id,coder,question_id,option_id\n" + "".join(rows))
    return study.configure(**{key: f"{key}.csv"})
