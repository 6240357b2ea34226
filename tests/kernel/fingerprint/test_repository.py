import random

from proofrund.kernel.fingerprint.repository import _differing_parts


def test_the_differing_parts_of_two_listings_hold_their_whole_difference():
    chance = random.Random(1)

    def some_paths(most):
        return {bytes(chance.choices(b"ab/", k=chance.randint(1, 3))) for _ in range(chance.randint(0, most))}

    for _ in range(5000):
        old = some_paths(8)
        new = old ^ some_paths(2)
        listings = (b"".join(path + b"\0" for path in sorted(paths)) for paths in (old, new))
        before, now = (set(part.split(b"\0")[:-1]) for part in _differing_parts(*listings))
        assert (before - now, now - before) == (old - new, new - old)
