"""Reads a scenario's YAML. Its JSON Schema comes from the same forms."""

from typing import Any

import yaml

from proofrund.browser import forms
from proofrund.browser.forms import PATH, SOME_TEXT, TEXT, WAIT, described, mapping
from proofrund.browser.scenario import App, Element, Scenario, Step, Verb, Viewport
from proofrund.kernel.config import values
from proofrund.kernel.config.values import Form
from proofrund.kernel.config.yaml_nodes import ConfigLineError, compose, entries, line_of
from proofrund.kernel.errors import ConfigError

MAX_BYTES = 64 << 10
MAX_STEPS = 200

# A misspelt role would find nothing, and so pass `expect_hidden`.
_ROLES = """
    alert alertdialog application article banner blockquote button caption cell checkbox code columnheader
    combobox complementary contentinfo definition deletion dialog directory document emphasis feed figure form
    generic grid gridcell group heading img insertion link list listbox listitem log main marquee math menu
    menubar menuitem menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation
    progressbar radio radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider
    spinbutton status strong subscript superscript switch tab table tablist tabpanel term textbox time timer
    toolbar tooltip tree treegrid treeitem
"""
_FOUND_BY = ("role", "label", "text")
_ELEMENT = {
    "role": described(forms.word_of(_ROLES.split()), "The element's ARIA role."),
    "name": described(SOME_TEXT, "With `role`: its whole accessible name."),
    "label": described(SOME_TEXT, "The whole text of its label."),
    "text": described(SOME_TEXT, "Its own whole text."),
    "nth": described(forms.whole_number(1, 1000), "Which of several matches, from 1."),
}
_COMPARED = {"equals": TEXT, "contains": SOME_TEXT}
_VARIABLE = forms.matching(r"[A-Za-z_][A-Za-z0-9_]*", "name a variable, as in SHOP_PASSWORD")
_STATUS = forms.whole_number(100, 599)
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


def parse_scenario(data: bytes, shown_as: str) -> Scenario:
    try:
        if len(data) > MAX_BYTES:
            raise ConfigLineError(1, f"the file is over {MAX_BYTES >> 10} KiB", "split the scenario")
        if not (root := compose(data)):
            raise ConfigLineError(1, "the scenario is empty", "give it `app` and `steps`")
        scenario = _SCENARIO.read(root, "the scenario")
        assert isinstance(scenario, Scenario)
        if not any(step.verb.is_assertion for step in scenario.steps):
            raise ConfigLineError(
                entries(root, "the scenario")["steps"].key,
                "the scenario has no assertion, and looking alike is no proof",
                "add a step such as `- expect_visible: {text: Saved}`",
            )
        if (first := scenario.steps[0]).verb is not Verb.GOTO:
            raise ConfigLineError(first.line, "no page is open yet", "begin with `- goto: /`")
        return scenario
    except ConfigLineError as mistake:
        raise ConfigError(f"{shown_as}:{mistake.line}: {mistake}") from None


def scenario_schema() -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A ProofRun browser scenario",
        **_SCENARIO.schema,
        "$defs": {key: form.schema for key, form in _ELEMENT.items()},
    }


def _on_element(example: str, own: dict[str, Form], *choices: tuple[str, ...]) -> Form:
    """Returns the form of a step that names an element, beside keys of its `own`."""
    shared = {key: Form(form.read, {"$ref": f"#/$defs/{key}"}) for key, form in _ELEMENT.items()}
    keys = mapping(dict, shared | own, example, _FOUND_BY, *choices)

    def read(node: yaml.Node, verb: str) -> dict[str, Any]:
        fields = keys.read(node, verb)
        assert isinstance(fields, dict)
        if "name" in fields and "role" not in fields:
            raise ConfigLineError(node, f"{verb} has `name` without `role`", "remove it, or find it by role")
        element = Element(**{key: fields.pop(key) for key in _ELEMENT if key in fields})
        return {"element": element, **fields}

    return Form(read, keys.schema | {"dependentRequired": {"name": ["role"]}})


def _only(field: str, form: Form) -> Form:
    """Returns the form of a step that takes one bare value."""
    return Form(lambda node, verb: {field: form.read(node, verb)}, form.schema)


def _bare_or(bare: Form, full: Form) -> Form:
    return Form(
        lambda node, verb: (full if isinstance(node, yaml.MappingNode) else bare).read(node, verb),
        {"anyOf": [bare.schema, full.schema]},
    )


def _true(node: yaml.Node, verb: str) -> dict[str, Any]:
    if not values.BOOLEAN.read(node, verb):
        raise ConfigLineError(node, f"{verb} can only be true", "write `true`, or remove the step")
    return {}


_ANY_ELEMENT = _on_element("{role: button, name: Save}", {})
_VERBS = {
    Verb.GOTO: _only("path", PATH),
    Verb.CLICK: _ANY_ELEMENT,
    Verb.FILL: _on_element(
        "{label: Name, value: Ada}", {"value": TEXT, "value_from": _VARIABLE}, ("value", "value_from")
    ),
    Verb.SELECT: _on_element("{label: Size, option: Large}", {"option": TEXT}, ("option",)),
    Verb.PRESS: _bare_or(
        _only("key", SOME_TEXT), _on_element("{label: Name, key: Enter}", {"key": SOME_TEXT}, ("key",))
    ),
    Verb.WAIT_FOR: _ANY_ELEMENT,
    Verb.EXPECT_TEXT: _on_element("{role: status, equals: Saved}", _COMPARED, tuple(_COMPARED)),
    Verb.EXPECT_VISIBLE: _ANY_ELEMENT,
    Verb.EXPECT_HIDDEN: _ANY_ELEMENT,
    Verb.EXPECT_VALUE: _on_element("{label: Name, equals: Ada}", _COMPARED, tuple(_COMPARED)),
    Verb.EXPECT_URL: _bare_or(
        _only("equals", PATH),
        mapping(dict, {"equals": PATH, "contains": SOME_TEXT}, "{contains: /cart}", tuple(_COMPARED)),
    ),
    Verb.EXPECT_STATUS: mapping(
        dict,
        {
            "path": PATH,
            "method": forms.word_of(_METHODS),
            "equals": Form(lambda node, key: str(_STATUS.read(node, key)), _STATUS.schema),
        },
        "{path: /api/cart, equals: 200}",
        ("path",),
        ("equals",),
    ),
    Verb.EXPECT_NO_CONSOLE_ERRORS: Form(_true, {"const": True}),
}


def _step(node: yaml.Node, _: str) -> Step:
    if not isinstance(node, yaml.MappingNode) or not (found := entries(node, "a step")):
        raise ConfigLineError(
            node,
            "a step must be `verb: value`",
            "write it as in `- goto: /` or `- expect_no_console_errors: true`",
        )
    (word, entry), *others = found.items()
    if word not in list(Verb):
        advice = values.suggest(word, [verb.value for verb in Verb])
        raise ConfigLineError(entry.key, f"unknown step {word[:100]!r}", advice)
    if others:
        raise ConfigLineError(
            others[0][1].key,
            f"{others[0][0][:100]!r} is in the same step as {word}",
            f"start a new step with `- `, or indent it under {word}",
        )
    fields = _VERBS[Verb(word)].read(entry.value, word)
    assert isinstance(fields, dict)
    return Step(Verb(word), line_of(node), **fields)


_STEP = Form(
    _step,
    {
        "type": "object",
        "properties": {verb.value: form.schema for verb, form in _VERBS.items()},
        "additionalProperties": False,
        "minProperties": 1,
        "maxProperties": 1,
    },
)
_STEPS = forms.list_of(_STEP, MAX_STEPS)
_APP = {
    "start": described(values.COMMAND, "Serves the app on $PORT until it is stopped."),
    "ready": described(PATH, "Answers with a status below 400 once the app is ready."),
    "timeout": described(WAIT, "How long the app may take to be ready."),
    "env": described(values.ENVIRONMENT, "More variables for the app."),
}
_PIXELS = forms.whole_number(200, 4000)
_HOST = forms.matching(r"(\*\.)?[A-Za-z0-9][A-Za-z0-9.-]*", "write only a host's name, as in cdn.example.com")
_SCENARIO = mapping(
    Scenario,
    {
        "description": described(values.SENTENCE, "What the scenario shows."),
        "app": mapping(App, _APP, "{start: [python, app.py, $PORT]}", ("start",)),
        "timeout": described(WAIT, "How long each step may wait."),
        "viewport": mapping(Viewport, {"width": _PIXELS, "height": _PIXELS}, "{width: 375, height: 667}"),
        "hosts": described(forms.list_of(_HOST, 50), "Other machines that the page may reach."),
        "steps": Form(
            _STEPS.read,
            _STEPS.schema
            | {
                "description": "Actions and assertions: first a goto, and at least one assertion.",
                "prefixItems": [
                    {"required": ["goto"], "properties": {"goto": PATH.schema}, "maxProperties": 1}
                ],
                "contains": {"propertyNames": {"pattern": "^expect_"}},
            },
        ),
    },
    "{app: {start: [npm, start]}, steps: [goto: /, expect_visible: {text: Hello}]}",
    ("app",),
    ("steps",),
)
