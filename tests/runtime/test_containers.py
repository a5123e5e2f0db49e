"""A control group's limits, from copies of the files that Linux shows."""

import math
import os
import tracemalloc

import numpy as np
import pytest

import comove as cm
from comove.runtime import _cgroup, _memory
from comove.runtime._threads import count_workers

MB = 10**6
V2 = "30 24 0:26 {root} {top} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = (
    "36 27 0:32 / {top} rw - tmpfs tmpfs rw,mode=755\n"
    "37 36 0:33 {root} {top}/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "39 36 0:35 {root} {top}/cpuset rw - cgroup cgroup rw,cpuset\n"
    "40 36 0:36 {root} {top}/memory rw shared:9 - cgroup cgroup rw,memory\n"
)


def version_2(folder, quota, limit, used=300 * MB):
    return {
        f"{folder}/cpu.max": f"{quota} 100000",
        f"{folder}/memory.max": limit,
        f"{folder}/memory.current": used,
        f"{folder}/memory.stat": f"anon 7\nactive_file {40 * MB}\ninactive_file {60 * MB}",
    }


def version_1(folder, quota, limit):
    stat = f"inactive_file 1\ntotal_active_file {40 * MB}\ntotal_inactive_file {60 * MB}"
    return {
        f"cpu,cpuacct/{folder}/cpu.cfs_quota_us": quota,
        f"cpu,cpuacct/{folder}/cpu.cfs_period_us": 100000,
        f"memory/{folder}/memory.limit_in_bytes": limit,
        f"memory/{folder}/memory.usage_in_bytes": 300 * MB,
        f"memory/{folder}/memory.stat": stat,
    }


@pytest.fixture
def contain(tmp_path, monkeypatch):
    def write(mounts, root, own, files):
        names = ["0:"] if mounts == V2 else ["4:memory", "3:cpuset", "1:cpu,cpuacct", "0:"]
        files = files | {
            "proc/cgroup": "\n".join(f"{name}:{own}" for name in names),
            "proc/mountinfo": mounts.format(root=root, top=".").strip(),
        }
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        forget()

    def forget():
        _cgroup.cpu_quota.cache_clear()
        _cgroup._groups.cache_clear()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_cgroup, "_PROC", tmp_path / "proc")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    forget()
    yield write
    forget()


@pytest.mark.parametrize(
    "layout",
    [
        (V2, "/", "/", version_2(".", 250000, 500 * MB)),
        (
            V2,
            "/",
            "/job/step",
            version_2("job", 250000, 500 * MB) | version_2("job/step", "max", "max"),
        ),
        (V2, "/", "/a/b", version_2("a", 800000, 900 * MB) | version_2("a/b", 250000, 500 * MB)),
        (V1, "/docker/abc", "/docker/abc", version_1(".", 250000, 500 * MB)),
        (V1, "/docker/abc", "/", version_1(".", 250000, 500 * MB)),
        (
            V1,
            "/",
            "/slurm/job",
            version_1("slurm/job", 250000, 500 * MB) | version_1(".", -1, 2**63 - 4096),
        ),
    ],
    ids=["v2", "v2 above", "v2 own", "v1", "v1 with a namespace", "v1 batch job"],
)
def test_limits_are_honoured(contain, layout):
    contain(*layout)
    assert (count_workers(None), count_workers(8)) == (3, 8)
    assert _memory.available_memory() == 300 * MB
    with pytest.raises(MemoryError, match=r"0\.30 GB is available"):
        cm.network(np.broadcast_to(1.0, (10_000, 10_000)))


@pytest.mark.parametrize(
    "layout",
    [
        None,
        (V2, "/", "/", version_2(".", "max", "max")),
        (V2, "/", "/gone", {}),
        (V1, "/", "/", version_1(".", -1, 2**63 - 4096)),
    ],
    ids=["not Linux", "v2", "no controller", "v1"],
)
def test_no_limit(contain, layout):
    if layout:
        contain(*layout)
    assert (count_workers(None), _cgroup.memory_headroom()) == (64, math.inf)


def test_less_than_a_core_and_no_memory_left(contain):
    contain(V2, "/", "/", version_2(".", 20000, 100 * MB, used=900 * MB))
    assert (count_workers(None), _memory.available_memory()) == (1, 0)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["partial", "truncated", "ledoit_wolf"])
@pytest.mark.parametrize("shape", [(900, 700), (250, 1500), (6000, 200)])
def test_a_network_is_refused_or_stays_within_the_limit(monkeypatch, method, shape):
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape) + rng.normal(size=(shape[0], 10)).repeat(shape[1] // 10, axis=1)
    monkeypatch.setattr(_memory, "_ALWAYS_FITS", 0)
    fitted = []
    for limit in np.geomspace(MB, 100 * MB, 25):
        monkeypatch.setattr(
            _memory,
            "available_memory",
            lambda most=limit: most - tracemalloc.get_traced_memory()[0],
        )
        tracemalloc.start()
        try:
            fitted.append(cm.network(x, method, workers=2).n_groups)
        except MemoryError:
            fitted.append(0)
        finally:
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert peak < limit + 4 * MB
    assert not fitted[0]
    assert fitted[-1]
