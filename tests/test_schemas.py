"""schemas/ is generated from the structs. To write it anew: python -m tests.test_schemas"""

import json
from functools import reduce
from operator import or_
from pathlib import Path

import jsonschema
import msgspec
import pytest
import yaml

from proofrund import dispatch, protocol
from proofrund.attest.statements import Statement
from proofrund.browser.scenario_file import scenario_schema
from proofrund.canary.views import CanaryReport
from proofrund.checks.all_worktrees import WorktreesReport
from proofrund.checks.json_report import Report, Update
from proofrund.fix.report import FixReport
from proofrund.gate.views import GateReport
from proofrund.kernel.config.schema import config_schema
from proofrund.log_format import Record
from proofrund.tasks.exported import TaskFile

ROOT = Path(__file__).parent.parent
SENT = [name for name, route in dispatch.ROUTES.items() if route.kind is not dispatch.LOCAL]
MESSAGE = reduce(or_, map(dispatch.message_class, [*SENT, *protocol.DAEMON_MESSAGES]))
Request = msgspec.defstruct("Request", [("command", MESSAGE)], bases=(protocol.Request,), frozen=True)
STRUCTS = {
    "log-record": Record,
    "attestation": Statement,
    "report": Report,
    "watch": Update,
    "worktrees": WorktreesReport,
    "gate-report": GateReport,
    "fix-report": FixReport,
    "canary-report": CanaryReport,
    "tasks": TaskFile,
    "request": Request,
    "daemon-status": protocol.DaemonReport,
}
SCHEMAS = {"config": config_schema(), "scenario": scenario_schema()} | {
    name: {"$schema": "https://json-schema.org/draft/2020-12/schema"} | msgspec.json.schema(struct)
    for name, struct in STRUCTS.items()
}


def published(name):
    return json.loads((ROOT / f"schemas/{name}.json").read_text())


@pytest.mark.parametrize("name", SCHEMAS)
def test_published_schema_is_that_of_the_structs(name):
    assert published(name) == json.loads(json.dumps(SCHEMAS[name]))


def test_real_documents_fit_their_schemas(repo):
    repo.green()
    documents = [("report", repo.json("report")), ("daemon-status", repo.json("daemon", "status"))]
    documents += [("log-record", json.loads(line)["record"]) for line in repo.log.read_text().splitlines()]
    documents.append(("config", yaml.safe_load((ROOT / ".proofrun.yml").read_text())))
    for name, document in documents:
        assert not list(jsonschema.Draft202012Validator(published(name)).iter_errors(document))


if __name__ == "__main__":
    for name, schema in SCHEMAS.items():
        (ROOT / f"schemas/{name}.json").write_text(json.dumps(schema, indent=2) + "\n")
