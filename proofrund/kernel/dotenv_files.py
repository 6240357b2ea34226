"""Lists the `.env` files that a command may load."""

import os

_USUAL_NAMES = (b".env", b".envrc")


def is_dotenv(name: bytes) -> bool:
    return name in _USUAL_NAMES or name.startswith(b".env.")


def dotenv_files(*folders: bytes) -> list[bytes]:
    """Returns each `.env`, `.env.*` and `.envrc` file in these absolute folders and above them.

    Loaders such as python-dotenv and direnv do not stop at the repository's root, so neither does this.
    """
    searched: set[bytes] = set()
    for folder in map(os.path.normpath, folders):
        while folder not in searched:
            searched.add(folder)
            folder = os.path.dirname(folder)
    paths = (os.path.join(folder, name) for folder in searched for name in _names_in(folder))
    return sorted(filter(os.path.isfile, paths))  # A virtual environment is often named .env too.


def _names_in(folder: bytes) -> list[bytes]:
    try:
        return list(filter(is_dotenv, os.listdir(folder)))
    except OSError:  # A folder that cannot be listed may still let its files be opened.
        return list(_USUAL_NAMES)
