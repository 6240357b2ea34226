import jsonschema
import pytest
import yaml

from proofrund.browser.scenario import Verb
from proofrund.browser.scenario_file import MAX_BYTES, parse_scenario
from proofrund.kernel.errors import ConfigError
from tests.test_schemas import published

START = "app: {start: [serve]}\nsteps:\n  - goto: /\n"
EVERYTHING = """\
description: All of it
app:
  start: [python, app.py, $PORT]
  ready: /health
  timeout: 1m
  env: {MODE: test}
timeout: 2
viewport: {width: 375, height: 667}
hosts: [cdn.example.invalid]
steps:
  - goto: /cart?a=1
  - click: &add {role: button, name: Add, nth: 2}
  - fill: {label: Price, value: 1.50}
  - fill: {label: Password, value_from: PASSWORD}
  - select: {label: Size, option: Large}
  - press: Enter
  - press: {text: Go, key: Tab}
  - wait_for: *add
  - expect_text: {role: status, contains: "Total: 3"}
  - expect_visible: {text: Saved}
  - expect_hidden: {role: alert}
  - expect_value: {label: Price, equals: ""}
  - expect_url: /cart
  - expect_url: {contains: cart}
  - expect_status: {path: /api, method: POST, equals: 201}
  - expect_no_console_errors: true
"""
SCHEMA = jsonschema.Draft202012Validator(published("scenario"))


def test_each_verb_is_read_as_written_and_fits_the_schema():
    scenario = parse_scenario(EVERYTHING.encode(), "s.yml")
    assert {step.verb for step in scenario.steps} == set(Verb)
    assert (scenario.steps[2].value, scenario.app.timeout, scenario.variables) == ("1.50", 60, ("PASSWORD",))
    assert SCHEMA.is_valid(yaml.safe_load(EVERYTHING))
    assert (
        parse_scenario(("\ufeff" + EVERYTHING + "\n\n").replace("\n", "\r\n").encode(), "s.yml") == scenario
    )


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (START, ":2: the scenario has no assertion"),
        (START + "  - wait_for: {text: a}", ":2: the scenario has no assertion"),
        ("", ":1: the scenario is empty"),
        ("steps: []", ":1: the scenario has no `app`"),
        ("app: {start: npm start}\nsteps: []", ":1: start must be a list.*write \\[npm, start\\]"),
        ("app: {start: [a]}\nsteps: [expect_hidden: {text: a}]", ":2: no page is open"),
        (START + "  - clik: {text: a}", ":4: unknown step 'clik'; did you mean 'click'"),
        (START + "  - click: Save", ":4: click must be a mapping; write it as in {role: button"),
        (START + "  - expect_hidden: {role: buton}", ":4: .*did you mean 'button'"),
        (START + "  - expect_hidden: {text: a, label: b}", ":4: .*has `label` and `text`"),
        (START + "  - expect_hidden: {text: a, name: b}", ":4: .*`name` without `role`"),
        (START + "  - expect_hidden: {text: Hi, you}", ":4: .*text with a comma in quotes"),
        (START + "  - expect_text: {role: status}", ":4: .*no `equals` or `contains`"),
        (START + "  - expect_text: {role: status, contains: ''}", ":4: .*must not be blank"),
        (START + "  - expect_text:\n      role: status\n      equals: #1", ":6: equals has no value"),
        (START + "  - expect_text:\n    role: status", ":5: 'role' is in the same step"),
        (START + "  - expect_no_console_errors: false", ":4: .*can only be true"),
        (START + "  - expect_status: {path: /, equals: 20}", ":4: .*from 100 to 599"),
        (START + "  - expect_url: //example.invalid", ":4: .*a path in the app"),
        (START + "  - expect_url: /\ntimeout: 0", ":5: timeout must be more than 0"),
        (START + "  - expect_url: /\n" * 200, ":3: steps has over 200"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_the_schema_refuses_it_too(text, error):
    with pytest.raises(ConfigError, match=f"^s.yml{error}"):
        parse_scenario(text.encode(), "s.yml")
    assert not SCHEMA.is_valid(yaml.safe_load(text))


def test_a_large_file_is_refused():
    with pytest.raises(ConfigError, match="over 64 KiB"):
        parse_scenario(b"#" * (MAX_BYTES + 1), "s.yml")
