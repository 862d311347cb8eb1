"""Runs one study locally and on SLURM, in the folder of check_slurm.sh's cluster."""

import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.server import ChatServer
from support.study import ROOT, Study

KEY = "secret-for-slurm"
scratch = Path(sys.argv[1])


def example(name, url, **settings):
    study = Study(scratch / name)
    for part in ("texts", "ratings"):
        shutil.copytree(ROOT / "resources" / part, study.folder / part)
    study.write("codebook.yaml", (ROOT / "resources/codebook.yaml").read_bytes())
    runs = {"m": {"model": "m", "base_url": f"{url}?key={KEY}", "concurrency": 3}}
    return study.configure(
        texts="texts", ratings="ratings", codebook="codebook.yaml", runs=runs, shards=2, **settings
    )


def tables(study):
    results = study.folder / "results"
    files = [*results.glob("*.csv"), *results.glob("m/*.csv"), results / "m/irr_results.json"]
    # requests.csv holds the time of each response.
    return {f.relative_to(results): f.read_bytes() for f in files if f.name != "requests.csv"}


def cluster_jobs():
    return (scratch / "jobs.txt").read_text().count("JobState=COMPLETED")


with ChatServer() as server:
    local, cluster = example("local", server.url), example("cluster", server.url)
    local.run()
    print(cluster.run("--profile", "slurm"))
    assert server.take_count() == 2 * 180
    assert server.most_in_flight <= 3
    assert all(KEY in path for path, _ in server.calls)
    assert tables(cluster) == tables(local)
    jobs = cluster_jobs()
    assert jobs >= 8
    assert not [
        f
        for f in cluster.folder.rglob("*")
        if f.is_file() and f.name != "config.yaml" and KEY.encode() in f.read_bytes()
    ]

    # A job on the cluster replaces a table that is not its own, and spares the user's files.
    results = cluster.folder / "results"
    (results / "estimates.csv").write_text("edited")
    (results / "plots/estimates/mine.txt").write_text("mine")
    print(cluster.run("--profile", "slurm"))
    assert (results / "estimates.edited.csv").read_text() == "edited"
    assert (results / "plots/estimates/mine.txt").read_text() == "mine"
    (results / "estimates.edited.csv").unlink()
    assert tables(cluster) == tables(local)
    assert "Nothing to be done" in cluster.run("--profile", "slurm")
    jobs = cluster_jobs()

    example("login", server.url, query_on_login_node=True).run(
        "--profile", "slurm", "--until", "query_model"
    )
    assert server.take_count() == 180
    assert cluster_jobs() == jobs, "no job goes to the cluster"
print(f"{len(tables(local))} tables from {jobs} SLURM jobs equal those of the local run.")
