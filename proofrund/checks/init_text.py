"""Words what `init` found, what it did not take, and what to type next."""

from proofrund.checks.init import install_steps
from proofrund.kernel.config.detection import DetectedCheck, Survey
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.text import command_line, printable, some_of

_MAX_LINES, _MAX_WIDTH = 12, 160


def findings(found: Survey, missing: list[str]) -> str:
    width = max((len(check.name) for check in found.checks), default=0)
    declared = [f"{check.name:<{width}}  {_shown(check)}" for check in found.checks]
    text = _section("It declares:", declared) or "No checks were detected.\n"
    text += _section("Not taken:", [f"{command}: {why}" for command, why in found.left_out.items()])
    in_ci = [f"{each.line}  ({each.file.rpartition('/')[2]})" for each in found.only_in_ci]
    text += _section("Seen in CI, and not taken as written:", in_ci)
    text += _section("Not installed here:", missing)
    steps = "".join(f"  {step}\n" for step in install_steps(found.checks))
    return text + (steps and f"\nIn a new clone or worktree, first run:\n{steps}")


def containers(found: Survey) -> str:
    pulls = [f"podman pull {image}" for image in dict.fromkeys(c.image for c in found.checks) if image]
    outside = [check.name for check in found.checks if not check.image]
    return _section("Get the images, with podman or docker:", pulls) + _section(
        "No official image is known for these, so they run outside a container:", outside
    )


def warning(found: Survey) -> str:
    files = found.tests_not_run
    count = "1 test file" if len(files) == 1 else f"{len(files)} test files"
    return (
        f"\nWARNING: found {count} and no way to run {'it' if len(files) == 1 else 'them'}: "
        f"{printable(some_of(files))}\n"
        f"A PASS says nothing about these tests until you declare their command in {CONFIG_NAME}.\n"
    )


def next_steps(found: Survey) -> str:
    steps = [
        ("proofrun run-all", "run the checks and sign their results"),
        ("proofrun status", "see which results still hold, after any edit"),
    ]
    if any(check.kind == "test" for check in found.checks):
        steps.append(("proofrun gate", "rerun only what is not PASS, before a commit or in CI"))
    else:
        steps.insert(0, (f"${{EDITOR:-vi}} {CONFIG_NAME}", "declare the command that runs your tests"))
    width = max(len(command) for command, _ in steps)
    return _section("Next:", [f"{command:<{width}}  # {purpose}" for command, purpose in steps])


def _shown(check: DetectedCheck) -> str:
    if check.tool == "pre-commit":
        return "pre-commit run --all-files, in a temporary copy"
    is_script = check.command[:2] == ("sh", "-c")
    return check.command[2].removesuffix(' "$@"') if is_script else command_line(check.command)


def _section(title: str, lines: list[str]) -> str:
    shown = [printable(line) for line in lines[:_MAX_LINES]]
    shown = [line if len(line) <= _MAX_WIDTH else f"{line[:_MAX_WIDTH]}..." for line in shown]
    if len(lines) > len(shown):
        shown.append(f"and {len(lines) - len(shown)} more")
    return f"\n{title}\n" + "".join(f"  {line}\n" for line in shown) if lines else ""
