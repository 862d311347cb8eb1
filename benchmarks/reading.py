"""Time and memory for reading a large corpus: python benchmarks/reading.py [TEXTS [FORM…]]"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import xlsxwriter

FORMS = ("folder", "csv", "jsonl", "xlsx")
CODEBOOK = "questions: [{id: tone, options: [bad, good]}]"


def rows(count):
    """Distinct texts of 5 KB."""
    dice = random.Random(1)
    words = "".join(dice.choices("abcdefghijklmnoprstuvyzž    ", k=200_000))
    for number in range(count):
        start = dice.randrange(190_000)
        yield f"t{number}", f"{number} {words[start : start + 4830]}", f"outlet {number % 7}"


def write_texts(path, count):
    header = ("id", "text", "outlet")
    if path.suffix == ".folder":
        path.mkdir()
        for name, text, _ in rows(count):
            (path / f"{name}.txt").write_text(text, "utf-8")
    elif path.suffix == ".xlsx":
        # With shared strings, as spreadsheet programs save it.
        with xlsxwriter.Workbook(path) as workbook:
            sheet = workbook.add_worksheet()
            for number, row in enumerate([header, *rows(count)]):
                sheet.write_row(number, 0, row)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            if path.suffix == ".csv":
                csv.writer(file).writerow(header)
                csv.writer(file).writerows(rows(count))
            else:
                records = (dict(zip(header, row, strict=True)) for row in rows(count))
                file.writelines(json.dumps(one, ensure_ascii=False) + "\n" for one in records)


def measure(folder, *arguments):
    start = time.monotonic()
    command = [sys.executable, "-m", "intercoder", *arguments]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"intercoder {arguments[0]} failed")
    wall, cpu = time.monotonic() - start, usage.ru_utime + usage.ru_stime
    return f"{wall:.0f} s ({cpu:.0f} s of CPU), {usage.ru_maxrss / 1000:.0f} MB"


def benchmark(form, count):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # In a process of its own, since a child's peak memory starts at its parent's.
        if (writer := os.fork()) == 0:
            write_texts(folder / f"texts.{form}", count)
            os._exit(0)
        os.waitpid(writer, 0)
        (folder / "codebook.yaml").write_text(CODEBOOK)
        for coder, texts, step in (("anna", 300, 2), ("ben", 300, 4), ("model", count, 2)):
            lines = (f"t{n},tone,{'bad' if n % step else 'good'}\n" for n in range(texts))
            (folder / f"{coder}.csv").write_text("".join(lines))
        (folder / "config.yaml").write_text(
            f"{{texts: texts.{form}, codebook: codebook.yaml, ratings: [anna.csv, ben.csv], "
            "runs: {model: {ratings: model.csv}}}"
        )
        for name, command in (("check", "check"), ("first run", "run"), ("rerun", "run")):
            print(f"{form}, {name}: {measure(folder, command)}", flush=True)


if __name__ == "__main__":
    for one in sys.argv[2:] or FORMS:
        benchmark(one, int(sys.argv[1]) if sys.argv[1:] else 100_000)
