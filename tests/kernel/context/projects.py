"""Projects that rest on things outside their code, and ways to change those things."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path


def declare(repo, *checks, top=""):
    repo.write(".proofrun.yml", f"{top}\nchecks:\n" + "".join(f"  {check}\n" for check in checks))


def why(repo, name="test", **how):
    assert repo.status(name, **how) == "STALE"
    return repo.proofrun("why", name, **how)


class Environment:
    """A real virtual environment. Packages are laid out as an installer leaves them, which is quicker."""

    def __init__(self, path):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", path], check=True)
        self.python = Path(path, "bin/python")
        [self.packages] = Path(path).glob("lib/*/site-packages")

    def install(self, name, version, code="OK = True", url=None):
        self.remove(name)
        metadata = self.packages / f"{name}-{version}.dist-info"
        metadata.mkdir()
        (self.packages / f"{name}.py").write_text(code)
        if url:
            (metadata / "direct_url.json").write_text(json.dumps({"url": url, "dir_info": {}}))
        (metadata / "RECORD").write_text(f"{name}.py,{code},1\n../../../bin/{name},{url},1\n")

    def remove(self, name):
        subprocess.run(f"rm -rf {name}-*.dist-info {name}.py __pycache__", shell=True, cwd=self.packages)


def npm_install(repo, out, version, code):
    """The real npm installs `lib` from a tarball."""
    folder = out / "package"
    folder.mkdir(exist_ok=True)
    (folder / "package.json").write_text(json.dumps({"name": "lib", "version": version}))
    (folder / "index.js").write_text(code)
    if not (packed := out / f"lib-{version}.tgz").exists():
        with tarfile.open(packed, "w:gz") as tarball:
            tarball.add(folder, "package")
    repo.sh(f"npm install --offline --no-save --no-package-lock --no-audit --no-fund --silent {packed}")
