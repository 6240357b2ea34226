"""Takes out of a receipt and its context all that must stay on this machine.

What is taken out of a context leaves a mark, so the copy never matches where the original would not.
"""

from collections.abc import Collection
from hashlib import sha256

from msgspec.structs import replace

from proofrund.kernel.context.parts import ABSENT, UNSETTLED, Context, Items, Kind, Part
from proofrund.kernel.context.shared import (
    BESIDE_PROOFRUN,
    ELSEWHERE,
    IN_THE_CODE,
    NOT_SHARED,
    is_outside,
    is_private,
    platform_part,
    proofruns_packages,
    unshared_part,
)
from proofrund.kernel.dotenv_files import is_dotenv
from proofrund.kernel.log.entry import Fingerprint
from proofrund.kernel.log.records import Receipt
from proofrund.sharing.bundle import MAX_CONTEXT_BYTES, Shared

Outputs = Collection[tuple[bytes, bytes]]
"""The files whose digests may travel, each with that digest."""


def declared_outputs(context: Context) -> Outputs:
    """Returns none of a run that had a `.env`, since a build may have copied a secret from it."""
    if context.items_of(Kind.DOTENV):
        return ()
    return [item for item in context.items_of(Kind.OUTPUT).items() if not is_dotenv(_last_name(item[0]))]


def stripped_context(context: Context | None, outputs: Outputs, in_the_code: Collection[bytes]) -> bytes:
    """`in_the_code` names the `.env` files that git tracks, and that the receipt's fingerprint covers."""
    if context:
        parts = [each for part in context.parts for each in _stripped_part(part, outputs, in_the_code)]
        platform = [] if context.items_of(Kind.IMAGE) else [platform_part()]  # an image's id settles that
        if len(encoded := Context([*platform, *parts]).encoded()) <= MAX_CONTEXT_BYTES:
            return encoded
    return Context([platform_part(), unshared_part(b"a context")]).encoded()


def stripped(receipt: Receipt, context: bytes) -> Shared:
    """Names each field that travels, so that a new one stays behind."""
    copy = Receipt(
        id=receipt.id,
        project=receipt.project,
        check=receipt.check,
        command=("(not shared)",),
        invocation=receipt.invocation,
        folder=receipt.folder,
        executable=None,
        fingerprint=Fingerprint(receipt.fingerprint.head, receipt.subject),
        subject=receipt.subject,
        started_at=receipt.started_at,
        duration_ms=receipt.duration_ms,
        exit_code=receipt.exit_code,
        output="",
        failure=receipt.failure,
        tests=receipt.tests and replace(receipt.tests, failing=()),
        could_not_tell=receipt.could_not_tell,
        population=receipt.population and replace(receipt.population, named=(), items=None),
        head_moved=receipt.head_moved,
        masked=receipt.masked,
        used_packages=receipt.used_packages,
        context=sha256(context).hexdigest(),
    )
    return Shared(copy, context)


def _stripped_part(part: Part, outputs: Outputs, in_the_code: Collection[bytes]) -> list[Part]:
    kind, place, items = part.kind, part.place, part.items
    kept = {name: value for name, value in items.items() if not is_private(name)}
    match kind:
        case Kind.FOLDERS:  # it is not compared outside the worktree where the run was
            return []
        case Kind.GIT | Kind.STAGED | Kind.USED_PACKAGE | Kind.IMAGE:
            return [part]
        case Kind.PROGRAM:
            return [Part(kind, place, kept | _without_folders(items))]
        case Kind.PYTHON | Kind.NODE:
            if is_private(place):
                place = BESIDE_PROOFRUN if place == proofruns_packages() else ELSEWHERE
        case Kind.DOTENV if not is_outside(place):
            kept = {
                name: IN_THE_CODE if name in in_the_code and value != UNSETTLED else NOT_SHARED
                for name, value in kept.items()
            }
        case Kind.READ | Kind.WRITTEN | Kind.OUTPUT:
            kept = {
                name: value if value in (ABSENT, UNSETTLED) or (name, value) in outputs else NOT_SHARED
                for name, value in kept.items()
            }
        case _:
            return [unshared_part(b"a context")]
    left_behind = [unshared_part(b"a file outside the worktree")] if len(kept) < len(items) else []
    return [Part(kind, place, kept), *left_behind]


def _without_folders(programs: Items) -> Items:
    """Numbers them, since a shim and the program behind it have the same name."""
    private = sorted((_last_name(name), value) for name, value in programs.items() if is_private(name))
    return {b"%b%d/%b" % (ELSEWHERE, number, name): value for number, (name, value) in enumerate(private)}


def _last_name(path: bytes) -> bytes:
    return path.rpartition(b"/")[2]
