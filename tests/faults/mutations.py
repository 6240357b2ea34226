"""Seeded damage to well-formed input."""

import copy
import json
import random
import re

from tests.faults.effort import count, seeds

fuzzed = seeds(quick=1, long=10)

_PIECES = [
    *(b"\0", b"\xff", b"\xed\xa0\x80", b"\\ud800", b"\xef\xbb\xbf", b"\r", b"\n", b"\t", b" ", b"\x1b["),
    *(b'"', b"'", b"\\", b"*a", b"&a ", b"<<: ", b"!!binary ", b"- ", b": ", b"---\n", b"]]>", b"&x;", b"%"),
    *(
        b"-1",
        b"1e999",
        b"nan",
        b"null",
        b"9" * 5000,
        b"[" * 5000,
        b'"x":' + b"[" * 5000 + b",",
        b"\x91" * 5000,
    ),
    *(b"**/", b"[z-a]", b"!", b"../", "²٣".encode()),
]
_VALUES = [None, True, 0, 2**63, 0.5, "", "\0", "\ud800", "x" * 5000, "..", "é", [], [[]], [""], {}, {"": {}}]


def cases(samples, seed, quick, damage):
    chance = random.Random(seed)
    return (damage(chance.choice(samples), chance) for _ in range(count(quick, 5 * quick)))


def of_bytes(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at = chance.randrange(len(data) + 1)
        end = at + chance.choice([1, 2, 8, 64])
        match chance.randrange(6):
            case 0:
                data[at : at + 1] = chance.randbytes(1)
            case 1:
                del data[at : chance.choice([end, end, len(data)])]
            case 2:
                data[at:at] = data[at:end] * chance.choice([1, 100])
            case 3:
                data[at:at] = chance.choice(_PIECES)
            case 4 if words := list(re.finditer(rb"\w+", data)):
                data[slice(*chance.choice(words).span())] = chance.choice(_PIECES)
            case _:
                lines = data.splitlines(keepends=True) or [b""]
                lines.insert(chance.randrange(len(lines)), chance.choice(lines))
                data = bytearray().join(lines)
    return bytes(data)


def of_structure(document, chance, values=_VALUES):
    """One value replaced or removed, which gets past the syntax to the code behind it."""
    document = copy.deepcopy(document)
    holder, key = chance.choice(list(_places(document)))
    if chance.random() < 0.2:
        del holder[key]
    else:
        holder[key] = chance.choice(values)
    return document


def of_json(data, chance):
    if chance.random() < 0.5:
        return of_bytes(data, chance)
    return json.dumps(of_structure(json.loads(data), chance), separators=(",", ":")).encode()


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
