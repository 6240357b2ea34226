"""Finds a command's harness: the scripts that decide whether the command passes.

Editing such a script can make the command pass without fixing the bug.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from proofrund.kernel.runner.command import Command
from proofrund.kernel.sources.named_calls import MAKEFILES, PACKAGE_MANAGERS, TASK_FILES
from proofrund.kernel.sources.possible_calls import (
    PossibleCall,
    calls,
    make_recipes,
    option,
    package_scripts,
    short_lines,
    without_comments,
)

_TASK_FILES: dict[str, Sequence[str]] = {tool: (name, name.capitalize()) for tool, name in TASK_FILES.items()}
_TASK_FILES |= {"make": MAKEFILES, "rake": ("Rakefile",)}
_COMPARERS = ("grep", "diff", "cmp")
_STARTS_TESTS = re.compile(
    r"(?<![\w-])(?:pytest|unittest|doctest|jest|vitest|mocha|rspec|phpunit|ctest|bats|nextest|--test)(?![\w-])"
    r"|\b(?:go|cargo|npm|pnpm|yarn|bun|deno|make|mvnw?|gradlew?|dotnet)(?: +(?:run|-\S+))* +test\b"
    r"|(?<![\w-])(?:tests?|spec)/[\w*$]|\btest_\w+\.\w|[_.]test\.\w"
)
_ASSERTS = re.compile(
    r"\bassert|\bexpect|\b(?:diff|cmp) |\| *grep -\w*q|(?:\[|\btest) .*(?:\$\(|`| !?=+ | -eq | -ne )"
    r"|\bif\b(?! *\(?(?:__name__|require\.main)).*(?:[!=]=| in |\bnot\b|\(!)(?:.*\n){0,3}?"
    r".*(?:\b(?:exit|raise|throw|die|abort)|Exit|return 1\b)|\bexit.*[!=]="
)
_USAGE_CHECK = re.compile(r"""(?m)^.*(?:\$#|len\(sys\.argv\)|argv\.length|\[ "?\$\d"? !?=+ [^$`]*\]).*""")
_PROGRAM = re.compile(r".*\.(?:py|[cm]?[jt]s|rb|pl|php)")
_SCRIPT = re.compile(r"[^.]*|.*\.(?:(?:ba|z)?sh|mk|make|ini|env)")
_SPAWNS = re.compile(r"\b(?:subprocess|child_process|execa|system|popen|execvp?|nox)\b")
_CALLS_A_RUNNER = re.compile(r"\bpytest\.main\(|\bTextTestRunner\(")


def harness_files(
    command: Command,
    read: Callable[[bytes], bytes],
    names_in: Callable[[bytes], Iterable[bytes]] = lambda _: (),
) -> set[bytes]:
    """Returns the scripts that the command runs and the harness behind them, as paths from the root.

    Product code is left out.
    """
    harness = _Harness(read, names_in)
    harness.follow_calls(command.line, command.folder, None)
    harness.follow_mentions(command.line, command.folder)
    return {path.encode(errors="replace") for path in harness.found}


class _Harness:
    def __init__(self, read: Callable[[bytes], bytes], names_in: Callable[[bytes], Iterable[bytes]]) -> None:
        self.found: set[str] = set()
        self._read = read
        self._names_in = names_in
        self._followed: set[tuple[str, str]] = set()

    def follow_calls(self, script: str, folder: str, home: str | None) -> None:
        """Finds the called scripts whose exit code decides the outcome.

        `home` is the folder that holds the calling script, or None if the user typed the script.
        """
        if (script, folder) in self._followed:
            return
        self._followed.add((script, folder))
        made = list(calls(script, folder))
        for number, call in enumerate(made, 1):
            program, *arguments = call.words
            if program in PACKAGE_MANAGERS:
                self.follow_calls(self._package_scripts(call.folder, call.words), call.folder, call.folder)
            elif program in _TASK_FILES:
                named = option(call.words, "-f", "--file")
                names = [named] if named else _TASK_FILES[program]
                texts = [self._with_includes(_join(call.folder, name), call.folder) for name in names]
                self.follow_calls(make_recipes("\n".join(texts), arguments), call.folder, call.folder)
            else:
                for name in _scripts_of(call):
                    for path in self._files(name, call.folder, home):
                        self._follow_call(path, call, made[number:], is_typed=home is None)

    def _follow_call(
        self, path: str, call: PossibleCall, later: Sequence[PossibleCall], is_typed: bool
    ) -> None:
        """Adds the called file if it is a test, or a wrapper around one.

        A test feeds the product input and checks the result. A wrapper leaves both to what it calls.
        """
        if later and later[0].words[0] in _COMPARERS and (later[0].is_piped_to or ">" in call.words):
            return
        text, is_shell, known = without_comments(self._text(path)), self._is_shell(path), len(self.found)
        leads_to_tests = any(_STARTS_TESTS.search(" ".join(each.words)) for each in later)
        decides_exit_code = not leads_to_tests and not any(map(_checks_a_result, later))
        is_sourced = call.words[0] in (".", "source")
        if is_sourced:  # a library, unless it prepares for a runner or is itself the test
            decides = leads_to_tests or not later or "assert" in text
        else:
            asserts = bool(_ASSERTS.search(_USAGE_CHECK.sub("", text)))
            signs = decides_exit_code, not _has_input(call), asserts or (is_typed and is_shell)
            decides = sum(signs) >= 2
        if is_shell and (decides or (decides_exit_code and not is_sourced)):
            self.follow_calls(text, call.folder, posixpath.dirname(path))
        if (text or is_sourced) and (decides or len(self.found) > known):
            self.found.add(path)

    def follow_mentions(self, line: str, folder: str) -> None:
        """Finds the scripts that lead to a test runner or a test, however they are called."""
        callers: dict[str, set[str]] = {}
        starters, pending = set(), [("", line, folder)]
        while pending:
            caller, script, home = pending.pop()
            if _STARTS_TESTS.search(script):
                starters.add(caller)
            for path, inner in self._mentioned(script, folder, home):
                if path not in callers:
                    pending.append((path, inner, posixpath.dirname(path)))
                callers.setdefault(path, set()).add(caller)
        while starters:
            path = starters.pop()
            starters |= callers.pop(path, set())
            if path and posixpath.basename(path) != "package.json":  # its scripts are frozen instead
                self.found.add(path)

    def _mentioned(self, script: str, folder: str, home: str) -> Iterator[tuple[str, str]]:
        """Yields each script that this one names, with the commands in it."""
        words = dict.fromkeys(re.findall(r"[\w./*@+-]+", script))
        for place in {folder, *(call.folder for call in calls(script, folder))}:
            if not words.keys().isdisjoint(PACKAGE_MANAGERS):
                yield _join(place, "package.json"), self._package_scripts(place, [script])
            for name in (name for word in words for name in _TASK_FILES.get(word, [word])):
                if _SCRIPT.fullmatch(posixpath.basename(name)) or _PROGRAM.fullmatch(name):
                    for path in self._files(name, place, home):
                        if commands := self._commands_in(path):
                            yield path, commands

    def _commands_in(self, path: str) -> str:
        text = without_comments(self._text(path))
        if self._is_shell(path):
            return text
        text = re.sub(r'(?s)""".*?"""|/\*.*?\*/|(?<!:)//[^\n]*', "", text)
        strings = re.findall(r"[\"'`]([^\"'`\n]*)[\"'`]", text) if _SPAWNS.search(text) else []
        return "pytest" if _CALLS_A_RUNNER.search(text) else " ".join(strings)

    def _is_shell(self, path: str) -> bool:
        other_interpreter = re.match(r"#!.*\b(?:python|node|ruby|perl|php)", self._text(path))
        return bool(_SCRIPT.fullmatch(posixpath.basename(path)) and not other_interpreter)

    def _with_includes(self, makefile: str, folder: str) -> str:
        self.found.add(makefile)
        text = self._text(makefile)
        for name in " ".join(re.findall(r"(?m)^[-s]?include +(.*)", text)).split():
            for path in self._files(name, folder, folder):
                if ("include", path) not in self._followed:
                    self._followed.add(("include", path))
                    text += "\n" + self._with_includes(path, folder)
        return text

    def _package_scripts(self, folder: str, lines: Iterable[str]) -> str:
        package = self._read(_join(folder, "package.json").encode(errors="replace"))
        return "\n".join(package_scripts(package, lines).values())

    def _files(self, name: str, folder: str, home: str | None) -> list[str]:
        """Returns the files that a name may refer to.

        A script's paths may be relative to the working folder, its own folder, or any parent of its own.
        """
        name, places = re.sub(r".*\$[^/]*/|^/", "", name), [folder]
        while home is not None and home not in places[1:]:
            places.append(home)
            home = posixpath.dirname(home)
        for place in places:
            parent, pattern = posixpath.split(_join(place, name))
            listed = self._names_in(parent.encode(errors="replace")) if "*" in pattern else ()
            names = [each for raw in listed if fnmatchcase(each := raw.decode(errors="replace"), pattern)]
            if paths := [path for each in names or [pattern] if self._text(path := _join(parent, each))]:
                return paths
        return [_join(folder, name)]

    def _text(self, path: str) -> str:
        data = self._read(path.encode(errors="replace"))
        return "" if b"\0" in data else short_lines(data).decode("utf-8-sig", errors="replace")


def _scripts_of(call: PossibleCall) -> list[str]:
    program, *arguments = call.words
    if program == "-m" and arguments:
        return [arguments[0].replace(".", "/") + ending for ending in (".py", "/__main__.py")]
    return arguments[:1] if program in (".", "source") else [program]


def _has_input(call: PossibleCall) -> bool:
    """True if the call gets piped input or an argument. Options, redirections and `$@` do not count."""
    words = " ".join(call.words[2 if call.words[0] == "-m" else 1 :])
    return call.is_piped_to or bool(re.sub(r"(?:\d )?&?>[>&]? \S+|(?<!\S)(?:-\S*|\$[@*])", "", words).strip())


def _checks_a_result(call: PossibleCall) -> bool:
    return call.words[0] in (*_COMPARERS, "test", "[", "[[") and "$?" not in call.words


def _join(folder: str, name: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, name))
    return "" if path == "." else path
