"""Our own scripts run in workers; whatever a user adds to the workflow runs as Snakemake has it."""

import subprocess
import sys

import pytest

from intercoder.shipped import SNAKEFILE
from support.study import CODEBOOK, Study, environment

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="no workers")]

TELLS = """import os, sys
with open(snakemake.output[0], "w") as file:
    print("intercoder.workers" in sys.modules, os.environ["OMP_NUM_THREADS"], file=file)
"""
STEP = "from intercoder.steps.job import Job\n"
RULES = f"""
include: "{SNAKEFILE}"
rule step:
    output: "step.txt"
    script: "step.py"
rule threaded_step:
    output: "threaded_step.txt"
    threads: 2
    script: "step.py"
rule failing_step:
    output: "failing_step.txt"
    script: "failing.py"
rule own_script:
    output: "own_script.txt"
    script: "own.py"
rule own_shell:
    output: "own_shell.txt"
    shell: "{sys.executable} -c 'print(6)' > {{output}}; echo 7 >> {{output}}"
rule failing_pipe:
    output: "failing_pipe.txt"
    shell: "false | cat > {{output}}"
"""
EXPECTED = {
    "step.txt": "True 1\n",
    "threaded_step.txt": "False 2\n",
    "own_script.txt": "False 1\n",
    "own_shell.txt": "6\n7\n",
}


def test_a_workflow_that_includes_ours_runs_each_job_where_it_belongs(tmp_path):
    study = Study(tmp_path).configure(codebook="codebook.yaml", ratings="r.csv")
    study.write("codebook.yaml", CODEBOOK)
    study.write("r.csv", "text_id,coder,question_id,option_id\nt,a,tone,neg\nt,b,tone,pos\n")
    study.write("Snakefile", RULES)
    study.write("own.py", TELLS)
    study.write("step.py", TELLS + STEP)
    study.write("failing.py", f"{TELLS}{STEP}raise ValueError('the cause')\n")

    targets = [*EXPECTED, "failing_step.txt", "failing_pipe.txt"]
    ended = subprocess.run(
        [sys.executable, "-m", "snakemake", *targets, "--cores", "2", "--keep-going"],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
        check=False,
    )
    assert {path.name: path.read_text() for path in tmp_path.glob("*.txt")} == EXPECTED, ended
    assert ended.returncode
    assert "ValueError: the cause" in ended.stderr
