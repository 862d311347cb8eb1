"""Our own scripts run in workers; whatever a user adds to the workflow runs as Snakemake has it."""

import os
import socket
import subprocess
import sys
import tempfile

import pandas as pd
import pytest

from intercoder import handover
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


def test_a_temporary_folder_too_deep_for_a_socket_does_no_harm(tmp_path, server):
    (deep := tmp_path / ("scratch" * 20)).mkdir()
    Study.small(tmp_path, server.url, 2)
    ended = subprocess.run(
        [sys.executable, "-m", "snakemake", "-s", SNAKEFILE, "-c2", "results/m/answers.csv"],
        cwd=tmp_path,
        env=environment(TMPDIR=str(deep)),
        capture_output=True,
        check=False,
    )
    assert (ended.returncode, server.take_count()) == (0, 4), ended.stderr
    assert not list(deep.glob("intercoder-*"))


def test_a_job_whose_worker_dies_says_so(tmp_path, monkeypatch):
    (script := tmp_path / "step.py").write_text(f"\n{STEP}")
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv(handover.FOLDER, folder)
        with socket.create_server(handover.address(), family=socket.AF_UNIX) as workers:
            job = subprocess.Popen(
                [sys.executable, "-I", "-S", handover.__file__, script],
                env=os.environ | {"OMP_NUM_THREADS": "1"},
                stderr=subprocess.PIPE,
                text=True,
            )
            workers.settimeout(60)
            with workers.accept()[0] as worker:
                # Leaves most of the order unread, which resets the connection.
                worker.recv(handover.MODULE_BYTES)
                worker.recv(1)
    assert job.communicate()[1].startswith("Intercoder: A step was killed")
    assert job.returncode == 1


def test_a_setting_among_the_flags_has_snakemake_check_the_study_itself(tmp_path, server):
    """Its process has then postponed the libraries that read a Parquet file."""
    study = Study.small(tmp_path, server.url, 2)
    pd.DataFrame({"id": ["a", "b"], "text": ["One.", "Two."]}).to_parquet(tmp_path / "t.parquet")
    study.code("--config", "texts=t.parquet")
    assert {row["text_id"] for row in study.rows("m/answers.csv", status="ok")} == {"a", "b"}
