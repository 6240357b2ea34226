"""Carries out `push` and `pull`."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from proofrund.kernel.errors import GitError, ProofRunError, failure
from proofrund.kernel.host import git
from proofrund.kernel.log.folders import keys_of
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.keys import KEYS_NAME, SigningKey, load_or_make_key, parse_public_keys
from proofrund.kernel.log.trust import trusted_keys
from proofrund.kernel.requester import LocalRequester
from proofrund.kernel.text import counted, printable, some_of
from proofrund.sharing import bundle, messages
from proofrund.sharing.bundle import Bundle, RefusedError
from proofrund.sharing.own_receipts import OwnReceipts
from proofrund.sharing.pulled import PulledLogs, signed_by
from proofrund.sharing.remote import NotFetchedError, Remote

MAX_UNTRUSTED_SIGNERS = 50
_ATTEMPTS = 5


def push(message: messages.Push, requester: LocalRequester) -> None:
    worktree, key = requester.worktree, load_or_make_key()
    own = OwnReceipts(worktree, key)
    if message.output:
        receipts = own.added_to(())
        with open(message.output, "wb") as file:
            file.write(bundle.pack(receipts, worktree.log.format, key, datetime.now(UTC)))
        requester.say(f"wrote {counted(len(receipts), 'receipt')} to {printable(message.output)}\n")
    else:
        requester.say(_send(own, Remote(worktree.root, message.remote), key, requester) + "\n")
    for problem in own.problems:
        requester.warn(f"left out: {problem}\n")
    if own.kept_back:
        requester.warn(
            f"left out: runs of {printable(some_of(sorted(own.kept_back)))}, whose fingerprint may cover "
            "a secret (`extra_inputs`, or a `.env` that git neither tracks nor ignores)\n"
        )


def _send(own: OwnReceipts, remote: Remote, key: SigningKey, requester: LocalRequester) -> str:
    """The same key may push from two clones, so it adds to what is there, and again if that changes."""
    log, source = requester.worktree.log, remote.as_pushed_to()
    pulled = None
    with suppress(RefusedError):
        pulled = PulledLogs(log.git_dir, log.format).load(key.public)
    commit = source.commits().get(key.public)
    for _ in range(_ATTEMPTS):
        try:
            there = _own_bundle(source, key, commit, requester) if commit else None
            earlier = [each for each in (there, pulled) if each]
            receipts = own.added_to([shared for each in earlier for shared in each.receipts])
            # A puller refuses a bundle that is not later than the one that it has.
            tick = timedelta(microseconds=1)
            now = max([datetime.now(UTC), *(each.signed_at + tick for each in earlier)])
            is_current = there and there.signed_at == max(each.signed_at for each in earlier)
            if (there and is_current and there.receipts == receipts) or not (commit or receipts):
                return "nothing new to push"
            remote.replace(key.public, commit, bundle.pack(receipts, log.format, key, now))
        except (GitError, NotFetchedError):
            before, commit = commit, source.commits().get(key.public)
            if commit == before:
                raise
        else:
            known = {each.receipt.id for each in there.receipts} if there else set()
            new = sum(each.receipt.id not in known for each in receipts)
            return f"pushed {counted(new, 'new receipt')}, signed by {key.exported}"
    raise ProofRunError("other clones keep pushing with this key; try again")


def _own_bundle(remote: Remote, key: SigningKey, commit: str, requester: LocalRequester) -> Bundle | None:
    [(signer, data)] = remote.download({key.public: commit})
    try:
        return _opened(signer, data, requester.worktree.log.format)
    except NotFetchedError:
        raise
    except RefusedError as error:
        requester.warn(f"replacing what the remote holds for your key: {failure(error)}\n")
    return None


def pull(message: messages.Pull, requester: LocalRequester) -> int:
    log, remote = requester.worktree.log, Remote(requester.worktree.root, message.remote)
    pulled, listed = PulledLogs(log.git_dir, log.format), remote.commits()
    trusted = {*keys_of(load_or_make_key()), *(key.public for key in trusted_keys())}
    known = pulled.signers()
    wanted = trusted | _listed_in(requester.worktree.root)
    strangers = sorted(listed.keys() - wanted - known)
    left_out = set(strangers[max(0, MAX_UNTRUSTED_SIGNERS - len(known - wanted)) :])
    exit_code = 0
    for signer, data in remote.download({key: listed[key] for key in sorted(listed.keys() - left_out)}):
        try:
            new = pulled.install(_opened(signer, data, log.format))
        except RefusedError as error:
            requester.warn(f"ed25519:{signer}  refused: {failure(error)}\n")
            exit_code = 1
        else:
            remark = "" if signer in trusted else " (not trusted; see `proofrun key trust`)"
            requester.say(f"ed25519:{signer}  {counted(new, 'new receipt')}{remark}\n")
    if left_out:
        requester.warn(
            f"left out {counted(len(left_out), 'signer')}: "
            f"only {MAX_UNTRUSTED_SIGNERS} are kept that you do not trust\n"
        )
    if not listed:
        requester.say("the remote has no receipts; `proofrun push` sends them\n")
    return exit_code


def _listed_in(root: bytes) -> set[str]:
    """Returns the project's own signers, whom no flood of others may crowd out. That gives them no trust."""
    with suppress(ProofRunError):
        source = git.blob(root, f"HEAD:{KEYS_NAME}".encode()) or b""
        return {key.public for key in parse_public_keys(source, KEYS_NAME)}
    return set()


def _opened(signer: str, data: bytes | RefusedError, log_format: LogFormat) -> Bundle:
    if isinstance(data, RefusedError):
        raise data
    return signed_by(signer, bundle.unpack(data, log_format))
