import multiprocessing
import os
import signal

import pytest

from mottrack_plugin.perception import conversion_cache
from mottrack_plugin.perception.conversion_cache import cached


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    (tmp_path / "hub").mkdir()
    return tmp_path / "hub/mottrack"


def never():
    raise AssertionError("converted a second time")


def test_a_conversion_is_paid_for_once_and_serves_only_its_own_origins():
    assert cached([b"ab", b"c"], lambda: b"first") == b"first"
    assert cached([b"a", b"bc"], lambda: b"second") == b"second"
    assert cached([b"ab", b"c"], never) == b"first"


@pytest.mark.parametrize(
    "damage", [lambda own, other: b"", lambda own, other: own[:-1], lambda own, other: other]
)
def test_a_damaged_or_swapped_entry_is_made_again(damage, folder):
    cached([b"own"], lambda: b"right")
    (own,) = folder.iterdir()
    cached([b"other"], lambda: b"wrong")
    (other,) = set(folder.iterdir()) - {own}
    own.write_bytes(damage(own.read_bytes(), other.read_bytes()))
    assert cached([b"own"], lambda: b"right") == b"right"
    assert cached([b"own"], never) == b"right"


def test_a_cache_that_cannot_be_written_only_costs_time(folder, caplog):
    folder.touch()  # File modes do not bind root, but a file in the folder's place does.
    assert [cached([b"a"], lambda: b"model") for _ in range(2)] == [b"model"] * 2
    assert "TORCH_HOME" in caplog.text


def convert_in_step(barrier):
    def convert():
        barrier.wait(60)
        return bytes(5_000_000)

    assert cached([b"a"], convert) == bytes(5_000_000)


def die_while_writing():
    os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
    cached([b"a"], lambda: b"never whole")


def exit_codes(*jobs):
    processes = [multiprocessing.get_context("fork").Process(target=job) for job in jobs]
    for each in processes:
        each.start()
    for each in processes:
        each.join()
    return [each.exitcode for each in processes]


def test_two_processes_at_once(folder):
    barrier = multiprocessing.get_context("fork").Barrier(2)
    assert exit_codes(*[lambda: convert_in_step(barrier)] * 2) == [0, 0]
    assert cached([b"a"], never) == bytes(5_000_000) and len(list(folder.iterdir())) == 1


def test_a_kill_leaves_nothing_that_is_served_or_stays(folder):
    assert exit_codes(die_while_writing) == [-signal.SIGKILL]
    assert cached([b"a"], lambda: b"whole") == b"whole" and len(list(folder.iterdir())) == 1


def test_old_entries_go_and_other_files_stay(folder, monkeypatch):
    monkeypatch.setattr(conversion_cache, "_MAX_ENTRIES", 2)
    folder.mkdir()
    (folder / "mine.model").touch()
    for number in range(4):
        cached([bytes([number])], lambda: b"model")
    assert len(list(folder.iterdir())) == 3 and (folder / "mine.model").exists()
