"""Works out which database dbt would write, and builds a profile that lets it write no other."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from proofrund.canary.datasets.files import is_inside
from proofrund.canary.dbt.command import DbtCall
from proofrund.kernel.errors import ProofRunError


class Profile(NamedTuple):
    project_folder: bytes
    """Relative to the worktree's root, as `database` is."""
    database: bytes | None
    """None for an in-memory database."""
    pinned: bytes
    """A profiles.yml with this target alone, so that no variable or option can choose another."""
    has_settings: bool


def stays_in_copy(root: bytes, folder: bytes, path: str) -> bool:
    is_relative = not path.startswith(("/", "~")) and ":" not in path
    return is_relative and is_inside(root, os.path.join(folder, os.fsencode(path)))


def read_profile(root: bytes, folder: bytes, call: DbtCall, env: Mapping[str, str]) -> Profile:
    """Returns the profile that `call` would use. Raises if it could write outside the scratch copy.

    `folder` is where the call runs, relative to the worktree's root.
    """
    env = {**env, **call.variables}
    here = Path(os.fsdecode(os.path.join(root, folder)))

    def chosen(option: str, *short: str) -> str | None:
        variable = option.replace("-", "_").upper()
        return (
            call.option(f"--{option}", *short)
            or env.get(f"DBT_ENGINE_{variable}")
            or env.get(f"DBT_{variable}")
        )

    named = chosen("project-dir")
    candidates = [here / named] if named else [here, *here.parents]
    project = next((each for each in candidates if (each / "dbt_project.yml").is_file()), None)
    if not project or not is_inside(root, os.fsencode(project)):
        raise ProofRunError("there is no dbt_project.yml where dbt runs, inside the worktree")
    named = chosen("profiles-dir")
    candidates = [here / named] if named else [here, project, Path(env.get("HOME", "/"), ".dbt")]
    file = next((each for each in candidates if (each / "profiles.yml").is_file()), candidates[-1])
    try:
        name = chosen("profile") or _rendered(_load(project / "dbt_project.yml")["profile"], env)
        profile = _load(file / "profiles.yml")[name]
        target = chosen("target", "-t") or _rendered(profile.get("target", "default"), env)
        output = dict(profile["outputs"][target])
        database = _confine(output, root, folder, env)
    except (
        OSError,
        yaml.YAMLError,
        TemplateError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
    ) as error:
        cause = str(error).partition("\n")[0]  # later lines quote the file, which may hold a password
        raise ProofRunError(f"cannot work out dbt's database from {file}/profiles.yml: {cause}") from error
    pinned = yaml.safe_dump({name: {"target": target, "outputs": {target: output}}}).encode()
    return Profile(os.path.relpath(os.fsencode(project), root), database, pinned, "settings" in output)


def _confine(output: dict[str, Any], root: bytes, folder: bytes, env: Mapping[str, str]) -> bytes | None:
    """Rewrites each path that dbt writes as a literal path in the copy, and returns the database's path."""

    def local(written: object) -> str:
        path = _rendered(written, env)
        if os.path.isabs(path) and is_inside(root, os.fsencode(path)):
            path = os.path.relpath(path, os.fsdecode(os.path.join(root, folder)))
        if path != ":memory:" and not stays_in_copy(root, folder, path):
            shown = path.partition("?")[0]  # a token may follow
            raise ProofRunError(
                f"dbt would write corrupted data to {shown}, which is outside the scratch copy"
            )
        return path

    output["type"] = _rendered(output["type"], env)
    if output["type"] != "duckdb":
        raise ProofRunError(
            f"dbt would write corrupted data to a {output['type']} database, outside the scratch copy;"
            " give the check a DuckDB target"
        )
    for key in ("remote", "plugins", "is_ducklake"):
        if output.get(key):
            raise ProofRunError(f"with `{key}` in its profile, dbt could write outside the scratch copy")
    for attached in output.get("attach") or ():
        if attached.get("read_only") is not True:
            attached["path"] = local(attached["path"])
    if "external_root" in output:
        output["external_root"] = local(output["external_root"])
    output["path"] = local(output.get("path", ":memory:"))
    if output["path"] == ":memory:":
        return None
    return os.path.normpath(os.path.join(folder, os.fsencode(output["path"])))


def _load(file: Path) -> Any:
    return yaml.safe_load(file.read_bytes())


def _rendered(value: object, env: Mapping[str, str]) -> str:
    def env_var(name: str, default: str | None = None) -> str:
        return env[name] if default is None else env.get(name, default)

    jinja = SandboxedEnvironment(undefined=StrictUndefined)
    jinja.filters["as_text"] = str
    return jinja.from_string(str(value)).render(env_var=env_var)
