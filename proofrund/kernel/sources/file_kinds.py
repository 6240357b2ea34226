"""Tells code from data by a file's name."""

import posixpath
import re

MODULE = re.compile(rb"\.(?:py|[cm]?[jt]sx?|vue|svelte)$")
"""Code whose loading the runner hooks can see."""
SHELL = re.compile(rb"\.(?:ba|z|k)?sh$")
INTERPRETED = re.compile(rb"\.(?:rb|php|p[lm]|lua|[rR]|jl|exs)$")
"""Code for an interpreter that has no hook."""
COMPILED = re.compile(
    rb"\.(?:go|rs|java|kt|scala|groovy|clj|[ch](?:c|h|pp|xx)?|mm?|[cf]s|swift|zig|hs|mli?|ex|erl|dart"
    rb"|pyx|pxd|proto|[sS]|cu|f90)$"
)
DECLARATIVE = re.compile(rb"\.(?:sql|s?css|less|tf|graphql|j2|jinja2?|(?:go)?tmpl|hbs|ejs|erb)$")
"""Source that a tool reads as data."""
MANIFEST = re.compile(
    rb"(?:^|/)(?:go\.(?:mod|sum)|Cargo\.toml|pyproject\.toml|setup\.cfg|package\.json|pom\.xml"
    rb"|build\.gradle(?:\.kts)?|[^/]*[.-]lock(?:\.json|\.yaml)?)$"
)
"""What a package manager reads to build the product."""


def is_code(path: bytes) -> bool:
    return any(kind.search(path) for kind in (MODULE, SHELL, INTERPRETED, COMPILED))


def stem_of(path: bytes) -> bytes:
    """Returns the name that a file is imported by."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    return posixpath.basename(folder) if folder and stem in (b"__init__", b"index") else stem


def differs_only_in_comments(path: bytes, old: bytes, new: bytes) -> bool:
    """True if two versions of a script, or of code with C's comments, are the same without those."""
    if not (COMPILED.search(path) or SHELL.search(path) or INTERPRETED.search(path)):
        return False
    comment = rb"//.*|/\*(?s:.*?)\*/" if COMPILED.search(path) else rb"(?<!\S)#(?!!).*"
    pieces = re.compile(rb"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|""" + comment)
    one, other = (
        [*filter(None, map(bytes.strip, pieces.sub(rb"\1", each).splitlines()))] for each in (old, new)
    )
    return one == other
