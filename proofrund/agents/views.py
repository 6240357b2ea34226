"""Describes the end of a turn in the words that the agent and its user see."""

import shlex
from collections.abc import Collection, Iterator, Mapping

from proofrund.agents.turn_rules import AS_IT_STOOD, Seen, Situation
from proofrund.agents.turns import TurnEnding
from proofrund.checks import reasons
from proofrund.checks.overview import CheckStatus, Overview, explain
from proofrund.checks.status import Status
from proofrund.guards import views as guard_views
from proofrund.kernel.text import command_line, printable, some_of
from proofrund.kernel.worktree import UNDECLARED


def situation(ending: TurnEnding, cwd: bytes, env: Mapping[str, str], told: Collection[str]) -> Situation:
    checks = list(_checks(ending, cwd, env))
    return Situation(ending.files_changed, checks, ending.now.fix, ending.open_tasks, told)


def lost_tests_notice(ending: TurnEnding) -> list[str]:
    where = f"in {printable(ending.now.project.name)}/, " if ending.now.project.name else ""
    return [f"{where}{lost}" for lost in ending.lost_tests]


def guard_objections(ending: TurnEnding) -> list[str]:
    hits = guard_views.flagged(ending.guards)
    return [f"Guards flag these changed lines:\n{guard_views.first_hits(hits)}"] if hits else []


def flagged_lines(ending: TurnEnding) -> list[str]:
    places = [printable(f"{hit.file}:{hit.line} ({hit.guard})") for hit in guard_views.flagged(ending.guards)]
    return [f"guards flag {some_of(places)}"] if places else []


def guard_notice(ending: TurnEnding) -> list[str]:
    """The user hears of new exemptions, since the agent may have written them."""
    exempt = list(dict.fromkeys(str(hit) for each in ending.guards for hit in each.exempt))
    listed = [some_of(exempt, limit=10)] if exempt else []
    return [*flagged_lines(ending), *guard_views.problems(ending.guards), *listed]


def weakening_notice(ending: TurnEnding, cwd: bytes) -> list[str]:
    if ending.config_error:
        return [f"{_unreadable(ending.config_error)}, so its checks are judged as they stood"]
    approve = f"`{_cd_prefix(ending, cwd)}proofrun accept-config`"
    return [
        f"{printable(name)} is judged as it stood ({how}), until you approve with {approve}"
        for name, how in ending.weakened.items()
    ]


def _unreadable(config_error: str) -> str:
    return f"the config has an error: {printable(config_error)}"


def _cd_prefix(ending: TurnEnding, cwd: bytes) -> str:
    """Returns the `cd FOLDER && ` that a command needs when `cwd` is not the project's folder."""
    folder = ending.now.project.path
    return "" if cwd == folder else f"cd {printable(shlex.quote(folder.decode(errors='replace')))} && "


def _checks(ending: TurnEnding, cwd: bytes, env: Mapping[str, str]) -> Iterator[Seen]:
    cd_prefix = _cd_prefix(ending, cwd)
    for check in ending.now.checks:
        receipt = check.standing.receipt
        argv = "" if check.declared or not receipt else f" -- {command_line(receipt.command)}"
        if check.name not in ending.weakened or check.gates:
            yield _seen(
                ending.now, check, env, f"{cd_prefix}proofrun run {printable(shlex.quote(check.name))}{argv}"
            )
    if not ending.as_it_stood:
        return
    for check in ending.as_it_stood.checks:
        if check.declared:
            seen = _seen(ending.as_it_stood, check, env, f"{cd_prefix}proofrun gate")
            how = ending.weakened.get(check.name, "a check that needs it was weakened")
            change = f"{how} in the config, which only the user can accept"
            if ending.config_error:
                change = _unreadable(ending.config_error)
            yield seen._replace(
                name=seen.name + AS_IT_STOOD,
                gates=True,
                detail="; ".join(filter(None, (change, seen.detail))),
            )


def _seen(found: Overview, check: CheckStatus, env: Mapping[str, str], how_to_run: str) -> Seen:
    status, receipt, stale, *_ = check.standing
    explained = explain(found.project, check, env)
    detail = found.log_problem or reasons.cause(explained)
    if receipt and status is Status.FAIL:
        detail = reasons.account(explained) or reasons.tally(explained, limit=20) or reasons.result(receipt)
    command = " ".join((check.declared or receipt or UNDECLARED).command)
    tests = receipt.tests if receipt and not stale else None
    project = printable(found.project.name)
    name, code = printable(check.name), check.subject.digest.hex()
    return Seen(name, status, check.gates, command, tests, detail, how_to_run, project, code, check.canary)
