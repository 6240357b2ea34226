"""Finds podman or Docker, asks it about images, and builds the command line that starts a container."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from proofrund.kernel.config.image_names import ADVICE, is_image_name
from proofrund.kernel.context import images
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import ownership
from proofrund.kernel.host.limits import highest_limits
from proofrund.kernel.text import printable

ENGINES = ("podman", "docker")
_MEMORY, _MAX_PROCESSES = "4g", 2048
_HIGHEST_LIMIT = 32768  # podman lowers its own limit on processes to the kernel's pid_max, often this
_PATIENCE_SECONDS = 60
_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# The mark tells the engine's own failure from a command that exits with the same code.
_MARK_AND_RUN = ': >"$1" && shift && exec "$@"'


class ContainerError(ProofRunError):
    """A command could not be run in its container. The message gives the remedy."""


class Image(NamedTuple):
    id: str
    env: dict[str, str]


class Mount(NamedTuple):
    source: bytes | None
    """None for an empty folder in memory."""
    is_writable: bool = False
    is_ours: bool = True
    """Whether SELinux may relabel it."""


class Container(NamedTuple):
    name: str
    image: Image
    folder: bytes
    env: Mapping[str, str]
    mounts: Mapping[bytes, Mount]
    """By the path inside."""
    started_mark: bytes
    has_network: bool = False


class _Config(msgspec.Struct, rename="pascal"):
    env: list[str] | None = None


class _Driver(msgspec.Struct, rename="pascal"):
    data: dict[str, str] | None = None


class _Inspected(msgspec.Struct, rename="pascal"):
    id: str
    config: _Config | None = None
    graph_driver: _Driver | None = None


class Engine:
    def __init__(self, env: Mapping[str, str]) -> None:
        """`env` is the caller's. The engine's client gets it, and the container does not."""
        chosen = env.get("PROOFRUN_ENGINE")
        if chosen and chosen not in ENGINES:
            raise ContainerError(f"PROOFRUN_ENGINE cannot be {printable(chosen)}; use podman or docker")
        names = [chosen] if chosen else ENGINES
        paths = {name: shutil.which(name, path=env.get("PATH", os.defpath)) for name in names}
        found = [(name, path) for name, path in paths.items() if path]
        if not found:
            raise ContainerError(
                f"`image` needs {' or '.join(names)}, and there is none on PATH; "
                "install it, as with `apt install podman`"
            )
        self.name, self.path, self.env = found[0][0], os.path.abspath(found[0][1]), env

    def version(self) -> str:
        return printable(self._ask("--version").stdout.strip())

    def image(self, name: str) -> Image:
        """Looks the image up, and notes the answer for statuses. It never pulls."""
        if not is_image_name(name):
            raise ContainerError(f"{printable(name)} is not an image's name; {ADVICE}")
        done = self._ask("image", "inspect", "--", name)
        if done.returncode:
            if (health := self._ask("version")).returncode:
                raise ContainerError(
                    f"{self.name} does not work: {last_line(health.stderr)}; "
                    f"start or repair it, until `{self.name} version` succeeds"
                )
            images.remember(name, images.Sighting(""))
            raise ContainerError(f"the image {name} is not here; get it with `{self.name} pull {name}`")
        try:
            [found] = msgspec.json.decode(done.stdout, type=list[_Inspected])
        except (msgspec.DecodeError, ValueError) as error:
            raise ContainerError(f"cannot read what {self.name} says about {name}: {error}") from None
        image_id = found.id.removeprefix("sha256:")
        layer = ((found.graph_driver and found.graph_driver.data) or {}).get("UpperDir", "")
        index = images.index_listing(image_id, layer) if self.name == "podman" else b""
        settings = (each.partition("=") for each in (found.config and found.config.env) or ())
        env = {"PATH": _DEFAULT_PATH} | {variable: value for variable, _, value in settings}
        images.remember(name, images.Sighting(image_id, index, env))
        return Image(image_id, env)

    def image_to_run(self, name: str) -> Image:
        """Spares the question where it can, since that takes a fifth as long as starting a container."""
        seen = images.confirmed(name) if self.name == "podman" else None
        return Image(seen.id, seen.env) if seen else self.image(name)

    def command_line(self, container: Container, argv: Sequence[str]) -> list[str]:
        """Every value is joined to its flag, and the image goes by its id, so none can become a flag."""
        memory = self.env.get("PROOFRUN_CONTAINER_MEMORY") or _MEMORY
        if not re.fullmatch("[1-9][0-9]*[mg]", memory):
            raise ContainerError(f"PROOFRUN_CONTAINER_MEMORY cannot be {printable(memory)}; write 512m or 8g")
        flags = [
            *("--rm", "--init", "--pull=never", "--log-driver=none", f"--name={container.name}"),
            *("--cap-drop=ALL", "--security-opt=no-new-privileges", f"--user={self._user()}"),
            *("--read-only", "--tmpfs=/tmp:rw,exec,mode=1777", "--shm-size=512m"),
            *(f"--memory={memory}", f"--memory-swap={memory}", f"--pids-limit={_MAX_PROCESSES}"),
            # An engine's own defaults may be above what it is allowed to set.
            *(f"--ulimit={name}={n}:{n}" for name, n in highest_limits(_HIGHEST_LIMIT).items()),
            *(() if container.has_network else ("--network=none",)),
            *(("--http-proxy=false",) if self.name == "podman" else ()),
            *(_mount_flag(place, mount) for place, mount in sorted(container.mounts.items())),
            *(self._variable_flag(name, value) for name, value in container.env.items()),
            *(f"--workdir={os.fsdecode(container.folder)}", "--entrypoint=/bin/sh"),
        ]
        script = "-c", _MARK_AND_RUN, "sh", os.fsdecode(container.started_mark)
        return [self.path, "run", *flags, container.image.id, *script, *argv]

    def _variable_flag(self, name: str, value: str) -> str:
        """A variable of the caller's goes by name, which keeps its value out of the list of processes."""
        return (
            f"--env={name}"
            if name.isidentifier() and self.env.get(name) == value
            else f"--env={name}={value}"
        )

    def _user(self) -> str:
        """Returns the ids inside that are this user's outside, so that what a command writes is ours."""
        if self.name == "podman" or not ownership.user_id():
            return "0:0"
        is_rootless = b"rootless" in self._ask("info", "--format={{.SecurityOptions}}").stdout
        return "0:0" if is_rootless else f"{ownership.user_id()}:{ownership.group_id()}"

    def _ask(self, *words: str) -> "subprocess.CompletedProcess[bytes]":
        try:
            return subprocess.run(
                [self.path, *words],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd="/",
                env=self.env,
                timeout=_PATIENCE_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise ContainerError(f"{self.name} gave no answer in {_PATIENCE_SECONDS} s; restart it") from None


def _mount_flag(place: bytes, mount: Mount) -> str:
    if mount.source is None:
        return f"--tmpfs={_mountable(place)}:rw,exec,mode=1777"
    options = ("rw" if mount.is_writable else "ro") + ",z" * mount.is_ours
    return f"--volume={_mountable(mount.source)}:{_mountable(place)}:{options}"


def _mountable(path: bytes) -> str:
    if b":" in path:
        raise ContainerError(f"a container cannot mount {printable(path)}; use a path without a colon")
    return os.fsdecode(path)


def last_line(output: bytes) -> str:
    return printable(output.strip().rpartition(b"\n")[2][-500:]) or "it says nothing"
