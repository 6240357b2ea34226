"""What the manual names exists, and what exists is in the manual."""

import json
import os
import re
from urllib.parse import unquote

import click
import pytest
import yaml

from proofrun_cli.agent_hook import HOSTS
from proofrun_cli.commands import proofrun
from proofrund.browser.scenario_file import parse_scenario
from proofrund.kernel.config.file import parse_config
from tests.docs.manual import MANUAL, PAGES, ROOT, anchors, blocks, commands, links, spans

SIGNED_TEXT = "proofrun key rotation ["  # reads like a command, and is none
OPTION = r"(?<![\w-])--?[a-z][\w-]*"


def spellings(page):
    """The words after `proofrun` in each mention. Tables and running text often leave that word out."""
    found = []
    for text in [*spans(page), *(text for _, text in blocks(page))]:
        if not text.startswith(SIGNED_TEXT):
            found += re.findall(r"(?:^|[ (\"])(?<!--ref )proofrun +([^\n\"'()#>;&]*)", text, re.M)
    if page != "docs/log-format.md":  # where `fix opened` is a type of record
        found += [span for span in spans(page) if span.partition(" ")[0] in proofrun.commands]
    return [spelling.partition(" | ")[0].partition("-- ")[0] for spelling in found]


def resolve(spelling):
    """The command that it names, the path to that, and the remaining words."""
    command, path, words = proofrun, (), spelling.split()
    while words and words[0] in getattr(command, "commands", ()):
        command, path, words = command.commands[words[0]], (*path, words[0]), words[1:]
    return command, path, words


def mistakes(spelling):
    command, path, words = resolve(spelling)
    known = {"--help", "-h", *(name for option in command.params for name in option.opts)}
    if path == ("hook",) and words and words[0] in ("HOST", *HOSTS):  # answered by the launcher
        known, words = {"--run"}, words[1:]
    wrong = [option for option in re.findall(OPTION, " ".join(words)) if option not in known]
    if isinstance(command, click.Group) and words and words[0][0].islower():
        wrong.append(words[0])
    choices = [choice for option in command.params for choice in getattr(option.type, "choices", ())]
    if choices:
        wrong += [word for word in re.findall(r"(?<![\w-])[a-z]+", " ".join(words)) if word not in choices]
    return wrong


def public(command=proofrun, path=()):
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from public(child, (*path, name))


@pytest.mark.parametrize("page", PAGES)
def test_each_spelling_names_a_real_command_with_real_options(page):
    assert {spelling: wrong for spelling in spellings(page) if (wrong := mistakes(spelling))} == {}


@pytest.mark.parametrize("spelling", ["stats", "fix prove", "status [--fresh]", "shell-init csh"])
def test_a_wrong_spelling_would_be_noticed(spelling):
    assert mistakes(spelling)


def test_each_command_is_documented_with_its_options_on_a_page_that_names_it():
    options_near = {}
    for page in MANUAL:
        code = " ".join([*spans(page), *(command.line for command in commands(page))])
        for spelling in spellings(page):
            options_near.setdefault(resolve(spelling)[1], set()).update(re.findall(OPTION, code))
    missing = []
    for path, command in public():
        if path not in options_near and not isinstance(command, click.Group):
            missing.append(path)
        for option in command.params:
            name = max(option.opts, key=len)
            if isinstance(option, click.Option) and name not in options_near.get(path, ()):
                missing.append((*path, name))
    assert missing == []


def test_each_yaml_example_is_a_config_or_a_use_of_the_action():
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    examples = [text for page in PAGES for _, text in blocks(page, "yaml", "yml")]
    assert examples
    for text in examples:
        if "\napp:" in text:
            assert parse_scenario(text.encode(), "scenario.yml").steps
            continue
        if "uses:" not in text:
            assert parse_config(text.encode(), ".proofrun.yml").checks
            continue
        parsed = yaml.safe_load(text)
        steps = parsed if isinstance(parsed, list) else parsed["jobs"]["gate"]["steps"]
        assert steps[-1].get("with", {}).keys() <= inputs.keys()


@pytest.mark.parametrize("page", PAGES)
def test_each_relative_link_and_anchor_resolves(page):
    broken = []
    for link in links(page):
        name, _, anchor = unquote(link).partition("#")
        target = os.path.normpath(os.path.join(os.path.dirname(page), name)) if name else page
        if not (ROOT / target).exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_each_module_that_the_manual_says_to_run_exists():
    text = "".join((ROOT / page).read_text() for page in MANUAL)
    modules = set(re.findall(r"python -m ((?:tests|docs)(?:\.[a-z_]+)+)(?![\w.])", text))
    assert modules
    assert [name for name in modules if not list(ROOT.glob(name.replace(".", "/") + "*"))] == []


def test_each_key_of_the_config_is_documented():
    def keys(node):
        if not isinstance(node, dict):
            return set()
        return set(node.get("properties", ())).union(*map(keys, node.values()))

    known = keys(json.loads((ROOT / "schemas/config.json").read_text()))
    assert {"checks", "command"} <= known <= set(spans("docs/config.md"))


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text().partition("## Manual")[2]
    assert [page for page in MANUAL[1:] if f"]({page})" not in table] == []
