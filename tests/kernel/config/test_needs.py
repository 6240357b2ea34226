"""The `needs` of a config's checks."""

import jsonschema
import pytest
import yaml

from proofrund.kernel.config.file import parse_config
from proofrund.kernel.config.schema import config_schema
from proofrund.kernel.errors import ConfigError


def text(**needs):
    return "checks:\n" + "".join(f"  {name}: {{command: [x], needs: {of}}}\n" for name, of in needs.items())


def parse(**needs):
    return parse_config(text(**needs).encode(), "c.yml")


def test_needs_come_first_and_once():
    needs = {"test": "[bundle, types, bundle]", "lint": "~", "types": "gen", "bundle": "gen", "gen": "[]"}
    config = parse(**needs)
    assert config.checks["test"].needs == ("bundle", "types")
    assert config.needs_of("test") == ["gen", "bundle", "types"]
    assert config.with_needs(config.checks) == ["gen", "bundle", "types", "test", "lint"]
    jsonschema.validate(yaml.safe_load(text(**needs)), config_schema())


@pytest.mark.parametrize(
    ("needs", "error"),
    [
        ({"build": "~", "test": "biuld"}, "c.yml:3: check 'test' needs 'biuld'.*did you mean 'build'"),
        ({"a": "~", "b": "~", "c": "'a, b'"}, r"c.yml:4: .*write \[a, b\]"),
        ({"test": "build"}, "declare it under"),
        ({"test": "[test]"}, "c.yml:2: check 'test' needs itself"),
        ({"a": "b", "b": "c", "c": "a"}, "c.yml:2: the needs form a cycle: a -> b -> c -> a;"),
        ({"a": "{b: c}"}, "a name in needs must be a single value"),
    ],
)
def test_mistakes_are_named_with_their_line(needs, error):
    with pytest.raises(ConfigError, match=error):
        parse(**needs)


def test_a_long_chain_does_not_recurse():
    chain = {f"c{number}": f"c{number + 1}" for number in range(2000)}
    assert len(parse(**chain, c2000="~").needs_of("c0")) == 2000
    with pytest.raises(ConfigError, match=r"c7 -> \.\.\. -> c0;"):
        parse(**chain, c2000="c0")
