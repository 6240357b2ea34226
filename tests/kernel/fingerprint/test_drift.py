import random

from proofrund.kernel.fingerprint.drift import Drift
from proofrund.kernel.fingerprint.tree import EMPTY, EXTRA, Node, differences
from tests.trees import leaf, tree


def test_edit_by_edit_it_equals_one_comparison_with_the_start():
    chance = random.Random(0)
    layouts = (["a", "b/c", "b/d/e", "f"], ["a/b", "b/c", "b/d", "f"])

    def some_version():
        return tree({path: chance.choice("12") for path in chance.choice(layouts) if chance.random() < 0.8})

    start = some_version()
    drift = Drift(start)
    for _ in range(300):
        drift = drift.to(now := some_version())
        assert sorted(drift.differences) == sorted(differences(start, now))


def test_a_file_that_is_also_an_extra_input_is_named_once():
    both = Node.of({b"f": leaf(""), EXTRA + b"f": leaf("")}, {})
    assert Drift(EMPTY).to(both).differences == [("added", b"f")]
