import pytest
from helpers import write

from w2vcli.errors import W2VError
from w2vcli.system import machine


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", write(tmp_path / "membership", "0::/job/step\n"))


def test_a_quota_above_the_process_limits_its_cores(cgroups):
    write("job/step/cpu.max", "max 100000\n")
    write("job/cpu.max", "50000 100000\n")
    assert machine.usable_cores() == 1


def test_a_limit_above_the_process_limits_its_memory(cgroups):
    write("job/memory.max", "1000000000\n")
    assert machine.free_memory() < 1e9
    with pytest.raises(W2VError, match=r"it needs 2\.0 GB of memory, but .* MB is free: shrink"):
        machine.require_memory(2 * 10**9, "it", "shrink")


def test_what_the_rest_of_the_group_holds_is_not_free(cgroups):
    write("job/memory.max", "9000000000\n")
    write("job/memory.stat", "anon 8000000000\nfile 900000000\nshmem 500000000\n")
    assert machine.free_memory() == 500_000_000


def test_version_1_of_control_groups(cgroups):
    write("membership", "5:memory:/job\n4:cpu,cpuacct:/job\n")
    for group, quota in (("cpu", -1), ("cpu/job", 50_000)):
        write(f"{group}/cpu.cfs_quota_us", f"{quota}\n")
        write(f"{group}/cpu.cfs_period_us", "100000\n")
    write("memory/job/memory.limit_in_bytes", "9000000000\n")
    write("memory/job/memory.stat", "rss 5\ntotal_cache 100\ntotal_rss 8700000000\n")
    assert (machine.usable_cores(), machine.free_memory()) == (1, 300_000_000)
