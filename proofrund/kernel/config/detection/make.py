"""Detects checks among a Makefile's targets. It only reads the text, as even `make -n` can run commands."""

import re
from pathlib import Path

from proofrund.kernel.config.detection.detected import DetectedCheck, Kind
from proofrund.kernel.config.detection.manifests import read_text

_TARGETS: dict[Kind, tuple[str, ...]] = {
    "build": ("build", "all"),
    "types": ("typecheck", "type-check", "types"),
    "lint": ("lint",),
    "test": ("test", "tests", "check"),
}
_RULE = r"^([^\t\n#:=][^\n#:=]*)::?(?!:*=)(.*(?:\n\t.*)*)"
_VARIABLE = r"^(\w+) *[:?]*= *([^#\n]*)"
_COMPILER_OUTPUT = (
    r"^\t[ @-]*(?:\$[({](?:CC|CXX)[)}]|g?cc|g\+\+|clang|go build)(?: [^\n;&|]*)? -o +([^\s;&|]+)"
)
# Narrow on purpose: a pattern that also matched source files would hide their edits.
_BUILD_OUTPUT = r"(?:\w[\w.-]*/)*(?:\.?\w[\w.-]*|\*\.(?:o|a|d|so|out|gcda|gcno|class|log))"


def detect(folder: Path) -> list[DetectedCheck]:
    texts = (read_text(folder / name) for name in ("GNUmakefile", "makefile", "Makefile"))
    makefile = next(filter(None, texts), "").replace("\\\n", " ")
    rules = {
        target: recipe
        for targets, recipe in re.findall(_RULE, makefile, re.MULTILINE)
        for target in targets.split()
    }
    caches = _build_outputs(folder, makefile, rules)
    checks = []
    for kind, targets in _TARGETS.items():
        if target := next((name for name in targets if name in rules), None):
            checks.append(DetectedCheck(kind, kind, "make", ("make", target), caches))
    return checks


def _build_outputs(folder: Path, makefile: str, rules: dict[str, str]) -> tuple[str, ...]:
    """Returns ignore patterns for what `make clean` removes, and for what a compiler is told to write."""
    variables = {"RM": "rm"} | dict(re.findall(_VARIABLE, makefile, re.MULTILINE))
    recipe = re.sub(
        r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0]).strip(), rules.get("clean", "")
    )
    recipe = re.sub(r"\$[({][^\n]*[)}]", "$", recipe)
    removals = re.findall(r"(?:^\t|;)[ @-]*rm +([^;&|#\n]*)", recipe, re.MULTILINE)
    outputs = [
        output.replace("$@", target)
        for target, rule in rules.items()
        for output in re.findall(_COMPILER_OUTPUT, rule, re.MULTILINE)
    ]
    words = (word.removeprefix("./") for word in " ".join(removals + outputs).split())
    patterns = [f"/{word}" for word in words if re.fullmatch(_BUILD_OUTPUT, word.rstrip("/"))]
    if any(next(folder.glob(sources), None) for sources in ("*.c", "*.cc", "*.cpp", "src/*.c", "src/*.cpp")):
        patterns.append("*.o")
    return tuple(dict.fromkeys(patterns))
