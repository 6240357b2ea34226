"""The parts of the layout that import-linter cannot see."""

import ast
import re
from importlib import import_module
from typing import get_type_hints

import pytest

from proofrund import dispatch, protocol
from proofrund.kernel.requester import ExportRequester, JobRequester, LocalRequester, Requester
from tests.support import ROOT

POSIX_ONLY = re.compile(
    r"os\.(environb|fork|get(e?[ug]id|pgrp|priority)|kill|killpg|mkfifo|openpty|set_blocking|setsid|tc\w+"
    r"|O_(DIRECTORY|NOCTTY|NOFOLLOW|NONBLOCK|PATH))"
    r"|signal\.(SIG(?!INT|TERM|_)\w+|alarm|pthread_\w+|setitimer)"
    r"|_?socket\.(AF_UNIX|MSG_DONTWAIT|SCM_RIGHTS|SO_PEERCRED|recv_fds|send_fds)"
    r"|dir_fd|pass_fds|preexec_fn|start_new_session"
)
HOST = ("proofrund/kernel/host/", "proofrun_cli/host/", "proofrund/wire.py")
GIVEN = {
    dispatch.QUESTION: Requester,
    dispatch.JOB: JobRequester,
    dispatch.EXPORT: ExportRequester,
    dispatch.LOCAL: LocalRequester,
}


def posix_calls(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Attribute | ast.keyword):
            name = ast.unparse(node) if isinstance(node, ast.Attribute) else node.arg or ""
            if POSIX_ONLY.fullmatch(name):
                yield name


def test_only_the_host_packages_make_posix_only_calls():
    users = {str(path.relative_to(ROOT)) for path in ROOT.glob("proofrun*/**/*.py") if any(posix_calls(path))}
    assert "proofrund/kernel/host/process.py" in users
    assert {path for path in users if not path.startswith(HOST)} == set()


@pytest.mark.parametrize("name", dispatch.ROUTES)
def test_a_handler_takes_its_message_and_what_its_route_gives(name):
    route = dispatch.ROUTES[name]
    module, function = route.handler.split(":")
    message, requester, _ = get_type_hints(getattr(import_module(f"proofrund.{module}"), function)).values()
    assert message is dispatch.message_class(name)
    assert issubclass(GIVEN[route.kind], requester)


def concrete_kinds(base):
    return [leaf for kind in base.__subclasses__() for leaf in concrete_kinds(kind) or [kind]]


def test_every_message_has_a_route():
    for path in ROOT.glob("proofrund/*/messages.py"):
        import_module(f"proofrund.{path.parent.name}.messages")
    names = sorted(kind.__name__ for kind in concrete_kinds(protocol.Message))
    assert names == sorted([*dispatch.ROUTES, *protocol.DAEMON_MESSAGES])
