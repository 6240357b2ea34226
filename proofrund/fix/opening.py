"""Validates the options of `fix init`, and builds the record that opens a fix."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from proofrund.fix import messages, scenarios
from proofrund.fix.nesting import nested_project
from proofrund.fix.records import REPRO, FixOpened, Terms
from proofrund.kernel.containers.engine import ContainerError, Engine
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import ConfigError, ProofRunError, UsageError
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.host import git
from proofrund.kernel.host.process import resolve
from proofrund.kernel.redaction import names_a_secret
from proofrund.kernel.runner.command import Command, Need
from proofrund.kernel.runner.needs import needs_for
from proofrund.kernel.scratch.archive import Archive
from proofrund.kernel.sources.test_files import Classifier
from proofrund.kernel.text import some_of, storable
from proofrund.kernel.worktree import Project

_NEEDS_A_SHELL = set("();<>|&")


def commands_of(
    project: Project, options: messages.FixInit, cwd: bytes, env: Mapping[str, str]
) -> tuple[Command, ...]:
    """Returns the repro followed by the suites, which default to the project's required checks."""
    folder = project.worktree.relative(cwd)
    if storable(folder).encode() != folder:
        raise UsageError("the folder's name is not UTF-8, so it cannot be recorded")
    checks = project.config.checks.values()
    declared = list(project.commands.values())
    here = [command for command in declared if command.folder == folder.decode()]
    commands = [
        _typed_command(line, _argv(line, options.no_shell), folder.decode(), here)
        for line in (options.repro, *options.suites)
    ]
    if not options.suites:
        commands += [command for command, check in zip(declared, checks, strict=True) if check.required]
    if options.scenario:  # it may be a required check too, which is red until the fix
        repro = _typed_command(options.repro, tuple(shlex.split(options.repro)), folder.decode(), here)
        others = [command for command in commands[1:] if command != repro]
        commands = [scenarios.held_to(options.scenario.text, repro), *others]
    for name, command in project.commands.items():
        if command.each and command in commands:
            raise UsageError(
                f"the check {name} has `each`, so it cannot judge a fix, which could change its items; "
                "give other commands as --repro and --suite"
            )
    needed = [need.command for needs in _needs(project, commands, options.terms).values() for need in needs]
    if any(command.each and command.image for command in needed):
        raise UsageError("a needed check has `each`, whose items cannot be run under --image")
    if problems := _not_allowed(needed, options.terms):
        raise ProofRunError("; ".join(problems))
    require_recordable(project, [*commands, *needed], options.terms, cwd, env)
    return tuple(commands)


def require_recordable(
    project: Project, commands: Sequence[Command], terms: Terms, cwd: bytes, env: Mapping[str, str]
) -> None:
    """Raises if a command holds a secret, or the terms do not parse."""
    redactor = redactor_in(cwd, env)
    for command in commands:
        words = terms.placed(command).words
        if redactor.argv(words) != words:
            raise UsageError(
                f"`{shlex.join(redactor.argv(words))}` holds a literal secret; "
                "put it in a variable, and name that with --pass-env"
            )
    _check_terms(project, terms)


def _needs(project: Project, commands: Sequence[Command], terms: Terms) -> dict[int, tuple[Need, ...]]:
    """Returns the needs of each command that has some, by its index.

    A repro that is no declared check gets those of the suites, or it would test an old build. With
    `--expect-failure` it does not, since the bug may be that the build fails.
    """
    commands = list(map(scenarios.as_declared, commands))
    names = [[name for name in project.commands if project.declared(name, each)] for each in commands]
    if not names[REPRO] and not terms.expect_failure:
        names[REPRO] = [name for of_suite in names for name in of_suite]
    found = (needs_for(project, each) for each in names)
    return {
        index: tuple(replace(need, command=terms.placed(need.command)) for need in needs)
        for index, needs in enumerate(found)
        if needs
    }


def _not_allowed(commands: Sequence[Command], terms: Terms) -> list[str]:
    return [
        f"the executable {program} is not allowed by --allow-exe"
        for program in dict.fromkeys(word for each in commands for word in (each.argv[0], *each.each[:1]))
        if terms.allow_exe and program not in terms.allow_exe
    ]


def _typed_command(line: str, argv: tuple[str, ...], folder: str, declared: list[Command]) -> Command:
    """Returns the command for a line that the user typed: the declared check's, if one is the same.

    Any other line may be a narrower form of a check, so it gets the artifact patterns of all of `declared`.
    """
    artifacts = tuple(dict.fromkeys(pattern for command in declared for pattern in command.artifacts))
    same = (command for command in declared if shlex.join(command.argv) == line or command.argv == argv)
    return next(same, Command(argv, folder, artifacts=artifacts))


def _argv(line: str, no_shell: bool) -> tuple[str, ...]:
    if not line.strip():
        raise UsageError("a command is empty")
    if not no_shell:
        return "sh", "-c", line
    lexer = shlex.shlex(line, punctuation_chars=True)
    try:
        if any(set(word) <= _NEEDS_A_SHELL for word in lexer):
            raise UsageError("with --no-shell, a command cannot hold pipes, redirections or several commands")
        return tuple(shlex.split(line))
    except ValueError as error:
        raise UsageError(f"a command cannot be split into words: {str(error).lower()}") from None


def _check_terms(project: Project, terms: Terms) -> None:
    if terms.setup and not terms.image:
        raise UsageError("--setup needs --image, since it runs in a container")
    if terms.image and terms.require_tools:
        raise UsageError("--require-tool looks on this machine, so it says nothing with --image")
    try:
        Classifier(project.name, terms.test_globs)
        re.compile(terms.expect_failure or "")
    except ConfigError as error:
        raise UsageError(f"--test-glob: {error}") from None
    except re.error as error:
        raise UsageError(f"--expect-failure is not a regular expression: {error}") from None


def secrets_to_withhold(terms: Terms, env: Mapping[str, str]) -> frozenset[str]:
    """Returns the variables that a fix's commands do not inherit, however short their values are."""
    return frozenset(filter(names_a_secret, env)) - {*terms.pass_env, *terms.require_env}


def require_readiness(
    project: Project, commands: tuple[Command, ...], terms: Terms, env: Mapping[str, str]
) -> None:
    """Raises if a variable, tool or image is missing, a program is not allowed, or a path is unmerged."""
    root, path = project.worktree.root, env.get("PATH", os.defpath)
    problems = [f"the variable {name} is not set" for name in terms.require_env if not env.get(name)]
    folder = os.path.join(root, commands[0].folder.encode())
    problems += [
        f"the tool {tool} is not on PATH" for tool in terms.require_tools if not resolve(tool, folder, path)
    ]
    problems += _not_allowed(commands, terms)
    for image in sorted({terms.placed(command).image for command in commands} - {""}):
        try:
            Engine(env).image(image)
        except ContainerError as error:
            problems.append(str(error))
    unmerged = dict.fromkeys(
        line.partition(b"\t")[2] for line in git.ask(root, "ls-files", "-uz").split(b"\0") if line
    )
    if unmerged:
        problems.append(f"there are unmerged paths: {some_of([storable(name) for name in unmerged])}")
    if problems:
        raise ProofRunError("; ".join(problems))


def require_readable(tree: Node) -> None:
    if tree.unreadable:
        raise ProofRunError(f"cannot read {some_of([storable(path) for path in tree.unreadable])}")


def require_revision(project: Project, revision: str | None) -> None:
    if revision is not None:
        git.ask(project.worktree.root, "rev-parse", "--verify", "--end-of-options", revision + "^{commit}")


def snapshot(
    project: Project,
    archive: Archive,
    commands: tuple[Command, ...],
    options: messages.FixInit,
    head: str | None,
    now: Node,
    suites_detected: bool,
) -> tuple[FixOpened, Node]:
    """Archives the unfixed tree, and returns the record of a new fix along with that tree."""
    require_readable(now)
    base, unfixed, committed = None, now, None
    if options.base is not None:
        base, unfixed = archive.revision(options.base, now)
    elif head and (at_head := archive.revision(head, now)[1]).digest != now.digest:
        archive.keep(at_head)
        committed = at_head.digest.hex()
    archive.keep(unfixed)
    if options.scenario:
        project.worktree.log.data.keep_output(options.scenario.text)
    opened = FixOpened(
        fix=os.urandom(8).hex(),
        project=project.name,
        commands=tuple(options.terms.placed(command) for command in commands),
        terms=options.terms,
        unfixed=unfixed.digest.hex(),
        base=base,
        committed=committed,
        nested=nested_project(now, project.name, commands[REPRO]),
        needs=_needs(project, commands, options.terms),
        suites_detected=suites_detected,
    )
    return opened, unfixed
