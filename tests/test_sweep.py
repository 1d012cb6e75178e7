import os
import signal
import threading

import joblib
import pytest
from distributed import Client, LocalCluster
from distributed.diagnostics.plugin import SchedulerPlugin
from oracles import abc, noise

import termwise as tw

GRID = {"max_arity": [2, 3], "penalty": [0.1, 1, 10], "strategy": ["classic", "thorough"]}


def table():
    columns, target = abc()
    return columns | {"y": target + noise(0.3), "z": columns["c"] ** 2 + noise(1)}


def sweep(n_jobs=None):
    return tw.sweep(table(), ["y", "z"], GRID, cv=40, n_jobs=n_jobs, max_terms=4)


def test_each_row_is_one_cross_validation():
    rows = [dict(zip(found, row)) for found in [sweep()] for row in zip(*found.values())]
    assert len(rows) == 2 * 12 * 4
    for row in rows[::13]:
        settings = {name: row[name] for name in GRID}
        curve = tw.cross_validate_search(table(), row["target"], cv=40, ignore=["y", "z"], max_terms=4, **settings)
        assert (row["r2"], row["mae"]) == (curve[row["n_terms"]].r2, curve[row["n_terms"]].mae)
    with pytest.raises(ValueError, match="unknown setting 'alpha'"):
        tw.sweep(table(), "y", {"alpha": [1]})


class EndWorker(SchedulerPlugin):
    """Ends a worker's process once a task has finished and that worker has more to do."""

    def __init__(self, scheduler, pids):
        self.scheduler, self.pids, self.ended = scheduler, pids, threading.Event()

    def transition(self, key, start, finish, *args, **kwargs):
        busy = [address for address, worker in self.scheduler.workers.items() if worker.processing]
        if finish == "memory" and start == "processing" and busy and not self.ended.is_set():
            self.ended.set()
            os.kill(self.pids[busy[0]], signal.SIGKILL)


def test_a_dask_cluster_gives_the_serial_result_also_when_a_worker_ends():
    expected = sweep()
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            assert sweep(-1) == expected
        plugin = EndWorker(cluster.scheduler, client.run(os.getpid))
        cluster.scheduler.add_plugin(plugin)
        with joblib.parallel_config(backend="dask"):
            assert sweep(-1) == expected
        assert plugin.ended.is_set()
