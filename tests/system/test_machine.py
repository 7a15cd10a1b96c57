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
