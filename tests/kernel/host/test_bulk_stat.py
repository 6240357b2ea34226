"""Comparing many stamps at once gives the answers of `os.lstat`."""

import os
import subprocess
import time

import pytest

from proofrund.kernel.host import bulk_stat, files, stat_workers

FILES = 300


def known(folder):
    path = os.fsencode(folder) + b"/"
    readings = {name: files.read(path + name, os.lstat(path + name)) for name in os.listdir(path)}
    return path, readings, files.stamp_at(path)


def filled(folder, count):
    folder.mkdir()
    for number in range(count):
        (folder / str(number)).write_text("old")
    (folder / "link").symlink_to("nowhere")
    (folder / "é \n").touch()
    time.sleep(0.06)
    return folder


@pytest.fixture
def folder(tmp_path):
    return filled(tmp_path / "many", FILES)


def test_this_platforms_struct_is_known(folder):
    assert bulk_stat.hold_together([bulk_stat.pack(*known(folder))])


@pytest.mark.parametrize(
    "script",
    [
        "cp -p 7 ../was; printf new >7; touch -r ../was 7",
        "chmod +x 299",
        "rm 0",
        "touch another",
        "ln -sf elsewhere link",
        "cd ..; rm -r many",
    ],
)
def test_each_kind_of_change_is_found_in_its_folder(folder, tmp_path, script):
    other = known(filled(tmp_path / "other", 2))
    folders = [other, known(folder), other]
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)
    assert stat_workers.changed_among(folders, in_parallel=False) == [folders[1][0]]


def test_every_byte_of_a_stamp_counts(folder):
    path, readings, listed = known(folder)
    reading = readings[b"7"]
    for at in range(len(reading) - len(files.stamp_of(reading)), len(reading)):
        other = reading[:at] + bytes([reading[at] ^ 1]) + reading[at + 1 :]
        assert bulk_stat.changed_in([bulk_stat.pack(path, readings | {b"7": other}, listed)]) == [0], at


def test_an_untrusted_stamp_never_holds(folder):
    path, readings, listed = known(folder)
    for name in (next(iter(readings)), next(reversed(readings))):
        untrusted = readings | {name: files.distrusted(readings[name])}
        assert stat_workers.changed_among([(path, untrusted, listed)], in_parallel=False) == [path]


def test_a_folder_larger_than_the_buffer_is_checked_to_its_end(tmp_path):
    path, readings, _ = large = known(filled(tmp_path / "large", bulk_stat.MAX_ENTRIES + 100))
    assert not stat_workers.changed_among([large], in_parallel=False)
    os.utime(path + next(reversed(readings)), follow_symlinks=False)
    assert stat_workers.changed_among([large], in_parallel=False) == [path]
