"""Reads which files each recent commit changed."""

from proofrund.kernel.host import git

COMMITS = 100


def recent_changes(root: bytes) -> list[list[bytes]]:
    """Returns each commit's paths. A merge is one change to the branch, and a submodule ends in a slash."""
    if not git.head(root):
        return []
    options = "--first-parent -m --root --raw -z --no-renames --no-show-signature --ignore-submodules=none"
    words = iter(
        git.ask(root, "log", f"-{COMMITS}", *options.split(), "--format=%H", "HEAD", "--").split(b"\0")
    )
    commits: list[list[bytes]] = []
    for word in words:
        if word.lstrip().startswith(b":"):
            is_submodule = git.SUBMODULE in word.lstrip(b"\n:").split()[:2]
            commits[-1].append(next(words) + b"/" * is_submodule)
        elif word.strip():
            commits.append([])
    return commits
