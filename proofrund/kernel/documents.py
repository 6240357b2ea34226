"""Recognises documents by name. The answer only shapes advice, and never decides a status."""

import re

_DOCUMENT = re.compile(
    rb"(?is).*\.(md|markdown|mdx|rst|adoc|asciidoc)"
    rb"|(readme|licen[cs]e|copying|notice|authors|contributors|contributing|changelog|changes|news)(\.txt)?"
)


def is_document(path: bytes) -> bool:
    return bool(_DOCUMENT.fullmatch(path.rpartition(b"/")[2]))
