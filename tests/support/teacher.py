"""Made-up texts whose words decide their codes, and a teacher that reads them."""

import random
import re

from support.server import last_message

WORDS = {
    "eco": ["prices", "wages", "banks", "exports"],
    "hea": ["nurses", "clinics", "vaccines", "wards"],
    "oth": ["football", "concerts", "weather", "museums"],
}
QUESTIONS = [
    {"id": "topic", "options": list(WORDS)},
    {"id": "trend", "options": ["up", "down"], "ask_if": {"question": "topic", "answer": ["eco"]}},
    {"id": "voices", "type": "multiple", "options": ["mayor", "resident"]},
    {"id": "people", "type": "number"},
]


def made_text(number):
    """Every tenth has only a word of its own for its topic, which nothing can be learnt from."""
    draw = random.Random(number)
    words = draw.sample(WORDS[draw.choice(list(WORDS))], 2) if number % 10 else []
    words += [draw.choice(["rose", "fell"]), *draw.sample(["mayor", "resident", "today"], 2)]
    return f"Item {number}: {' '.join(words)}."


def truth(text):
    number = int(re.search(r"Item (\d+)", text)[1])
    named = (topic for topic, words in WORDS.items() if any(one in text for one in words))
    topic = next(named, random.Random(f"topic {number}").choice(list(WORDS)))
    voices = [one for one in ("mayor", "resident") if one in text]
    trend = {"trend": "up" if "rose" in text else "down"} if topic == "eco" else {}
    return {"topic": topic, **trend, "voices": voices, "people": len(voices)}


def teach(request):
    codes = truth(re.search(r"Item \d+:[^.]*", last_message(request))[0])
    asked = request["response_format"]["json_schema"]["schema"]["properties"]
    return {question: codes[question] for question in asked}
