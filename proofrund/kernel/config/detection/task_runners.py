"""Detects checks among the targets of make, just and Task. It only reads, as even `make -n` runs commands."""

import re
from collections.abc import Mapping
from dataclasses import replace

from proofrund.kernel.config.detection.detected import DetectedCheck, Kind
from proofrund.kernel.config.detection.folder import Folder, strings, table
from proofrund.kernel.config.detection.tasks import Task, chosen_tasks, is_run_by_ci

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
JUSTFILES = ("justfile", "Justfile", ".justfile")
TASKFILES = tuple(
    f"{name}{dist}.{end}"
    for dist in ("", ".dist")
    for name in ("Taskfile", "taskfile")
    for end in ("yml", "yaml")
)
_MORE_NAMES: dict[Kind, tuple[str, ...]] = {"build": ("all",), "test": ("check",)}
_RECIPE = r"^@?([\w-]+)([^:\n]*):(?!=)(.*)((?:\n(?:[ \t].*)?$)*)"
_RULE = r"^([^\t\n#:=][^\n#:=]*)::?(?!:*=)(.*(?:\n\t.*)*)"
_VARIABLE = r"^(\w+) *[:?]*= *([^#\n]*)"
_COMPILER_OUTPUT = (
    r"^\t[ @-]*(?:\$[({](?:CC|CXX)[)}]|g?cc|g\+\+|clang|go build)(?: [^\n;&|]*)? -o +([^\s;&|]+)"
)
# Narrow on purpose: a pattern that also matched source files would hide their edits.
_BUILD_OUTPUT = r"(?:\w[\w.-]*/)*(?:\.?\w[\w.-]*|\*\.(?:o|a|d|so|out|gcda|gcno|class|log))"


def make(folder: Folder) -> list[DetectedCheck]:
    makefile = folder.text(*MAKEFILES).replace("\\\n", " ")
    rules: dict[str, str] = {}
    for targets, recipe in re.findall(_RULE, makefile, re.MULTILINE):
        for target in targets.split():
            rules[target] = rules.get(target, "") + recipe + "\n"
    variables = dict(re.findall(_VARIABLE, makefile, re.MULTILINE))
    tasks = {}
    for target, rule in rules.items():
        needs, _, recipe = _expanded(rule, variables).partition("\n")
        tasks[target] = Task(f"{needs.partition(';')[2]}\n{recipe}", tuple(needs.split()))
    return _checks(folder, "make", tasks, _build_outputs(folder, makefile, rules))


def just(folder: Folder) -> list[DetectedCheck]:
    tasks = {
        name: Task(body, tuple(re.findall(r"[\w-]+", needs.partition("#")[0])))
        for name, parameters, needs, body in re.findall(_RECIPE, folder.text(*JUSTFILES), re.MULTILINE)
        # A recipe with a required parameter cannot run by its name alone.
        if not re.sub(r"""[$+*]?[\w-]+ *= *(?:"[^"]*"|'[^']*'|\S+)|\*\$?[\w-]+""", "", parameters).strip()
    }
    return _checks(folder, "just", tasks)


def task(folder: Folder) -> list[DetectedCheck]:
    tasks, may_skip = {}, False
    for name, body in table(folder.yaml(*TASKFILES), "tasks").items():
        listed = [table(body).get(key) for key in ("cmds", "cmd")] if table(body) else [body]
        steps = [step for each in listed for step in (each if isinstance(each, list) else [each])]
        lines = [line for step in steps for line in strings(table(step).get("cmd", step))]
        deps = table(body).get("deps")
        needs = [
            *strings(deps),
            *(table(each).get("task") for each in (*steps, *(deps if isinstance(deps, list) else ()))),
        ]
        watch = ["task --watch"] if table(body).get("watch") == "true" else []
        tasks[name] = Task("\n".join(lines + watch), tuple(strings(needs)))
        may_skip = may_skip or not {"sources", "status"}.isdisjoint(table(body))
    if not may_skip:
        return _checks(folder, "task", tasks)
    # Task passes a task that it holds to be up to date without running it, even if `sources` misses a file.
    checks = _checks(folder, "task", tasks, ("/.task/",))
    return [replace(check, command=(*check.command, "--force")) for check in checks]


def _checks(
    folder: Folder, runner: str, tasks: Mapping[str, Task], caches: tuple[str, ...] = ()
) -> list[DetectedCheck]:
    chosen = chosen_tasks(folder, runner, tasks, _MORE_NAMES)
    for kind in ("types", "lint"):
        if kind in chosen and folder.ci and not is_run_by_ci(folder, runner, tasks, chosen[kind].name):
            folder.leave_out(f"{runner} {chosen.pop(kind).name}", "CI does not run it, so it may not pass")
    # make skips what is up to date. The others would build again.
    started = chosen["test"].reached if "test" in chosen else []
    if runner != "make" and "build" in chosen and chosen["build"].name in started:
        del chosen["build"]
    built_by = (".",) if "build" in chosen and chosen["build"].name not in started else ()
    return [
        DetectedCheck(kind, runner, (runner, each.name), caches, built_by=built_by if kind == "test" else ())
        for kind, each in chosen.items()
    ]


def _expanded(text: str, variables: Mapping[str, str]) -> str:
    return re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0]).strip(), text)


def _build_outputs(folder: Folder, makefile: str, rules: dict[str, str]) -> tuple[str, ...]:
    """Returns ignore patterns for what `make clean` removes, and for what a compiler is told to write."""
    variables = {"RM": "rm"} | dict(re.findall(_VARIABLE, makefile, re.MULTILINE))
    recipe = _expanded(rules.get("clean", ""), variables)
    recipe = re.sub(r"\$[({][^\n]*[)}]", "$", recipe)
    removals = re.findall(r"(?:^\t|;)[ @-]*rm +([^;&|#\n]*)", recipe, re.MULTILINE)
    outputs = [
        output.replace("$@", target)
        for target, rule in rules.items()
        for output in re.findall(_COMPILER_OUTPUT, rule, re.MULTILINE)
    ]
    words = (word.removeprefix("./") for word in " ".join(removals + outputs).split())
    patterns = [f"/{word}" for word in words if re.fullmatch(_BUILD_OUTPUT, word.rstrip("/"))]
    if any(
        next(folder.path.glob(sources), None) for sources in ("*.c", "*.cc", "*.cpp", "src/*.c", "src/*.cpp")
    ):
        patterns.append("*.o")
    return tuple(dict.fromkeys(patterns))
