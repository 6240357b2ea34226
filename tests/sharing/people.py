"""Clones that have a home, and so a key, of their own."""

from tests.support import Repo


class Teammate(Repo):
    def __init__(self, out, name, home=None, options=""):
        super().__init__(out / name)
        self.home = home or out / f"{name}-home"
        self.home.mkdir(exist_ok=True)
        self.sh(f"git clone -q {options} file://$OUT/remote .")

    def call(self, argv, env=None, **how):
        return super().call(argv, env={"HOME": str(self.home)} | (env or {}), **how)


def hand_over(repo, mate, **how):
    """Commits, runs and pushes in one clone, and pulls the code and the receipts into the other."""
    repo.commit()
    repo.proofrun("run-all", **how)
    repo.sh("git push -q origin main; proofrun push")
    mate.sh("git pull -q; proofrun pull")
