"""Starts the daemon in the foreground. This is the `proofrund` command."""

import os
import sys

from proofrund import NO_WINDOWS


def main() -> None:
    if os.name == "nt":
        sys.exit(NO_WINDOWS)
    from proofrund.daemon.command import proofrund  # imported late: it fails on Windows

    proofrund(prog_name="proofrund")


if __name__ == "__main__":
    main()
