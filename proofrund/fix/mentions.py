"""Guesses from a file's text, in any language, whether it refers to another file."""

import posixpath
import re

LANGUAGES = rb"py|[cm]?[jt]sx?|rb|go|rs|java|kt|c|cc|cpp|php|pl|(?:ba)?sh|bats"
CODE = re.compile(rb"\.(?:%b)$" % LANGUAGES)
MODULE = re.compile(rb"\.(?:py|[cm]?[jt]sx?|rb)$")
"""Code that is imported by its file's name."""
_IMPORT = rb"\b(?:import|from|require\w*|source|pytest_plugins)\b(?: *[({\[][^)}\]]{0,2000}?|[^\n#]{0,300}?)"
_LISTS_A_FOLDER = re.compile(rb"(?i)glob|listdir|iterdir|scandir|readdir|walk|\*\.")


class Mentions:
    """Finds references to the file at `path`. `code` is that file's text, or empty for a data file."""

    def __init__(self, path: bytes, code: bytes) -> None:
        folder, name = posixpath.split(path)
        stem, parent = re.escape(stem_of(path)), re.escape(posixpath.basename(folder))
        plain = [rb"(?<![\w-])%b\b" % re.escape(name if stem_of(path) in name else path)]
        loose = [rb"[\"'`/]%b[\"'`/.:]" % each for each in (stem, parent) if each]
        if path.endswith(b".go"):
            plain += [rb"\b%b\(" % function for function in re.findall(rb"(?m)^func (\w+)", code)]
        elif MODULE.search(path):
            plain.append(_IMPORT + rb"(?<![\w-])%b(?![\w-])" % stem)
            plain.append(rb"\b%b:\w|-[mp] [\w.]*\b%b\b" % (stem, stem))  # an entry point or a plugin
            loose.append(rb"\b%b\.\w" % stem)
        else:
            loose.append(rb"[\"'*}]%b[\"'`]" % re.escape(posixpath.splitext(name)[1]))
        self._plain, self._loose = re.compile(b"|".join(plain)), re.compile(b"|".join(plain + loose))
        self._folder = re.compile(rb"[\"'`/ ]%b[\"'`/]" % parent) if parent and not code else None

    def clearly_in(self, text: bytes) -> bool:
        """True if the text clearly names, imports or calls the file, or lists a data file's folder."""
        lists_its_folder = self._folder and self._folder.search(text) and _LISTS_A_FOLDER.search(text)
        return bool(lists_its_folder or self._plain.search(text))

    def maybe_in(self, text: bytes) -> bool:
        """True if the text might refer to the file, for example by a path built from parts."""
        return bool(self._loose.search(text))


def names_used_in(text: bytes) -> set[bytes]:
    """Returns the words in the text's imports and paths."""
    uses = re.findall(_IMPORT + rb"$|(?<!\S)\S*[./]\S+|-m \w+", text, re.M)
    return set(re.findall(rb"[\w-]+", b" ".join(uses)))


def stem_of(path: bytes) -> bytes:
    """Returns the name that a file is imported by."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    return posixpath.basename(folder) if folder and stem in (b"__init__", b"index") else stem


def subject_of(test: bytes) -> bytes:
    """Returns the name that a test file is named after: `cart` for `test_cart.py`."""
    return re.sub(rb"^test[_-]|[_.-](?:test|spec)$", b"", posixpath.splitext(posixpath.basename(test))[0])
