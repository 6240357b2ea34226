"""What the installed `proofrun` script calls.

Only for an entry point does pip write a first line that works in a path with a space. But older pips add an
`import re` for the sake of Windows, which doubles the time of `status`. So the first call takes that out.
"""

import os
import sys

from proofrun_cli import launcher

_IMPORT = b"\nimport re\n"
_ITS_USE = rb"    sys.argv[0] = re.sub(r'(-script\.pyw|\.exe)?$', '', sys.argv[0])" + b"\n"


def main() -> None:
    if "re" in sys.modules:
        from contextlib import suppress

        with suppress(OSError):  # it works as it is, only more slowly
            _drop_import(os.path.realpath(sys.argv[0]))
    launcher.main()


def _drop_import(script: str) -> None:
    with open(script, "rb") as file:
        text, info = file.read(), os.fstat(file.fileno())
    if _ITS_USE not in text or info.st_uid != os.geteuid():
        return
    draft = f"{script}.{os.getpid()}"
    try:
        with open(draft, "xb") as file:
            file.write(text.replace(_ITS_USE, b"").replace(_IMPORT, b"\n"))
        os.chmod(draft, info.st_mode)
        os.replace(draft, script)  # other calls may be reading it
    except OSError:
        os.unlink(draft)
