import random
import tracemalloc

import pytest

from proofrund.kernel.redaction import Redactor
from proofrund.kernel.runner.capture import LIMIT, Capture

HALF = LIMIT // 2


def stored(data, chunk_size=50_000, **env):
    capture = Capture()
    for start in range(0, len(data), chunk_size):
        capture.add(data[start : start + chunk_size])
    return capture.stored(Redactor(env))


@pytest.mark.parametrize("size", [0, 10, LIMIT])
def test_output_within_the_limit_is_kept_whole(size):
    data = random.Random(0).randbytes(size)
    assert stored(data) == data


@pytest.mark.parametrize("extra", [1, 200_000, 3 * LIMIT])
@pytest.mark.parametrize("chunk_size", [999, 10 * LIMIT])
def test_longer_output_keeps_both_ends_and_counts_the_rest(extra, chunk_size):
    data = random.Random(0).randbytes(LIMIT + extra)
    notice = b"\n[proofrun: %d bytes left out]\n" % extra
    assert stored(data, chunk_size) == data[:HALF] + notice + data[-HALF:]


def test_a_secret_written_in_pieces_is_hidden():
    assert stored(b"a open-sesame z", chunk_size=1, TOKEN="open-sesame") == b"a [REDACTED] z"


@pytest.mark.parametrize("secret", [b"Z" * 12, b"ghp_" + b"Z9" * 18])
@pytest.mark.parametrize("inside", [1, 6, 11])
@pytest.mark.parametrize("gap", [1, LIMIT])
def test_no_part_of_a_secret_survives_at_a_cut(secret, inside, gap):
    filler = b"." * (HALF - inside)
    result = stored(filler + secret + b"." * gap + secret + filler, TOKEN="Z" * 12)
    assert result.strip(b".").split(b"\n")[::2] == [b"[REDACTED]", b"[REDACTED]"]


def test_memory_does_not_grow_with_the_output():
    capture, chunk = Capture(), b"x" * 65536
    tracemalloc.start()
    for _ in range(1000):
        capture.add(chunk)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * LIMIT
