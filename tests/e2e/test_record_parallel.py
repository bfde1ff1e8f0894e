"""The ranks of one job form one run. MPICH is real, on loopback; other launchers are acted."""

import glob
import os
import re

import pytest
from hostile import check_calls
from support import MTGPROF, RUNTIME, build, mtgprof, rows, sh, value

MPIEXEC = "mpiexec -launcher fork -iface lo"
TWO_HOSTS = "-hosts localhost,127.0.0.1"  # each gets a proxy of its own
RANKS = "SELECT rank, calls FROM thread_flat JOIN processes USING (process_id)"
STEPS = f"{RANKS} WHERE function = 'step' ORDER BY 1"


def test_ranks_only_collect_and_one_names_the_merge():
    build("hostile/ranks.c", "-l:libmpich.so.12")
    result = sh(f"UCX_TLS=self,sm {MPIEXEC} {TWO_HOSTS} -n 3 {MTGPROF} record -- ./app")
    (command,) = re.findall(r"mtgprof (merge .*)", result.stderr)
    assert not os.path.exists("mtgprof.db")
    mtgprof(command)
    check_calls(result.stdout)
    assert rows(STEPS) == [(0, 1000), (1, 2000), (2, 3000)]
    assert value("SELECT count(*) FROM runs") == 1


@pytest.mark.parametrize(
    "launch",
    [
        f"{MTGPROF} record --dumps raw -- sh -c './app brief; true'",
        f"-genv MTGPROF_DIR raw -genv LD_PRELOAD {RUNTIME} ./app brief",
        f"-pmi-port {MTGPROF} record --dumps raw -- ./app brief",
    ],
    ids=["record", "preload", "port"],
)
def test_each_mpich_job_is_one_run(launch):
    build("hostile/spawning.c")
    sh(f"for job in 1 2; do {MPIEXEC} {TWO_HOSTS} -n 4 {launch}; done")
    mtgprof("merge raw")
    assert value("SELECT count(*) FROM runs") == 2
    mtgprof("merge --latest raw")
    assert rows(STEPS) == [(rank, 9) for rank in range(4)]


def test_record_around_the_launcher():
    build("hostile/spawning.c")
    mtgprof(f"record -- {MPIEXEC} -n 2 ./app brief")
    assert rows(STEPS) == [(0, 9), (1, 9)] and value("SELECT count(*) FROM runs") == 1


@pytest.mark.parametrize(
    "settings",
    [
        "SLURM_JOB_ID=7 SLURM_STEP_ID=$job SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=$rank",
        "SLURM_JOB_ID=$job SLURM_STEPID=0 SLURM_PROCID=$rank PMI_RANK=$rank PMI_JOBID=$job.0",
        "PMIX_NAMESPACE=slurm.pmix.7.$job PMIX_RANK=$rank",
        "OMPI_COMM_WORLD_RANK=$rank PMIX_NAMESPACE=$job SLURM_PROCID=0 SLURM_STEP_ID=$rank",
        "OMPI_COMM_WORLD_RANK=$rank PMIX_NAMESPACE=1 OMPI_MCA_orte_precondition_transports=$job",
        "PALS_RANKID=$rank PALS_APID=a-$job PMI_RANK=$rank",
        "FLUX_TASK_RANK=$rank FLUX_JOB_ID=f$job PMI_RANK=$rank",
    ],
)
def test_other_launchers(settings):
    build("hostile/spawning.c")
    run = f"{settings} {MTGPROF} record -- ./app brief"
    sh(f"for job in 1 2; do for rank in 0 1; do {run}; done; done")
    assert len(glob.glob("mtgprof.db.dumps-*")) == 2
    mtgprof("merge mtgprof.db.dumps-*")
    by_run = "SELECT sum(rank), count(*) FROM processes GROUP BY run_id"
    assert rows(by_run) == [(1, 2), (1, 2)]


@pytest.mark.parametrize(
    "settings",
    [
        "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=64",
        "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_STEP_ID=4294967290",
        "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0",
        "PMI_RANK=none",
    ],
    ids=["sbatch", "salloc", "srun --pty", "nonsense"],
)
def test_a_plain_command_in_a_batch_job_is_no_rank(settings):
    sh(f"{settings} {MTGPROF} record -- true")
    assert rows("SELECT rank FROM processes") == [(None,)]
