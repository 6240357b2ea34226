"""Lists the ecosystems that are detected. To add one, add a row."""

from collections.abc import Callable
from typing import NamedTuple

from proofrund.kernel.config.detection import cargo, compiled, go, node, python, scripted, task_runners
from proofrund.kernel.config.detection.detected import DetectedCheck, Workspace
from proofrund.kernel.config.detection.folder import Folder

Detector = Callable[[Folder], list[DetectedCheck]]


class Ecosystem(NamedTuple):
    name: str
    manifests: tuple[str, ...]
    """Globs for the names of the files that make a subfolder a project."""
    languages: str
    """The endings of the tests that it runs. Of two with the same, one is taken: CI's, or else the first."""
    detect: Detector
    workspace: Callable[[Folder], Workspace | None] | None = None


def _one_command(manifest: str, languages: str, command: str, *caches: str, install: str = "") -> Ecosystem:
    """Returns the row of a tool whose test command is always the same."""
    words = tuple(command.split())
    check = DetectedCheck("test", words[0], words, caches, install=install)
    return Ecosystem(words[0], (manifest,), languages, lambda folder: [check] * folder.has(manifest))


_C, _JVM, _JAVASCRIPT = "c cc cpp cxx sh py", "java kt scala groovy", "js mjs cjs jsx ts mts tsx"

ECOSYSTEMS = (
    Ecosystem("python", python.MANIFESTS, "py", python.detect, python.workspace),
    Ecosystem("node", ("package.json",), _JAVASCRIPT, node.detect, node.workspace),
    Ecosystem("deno", node.DENO_CONFIGS, _JAVASCRIPT, node.deno),
    Ecosystem("go", ("go.mod",), "go", go.detect, go.workspace),
    Ecosystem("cargo", ("Cargo.toml",), "rs", cargo.detect, cargo.workspace),
    Ecosystem("maven", ("pom.xml",), _JVM, compiled.maven),
    Ecosystem("gradle", compiled.GRADLE_FILES, _JVM, compiled.gradle),
    Ecosystem("cmake", ("CMakeLists.txt",), _C, compiled.cmake),
    Ecosystem("meson", ("meson.build",), _C, compiled.meson),
    Ecosystem("dotnet", ("*.sln", "*.slnx", "*.csproj", "*.fsproj"), "cs fs", compiled.dotnet),
    Ecosystem("ruby", ("Gemfile",), "rb", scripted.ruby),
    Ecosystem("php", ("composer.json",), "php", scripted.php),
    _one_command("build.sbt", _JVM, "sbt test", "/target/", "/project/target/", "/project/project/"),
    _one_command("mix.exs", "exs", "mix test", "/_build/", "/deps/", install="mix deps.get"),
)

# These mostly wrap the tools above, so they supply only the kinds of check that are still missing.
TASK_RUNNERS = (
    Ecosystem("just", task_runners.JUSTFILES, "", task_runners.just),
    Ecosystem("task", task_runners.TASKFILES, "", task_runners.task),
    Ecosystem("make", task_runners.MAKEFILES, "", task_runners.make),
)
