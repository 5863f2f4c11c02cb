import os
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import Parallel, delayed
from sklearn.base import clone

from lingp import SymbolicRegressor
from lingp.errors import LingpError
from lingp.experiments.output import Output
from lingp.experiments.pac_agreement import run_agreement
from lingp.experiments.slp_comparison import Comparison, Plan
from lingp.experiments.slp_runs import Method
from lingp.fitting.pipeline import find_formulas
from lingp.fitting.settings import Settings
from lingp.problem.rows import Problem
from lingp.workers import Workers, thread_count, workers_at

X = np.random.default_rng(0).uniform(1, 3, (2, 200))
NOISY = Problem(("a", "b"), X, X[:1] ** X[1:] + np.random.default_rng(1).normal(0, 1, 200))
SHORT = Settings(effort=0.05)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    options |= {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_fits_in_threads_give_their_own_results():
    settings = [replace(SHORT, seed=seed, effort=0.02) for seed in range(3)]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda each: find_formulas(NOISY, each), settings))
    assert together == [find_formulas(NOISY, each) for each in settings]


def test_callers_that_want_all_cores_share_them(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    running = set()

    def task(*_):
        running.add(threading.get_ident())
        time.sleep(0.01)
        count = len(running)
        running.remove(threading.get_ident())
        return count

    def most_at_once(_):
        with Workers(None) as workers:
            return max(workers.map(task, range(4)))

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(most_at_once, range(4))) <= 2


def test_joblib_workers_divide_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    local = find_formulas(NOISY, SHORT)
    jobs = [delayed(thread_count)(-1), delayed(find_formulas)(NOISY, SHORT)]
    threads, outcome = Parallel(2)(jobs)
    assert threads <= max(thread_count(-1) // 2, 1)
    assert outcome == local


@pytest.mark.parametrize("search", ["anneal", "genetic"])
def test_a_cluster_gives_the_local_result(client, search):
    settings = replace(SHORT, search=search)
    local = find_formulas(NOISY, settings)  # First, so that the workers find compiled code.
    assert find_formulas(NOISY, replace(settings, client=client)) == local


def test_data_goes_to_each_worker_once(client):
    data = np.arange(500_000.0)
    with workers_at(client, data) as workers:
        assert workers.map(np.take, range(5)) == [0, 1, 2, 3, 4]
        assert len(set().union(*client.who_has().values())) == 2
        before = client.run(lambda dask_worker: dask_worker.state.transfer_incoming_count_total)
        client.amm.run_once()
        assert workers.map(np.take, [7, 5]) == [7, 5]
        assert (
            client.run(lambda dask_worker: dask_worker.state.transfer_incoming_count_total)
            == before
        )
        with pytest.raises(IndexError):
            workers.map(np.take, [10**9])
    assert client.status == "running"


def test_an_experiment_on_a_cluster_writes_the_local_tables(client, tmp_path):
    def results(place):
        comparison = Comparison({"ERM": Method()}, Plan(2, 10**4, 0, place), 0.0, [10**4])
        return comparison.runs(), run_agreement(Output(tmp_path), True, 0, place)

    assert results(1) == results(client.scheduler.address)


def test_an_estimator_with_a_client_can_be_cloned_and_pickled(client):
    local = SymbolicRegressor(effort=0.01).fit(X.T, NOISY.Y[0])
    remote = clone(SymbolicRegressor(effort=0.01, client=client)).fit(X.T, NOISY.Y[0])
    assert remote.client is client
    revived = pickle.loads(pickle.dumps(remote))
    assert revived.client == client.scheduler.address
    assert revived.front_ == local.front_


def test_killed_workers_do_not_change_the_result(client):
    def kill_one(progress):
        if victims:
            # It dies early in the next round.
            threading.Timer(0.01, os.kill, (victims.pop(), 9)).start()
        rounds.append(progress)

    pids, rounds = client.run(os.getpid), []
    victims = list(pids.values())  # Both in turn, so that the data has to be rebuilt.
    outcome = find_formulas(NOISY, replace(SHORT, client=client), kill_one)
    assert len(rounds) > 2
    assert not pids.keys() & client.nthreads().keys()
    assert outcome == find_formulas(NOISY, SHORT)


def test_a_bad_cluster_is_named():
    with pytest.raises(LingpError, match="client must be"):
        Settings(client=3)
    with pytest.raises(LingpError, match="Cannot reach a Dask scheduler at nonsense://127.0.0.1"):
        workers_at("nonsense://127.0.0.1", None)
