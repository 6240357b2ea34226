"""Runs one command in a container that sees a scratch copy, and what the command's `setup` installed."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager

from proofrund.kernel.containers import setup_cache
from proofrund.kernel.containers.engine import Container, ContainerError, Engine, Mount, last_line
from proofrund.kernel.fingerprint.tree import Lookup
from proofrund.kernel.host.container_cleanup import removing
from proofrund.kernel.host.files import contents
from proofrund.kernel.host.process import Caller, execute
from proofrund.kernel.redaction import Redactor
from proofrund.kernel.runner.capture import Capture
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.site import FileChanges, Launch, Site
from proofrund.kernel.scratch.copy import ScratchCopy, explaining_os_errors
from proofrund.kernel.scratch.dependencies import TOOL_CACHES
from proofrund.kernel.scratch.disk import create, ensure_folder, is_within, remove
from proofrund.kernel.text import command_line, printable

CACHE = "/proofrun/cache"
"""Where `setup` can write, and the command can read."""
_VARIABLES = {"HOME": "/tmp", "TMPDIR": "/tmp"}
# The image is read-only, so each of these tools is told to install into the cache.
_WITH_SETUP = {
    "PROOFRUN_CACHE": CACHE,
    "PYTHONUSERBASE": CACHE,
    "GOMODCACHE": f"{CACHE}/go",
    "GOBIN": f"{CACHE}/bin",
    "COREPACK_HOME": f"{CACHE}/corepack",
    "npm_config_prefix": CACHE,
    "UV_PYTHON_INSTALL_DIR": f"{CACHE}/uv-python",
}
_SETUP_SECONDS = 1800
_ENGINE_FAILED, _KILLED = 125, 137


class ContainerSite:
    """The `Site` for one run of a command that has an `image`."""

    can_see_installation = False

    def __init__(self, command: Command, copy: ScratchCopy, caller: Caller, closing: ExitStack) -> None:
        self.path, self.worktree_root, self.seen_root = copy.path, copy.worktree_root, copy.seen_root
        self.start = copy.start
        self._command, self._copy, self._caller, self._closing = command, copy, caller, closing
        self._engine = Engine(caller.env)
        self.image = self._engine.image_to_run(command.image)
        self.env = self.image.env | _VARIABLES
        """What the command starts with. Of the caller's variables, it has only those that were named."""
        if command.setup:
            self.env |= _WITH_SETUP | {"PATH": f"{CACHE}/bin:{self.env['PATH']}"}
        self.env |= {name: caller.env[name] for name in caller.passed_on if name in caller.env} | command.env
        self.given = {path for path, may_see in copy.dependencies().items() if may_see}
        """The files that the result rests on, even if the check's `inputs` leave them out."""
        self._mounts = {self.seen_root: Mount(self.path, True), copy.reports: Mount(copy.reports, True)}
        with explaining_os_errors():
            self._hide_undeclared()
            if command.setup:
                self._provide(self._installed())

    def launch(self, argv: Sequence[str], folder: bytes, env: Mapping[str, str]) -> Launch:
        self._copy.note_launch()
        return self._launch(argv, folder, env, self._mounts, has_network=False)

    def reports_folder(self) -> AbstractContextManager[bytes]:
        return self._copy.reports_folder()

    def changes(self) -> FileChanges:
        return self._copy.changes()

    def ended(self, exit_code: int, is_timeout: bool, output: Callable[[], bytes]) -> None:
        """Call it when the engine's client has exited. Raises if the command never started."""
        has_started = os.path.lexists(self._started_mark)
        if has_started and exit_code < _ENGINE_FAILED and not is_timeout:
            self._note_gone()
        self._closing.close()
        if not (has_started or is_timeout):
            raise ContainerError(
                f"{self._engine.name} could not start {self._command.image}: {last_line(output())}; "
                f"the image needs /bin/sh, and `{self._engine.name} run --init` must work here"
            )
        with explaining_os_errors():
            _remove_links(self._copy.reports)
        if exit_code == _KILLED and not is_timeout:
            self._caller.streams.warn(
                "proofrun: it was killed; if it ran out of memory, raise PROOFRUN_CONTAINER_MEMORY\n"
            )

    def doubt_about(self, exit_code: int) -> str | None:
        """Returns why the exit code may not be the command's. An engine can fail while the command runs."""
        if exit_code != _ENGINE_FAILED:
            return None
        return f"exit {exit_code}, which {self._engine.name} also gives when it fails itself"

    def _launch(
        self,
        argv: Sequence[str],
        folder: bytes,
        env: Mapping[str, str],
        mounts: Mapping[bytes, Mount],
        has_network: bool,
    ) -> Launch:
        engine, name = self._engine, f"proofrun-{os.urandom(8).hex()}"
        place = os.path.normpath(os.path.join(self.seen_root, folder))
        if not is_within(place, self.seen_root):
            raise ContainerError(f"the folder {printable(folder)} is outside the worktree")
        self._started_mark = self._copy.reports + b"/" + name.encode()
        env = {**env, "PWD": os.fsdecode(place)}
        container = Container(name, self.image, place, env, mounts, self._started_mark, has_network)
        words = engine.command_line(container, argv)
        self._note_gone = self._closing.enter_context(removing(engine.path, name, engine.env))
        return Launch(words, b"/", engine.env)

    def _hide_undeclared(self) -> None:
        """A copy that also serves commands outside containers holds the user's `.env` and packages."""
        hidden = {path for path in (b".git", *self._copy.dependencies()) if path not in self.given}
        for path in hidden:
            if not os.path.islink(place := self.path + b"/" + path) and os.path.exists(place):
                self._mounts[self.seen_root + b"/" + path] = _nothing(self._copy, os.path.isdir(place))
        for path in self.given:
            if source := self._copy.overlaid(path):
                self._mounts[self.seen_root + b"/" + path] = Mount(source, is_ours=False)

    def _installed(self) -> setup_cache.Installed:
        cache = setup_cache.SetupCache(self._command, self.image.id, self.env, self._copy, self.given)
        installed = cache.find() or cache.fill(self._run_setup)
        self.given |= installed.read
        return installed

    def _run_setup(self, code: bytes, cache: bytes) -> None:
        command, caller = self._command, self._caller
        caller.streams.warn(f"proofrun: setting up {command.image}, with the network on\n")
        mounts = {
            self.seen_root: Mount(code, True),
            CACHE.encode(): Mount(cache, True),
            self._copy.reports: Mount(self._copy.reports, True),
        }
        launch = self._launch(command.setup, os.fsencode(command.folder), self.env, mounts, has_network=True)
        capture = Capture()
        exit_code, _, stopped = execute(*launch, _SETUP_SECONDS, caller, lambda chunk, _: capture.add(chunk))
        redactor = Redactor({**caller.env, **self.env}, command.setup)
        output = capture.stored(redactor)
        self.ended(exit_code, stopped == "timeout", lambda: output)
        if exit_code:
            raise ContainerError(
                f"the setup `{command_line(redactor.argv(command.setup))}` failed in {command.image} "
                f"({stopped or f'exit {exit_code}'}): {last_line(output)}; correct it, and run again. "
                "It can write only to the project's folder, /tmp and $PROOFRUN_CACHE"
            )

    def _provide(self, installed: setup_cache.Installed) -> None:
        """Shows the command what `setup` left. It cannot change that for later runs."""
        self._mounts[CACHE.encode()] = Mount(installed.cache)
        code, real_copy = Lookup(self.start.tree), os.path.realpath(self.path)
        for path in installed.added:
            source, place = installed.code + b"/" + path, real_copy + b"/" + path
            seen, parent = self.seen_root + b"/" + path, os.path.dirname(place)
            if code.leaf(path) or not os.path.isdir(parent) or os.path.realpath(parent) != parent:
                continue
            if os.path.islink(source):  # as a mount, it would be followed outside the container
                remove(place)
                os.symlink(os.readlink(source), place)
            elif os.path.isdir(source):
                ensure_folder(place)
                self._mounts[seen] = Mount(source)
                if os.path.basename(path) == b"node_modules":
                    self._mounts |= {seen + b"/" + name: Mount(None) for name in TOOL_CACHES}
            else:
                remove(place)
                create(place, contents(source) or b"", os.stat(source).st_mode & 0o777)
                self._mounts.pop(seen, None)


def _remove_links(folder: bytes) -> None:
    """The reports are read outside the container, where a link would lead to the user's files."""
    ensure_folder(folder)
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                remove(entry.path)
            elif entry.is_dir():
                _remove_links(entry.path)


def _nothing(copy: ScratchCopy, is_folder: bool) -> Mount:
    """Returns an empty folder or file. A tmpfs would not do, since podman fills it with what it covers."""
    if not is_folder:
        return Mount(os.fsencode(os.devnull), is_ours=False)
    ensure_folder(folder := os.path.dirname(copy.reports) + b"/empty")
    return Mount(folder)


@contextmanager
def in_container(command: Command, site: Site, caller: Caller) -> Iterator[ContainerSite]:
    """No container outlasts the block."""
    if not isinstance(site, ScratchCopy):
        raise ContainerError(f"this cannot be done for a check that runs in the image {command.image}")
    with ExitStack() as closing:
        yield ContainerSite(command, site, caller, closing)
