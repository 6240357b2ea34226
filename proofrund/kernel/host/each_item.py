"""Discovers a check's items, and runs its command for each one.

It is a script that needs only the standard library. The runner starts it like any command, so one timeout,
one process group and one sandbox cover all the items. It only writes down what happened, in a folder:

- `skip` is given to it: the items not to run, one a line.
- `problem` says why the discovery gave no list. Otherwise `items` has them, one a line.
- `ended` gains a line for each item: its index, and its exit code or a word for why it was not run.
"""

import os
import signal
import sys

PLACEHOLDER = "{}"
MAX_ITEMS = 100_000
MAX_MEGABYTES = 16
SKIPPED, LIKE_AN_OPTION, LIKE_CODE = "skipped", "option", "code"
_COULD_NOT_START = 127
_PLAIN = bytes(c for c in range(256) if c > 127 or chr(c).isalnum()) + b"_@%+=:,./-"


class _NoListError(Exception):
    pass


class _Driver:
    def __init__(self, folder: str, env: dict[bytes, bytes]) -> None:
        self.stopped_by = 0
        self._folder, self._env = folder, env
        self._nothing = os.open(os.devnull, os.O_RDONLY)

    def stop(self, number: int, _: object) -> None:
        """The whole group got the signal, so the items that are running are left to end by themselves."""
        self.stopped_by = number

    def discover(self, argv: list[bytes]) -> list[bytes]:
        reader, writer = os.pipe()
        try:
            pid = self._start(argv, {1: writer})
        except OSError as error:
            raise _NoListError(f"`each` could not start: {error.strerror}") from None
        os.close(writer)
        with open(reader, "rb") as pipe:
            listing = pipe.read((MAX_MEGABYTES << 20) + 1)
        if len(listing) > MAX_MEGABYTES << 20:
            os.kill(pid, signal.SIGKILL)
            raise _NoListError(f"`each` printed over {MAX_MEGABYTES} MB")
        if code := _exit_code(os.waitpid(pid, 0)[1]):
            raise _NoListError(f"`each` failed with exit {code}, so its list may be incomplete")
        if self.stopped_by:
            raise _NoListError("`each` was cut short")
        if b"\0" in listing:
            raise _NoListError("`each` printed a NUL; it must print one item a line")
        lines = (line.removesuffix(b"\r") for line in listing.removeprefix(b"\xef\xbb\xbf").split(b"\n"))
        items = list(dict.fromkeys(line for line in lines if line.strip()))
        if len(items) > MAX_ITEMS:
            raise _NoListError(f"`each` listed over {MAX_ITEMS:,} items")
        return items

    def run(self, argv: list[bytes], items: list[bytes], jobs: int, hazards: list[str]) -> None:
        with open(f"{self._folder}/skip", "rb") as file:
            skip = set(file.read().split(b"\n"))
        running: dict[int, tuple[int, int | None]] = {}
        with open(f"{self._folder}/ended", "wb", buffering=0) as ended:

            def note(index: int, how: int | str) -> None:
                ended.write(f"{index} {how}\n".encode())

            def finish_one() -> None:
                pid, status = os.wait()
                index, output = running.pop(pid)
                if output is not None:
                    _print_and_close(output)
                if self.stopped_by:
                    return _say(items[index], "cut short")
                note(index, code := _exit_code(status))
                return _say(items[index], f"exit {code}") if code else None

            to_run = []
            for index, item in enumerate(items):
                if reason := SKIPPED if item in skip else _hazard(item, hazards):
                    note(index, reason)
                else:
                    to_run.append(index)
            for index in to_run:
                if len(running) == jobs:
                    finish_one()
                if self.stopped_by:
                    break
                output = self._nameless_file() if jobs > 1 else None
                words = [word.replace(PLACEHOLDER.encode(), items[index]) for word in argv]
                try:
                    pid = self._start(words, {} if output is None else {1: output, 2: output})
                    running[pid] = index, output
                except OSError as error:
                    note(index, _COULD_NOT_START)
                    _say(items[index], f"cannot start {_quoted(words[0])}: {error.strerror}")
                    if output is not None:
                        os.close(output)
            while running:
                finish_one()

    def write(self, name: str, data: bytes) -> None:
        """The file appears whole or not at all, so a list that was cut short is never read."""
        with open(f"{self._folder}/new", "wb") as file:
            file.write(data)
        os.rename(file.name, f"{self._folder}/{name}")

    def _nameless_file(self) -> int:
        file = os.open(path := f"{self._folder}/output", os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        os.unlink(path)
        return file

    def _start(self, argv: list[bytes], outputs: dict[int, int]) -> int:
        streams = [(os.POSIX_SPAWN_DUP2, ours, its) for its, ours in {0: self._nothing, **outputs}.items()]
        ignored_by_python = signal.SIGPIPE, signal.SIGXFSZ
        return os.posix_spawnp(argv[0], argv, self._env, file_actions=streams, setsigdef=ignored_by_python)


def _hazard(item: bytes, hazards: list[str]) -> str:
    """Returns why the command would not take this item for a name, or "" if it would."""
    if LIKE_AN_OPTION in hazards and item.startswith(b"-"):
        return LIKE_AN_OPTION
    return LIKE_CODE if LIKE_CODE in hazards and not is_plain(item) else ""


def is_plain(text: bytes) -> bool:
    """True if it has no space, quote, bracket or other character that could end a name in a script."""
    return not text.translate(None, _PLAIN)


def _exit_code(status: int) -> int:
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def _print_and_close(output: int) -> None:
    with open(output, "rb", buffering=0) as file:
        file.seek(0)
        while chunk := file.read(1 << 16):
            sys.stdout.buffer.write(chunk)
    sys.stdout.buffer.flush()


def _quoted(word: bytes) -> str:
    return repr(word.decode(errors="surrogateescape"))


def _say(item: bytes, what: str) -> None:
    os.write(2, f"proofrun: item {_quoted(item)}: {what}\n".encode())


def main(folder: str, jobs: str, hazards: str, locale: str, length_of_each: str, *words: str) -> None:
    # Python sets LC_CTYPE as it starts in the C locale, and the commands must not inherit that.
    env = {name: value for name, value in os.environb.items() if name != b"LC_CTYPE"}
    driver = _Driver(folder, env | ({b"LC_CTYPE": os.fsencode(locale)} if locale else {}))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, driver.stop)
    argv = list(map(os.fsencode, words))
    try:
        items = driver.discover(argv[: int(length_of_each)])
    except _NoListError as problem:
        return driver.write("problem", str(problem).encode())
    driver.write("items", b"\n".join(items))
    return driver.run(argv[int(length_of_each) :], items, int(jobs), hazards.split())


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:  # the items with no ending then count as not told
        sys.exit(f"proofrun: cannot keep track of the items: {error.strerror}")
