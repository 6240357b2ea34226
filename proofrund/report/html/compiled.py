"""Keeps compiled templates between processes, since compiling them takes longer than writing a report."""

import os
from contextlib import suppress

import jinja2
from jinja2.bccache import Bucket

import proofrund

_FOLDER = os.path.join(os.path.dirname(__file__), "__pycache__")


class CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Stores them beside Python's own bytecode. They are code, and a sandbox may write to a cache folder.

    `settings` is the file that configures Jinja, which also decides what a template compiles to.
    """

    def __init__(self, settings: str) -> None:
        super().__init__(_FOLDER)
        self._versions = f"{proofrund.__version__} {jinja2.__version__} {os.stat(settings).st_mtime_ns}"

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(self._versions + source)

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # a damaged file can raise anything, and is then compiled again
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # the installation may be read-only
            os.makedirs(_FOLDER, exist_ok=True)
            super().dump_bytecode(bucket)
