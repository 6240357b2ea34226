"""Has the Python, Node and git processes of a run report themselves, into a folder of the run's own."""

import json
import os
import shutil
from collections.abc import Mapping

INSTALLED_HOOKS = os.path.join(os.path.dirname(__file__), "hooks")
REPORTS_VARIABLE = "PROOFRUN_REPORTS"
GIT_TRACE = "git-trace"
_OF_AN_OUTER_RUN = (
    "PROOFRUN_INSIDE_TESTS",
    "PROOFRUN_REPORT_READS",
    "PROOFRUN_REPORT_USES",
    "PYTEST_CURRENT_TEST",
    "NODE_TEST_CONTEXT",
)


def with_hooks(
    env: Mapping[str, str],
    reports: str,
    can_see_installation: bool,
    reads_under: bytes | None = None,
    uses_under: bytes | None = None,
) -> dict[str, str]:
    # The installed hooks are best: their bytecode is cached, and they outlast a server that the run leaves.
    hooks = INSTALLED_HOOKS if can_see_installation else shutil.copytree(INSTALLED_HOOKS, f"{reports}/hooks")
    require = f"--require {json.dumps(os.path.join(hooks, 'node_process.cjs'), ensure_ascii=False)}"
    return {name: value for name, value in env.items() if name not in _OF_AN_OUTER_RUN} | {
        REPORTS_VARIABLE: reports,
        "PYTHONPATH": os.pathsep.join(filter(None, [os.path.join(hooks, "python"), env.get("PYTHONPATH")])),
        "NODE_OPTIONS": f"{require} {env.get('NODE_OPTIONS', '')}".strip(),
        "GIT_TRACE2_EVENT": os.path.join(reports, GIT_TRACE),
        "GIT_TRACE2_EVENT_NESTING": "1",
        **({"PROOFRUN_REPORT_READS": os.fsdecode(reads_under)} if reads_under else {}),
        **({"PROOFRUN_REPORT_USES": os.fsdecode(uses_under)} if uses_under else {}),
    }
