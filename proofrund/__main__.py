"""`proofrund`: the daemon, in the foreground."""

import os
import sys

from proofrund import NO_WINDOWS


def main() -> None:
    if os.name == "nt":
        sys.exit(NO_WINDOWS)
    from proofrund.daemon.command import proofrund  # only now: it needs modules that Windows lacks

    proofrund(prog_name="proofrund")


if __name__ == "__main__":
    main()
