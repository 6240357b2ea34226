"""Detects the checks of CMake, Meson, Maven, Gradle and .NET projects."""

import os
import re

from proofrund.kernel.config.detection.detected import DetectedCheck
from proofrund.kernel.config.detection.folder import Folder
from proofrund.kernel.config.detection.placing import in_turn, literal

GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
# A folder of its own, since the user's `build` may have another generator or other options.
_BUILD = "build-proofrun"
_CMAKE_TESTS = r"(?im)^[^#\n]*\b(?:enable_testing\s*\(|include\s*\(\s*CTest\b)"
_MAVEN_FORMATTERS = {
    "<goal>apply</goal>": ("spotless.apply.skip",),
    "<goal>format</goal>": ("fmt.skip", "formatter.skip", "license.skip"),
    "<goal>sort</goal>": ("impsort.skip", "sort.skip"),
}


def cmake(folder: Folder) -> list[DetectedCheck]:
    text = folder.text("CMakeLists.txt")
    if not re.search(r"(?i)\b(?:project|cmake_minimum_required)\s*\(", text):
        return []
    everything = "\n".join(map(folder.text, folder.named("CMakeLists.txt", "*.cmake")[:500]))
    options = [f"-D{name}=ON" for name in _cmake_test_options(text)]
    # The folder ignores itself, as Meson's does, so that `git add -A` does not pick it up.
    hide = f"mkdir -p {_BUILD} && echo \\* >{_BUILD}/.gitignore"
    configure = " ".join(("cmake -S . -B", _BUILD, *options))
    build = ("sh", "-c", f"{hide} && {configure} && cmake --build {_BUILD}")
    test = ("ctest", "--test-dir", _BUILD, "--output-on-failure", "--no-tests=error")
    checks = _build_and_test("cmake", build, (*test, "--output-junit", "junit.xml"), "junit.xml")
    return checks if re.search(_CMAKE_TESTS, everything) else checks[:1]


def meson(folder: Folder) -> list[DetectedCheck]:
    if not re.search(r"\bproject\s*\(", folder.text("meson.build")):
        return []
    declared = folder.text("meson.options", "meson_options.txt")
    switches = re.findall(r"option\(\s*'((?:\w+[_-])?tests?)'\s*,\s*type\s*:\s*'(boolean|feature)'", declared)
    options = [f"-D{name}={'true' if kind == 'boolean' else 'enabled'}" for name, kind in switches[:1]]
    build = in_turn(("meson", "setup", _BUILD, *options), ("meson", "compile", "-C", _BUILD))
    # Without --no-rebuild it builds only what `compile` leaves out, such as test programs.
    test = ("meson", "test", "-C", _BUILD, "--print-errorlogs")
    checks = _build_and_test("meson", build, test, "meson-logs/testlog.junit.xml")
    has_tests = any(re.search(r"\btest\s*\(", folder.text(file)) for file in folder.named("meson.build"))
    return checks if has_tests else checks[:1]


def maven(folder: Folder) -> list[DetectedCheck]:
    if not folder.has("pom.xml"):
        return []
    verifies = any(folder.ci_runs(name, goal) for name in ("mvn", "mvnw") for goal in ("verify", "install"))
    pom = folder.text("pom.xml")
    skips = [f"-D{name}=true" for goal, names in _MAVEN_FORMATTERS.items() if goal in pom for name in names]
    command = (*_wrapper(folder, "mvnw", "mvn"), "-B", "verify" if verifies else "test", *skips)
    plugins = ("surefire", "failsafe") if verifies else ("surefire",)
    reports = tuple(f"**/target/{plugin}-reports/TEST-*.xml" for plugin in plugins)
    return [DetectedCheck("test", "mvn", command, _in_each(folder, "target", "pom.xml"), junit=reports)]


def gradle(folder: Folder) -> list[DetectedCheck]:
    if not folder.has(*GRADLE_FILES):
        return []
    scripts = "\n".join(map(folder.text, folder.named(*GRADLE_FILES)[:200]))
    # Gradle skips tests that it holds to be up to date, and then writes no report.
    tasks: tuple[str, ...] = ("cleanTest", "test", "--no-build-cache")
    if "multiplatform" in scripts.lower():
        tasks = ("check", "--rerun-tasks")
    elif re.search(r"(?m)^android\s*\{", scripts):
        tasks = ("test", "--rerun-tasks")
    command = (*_wrapper(folder, "gradlew", "gradle"), "--no-daemon", *tasks)
    caches = (".gradle/", ".kotlin/", *_in_each(folder, "build", *GRADLE_FILES))
    return [DetectedCheck("test", "gradle", command, caches, junit=("**/build/test-results/**/*.xml",))]


def dotnet(folder: Folder) -> list[DetectedCheck]:
    projects = folder.named("*.csproj", "*.fsproj", "*.vbproj")
    # With two such files in a folder, dotnet must be told which. The shortest name is mostly the main one.
    entries = [*sorted(folder.named("*.sln", "*.slnx"), key=len), *projects]
    entry = next((file for file in entries if "/" not in file), None)
    if not entry:
        return []
    caches = ("**/bin/Debug/", "obj/", "TestResults/")
    checks = [DetectedCheck("build", "dotnet", ("dotnet", "build", entry), caches)]
    if any(re.search(r"(?i)test|[xnt]unit", file + folder.text(file)) for file in projects):
        test = ("dotnet", "test", entry, "--no-build")
        checks.append(DetectedCheck("test", "dotnet", test, caches, built_by=(".",)))
    return checks


def _build_and_test(
    tool: str, build: tuple[str, ...], test: tuple[str, ...], report: str
) -> list[DetectedCheck]:
    """The build declares no `outputs`: tests write in its folder too, and would make it STALE."""
    caches = (f"/{_BUILD}/",)
    return [
        DetectedCheck("build", tool, build, caches, program=tool),
        DetectedCheck("test", tool, test, caches, junit=(f"{_BUILD}/{report}",), built_by=(".",)),
    ]


def _cmake_test_options(text: str) -> list[str]:
    """Returns the options that turn on the ordinary tests, and not such as FUZZ_TESTS."""
    project = re.search(r"(?i)\bproject\s*\(\s*([\w-]+)", text)
    plain = {"BUILD", "ENABLE", "WITH", "UNIT", *re.split("[_-]", project[1].upper() if project else "")}
    names = re.findall(r"(?im)^\s*\w*option\s*\(\s*(\w*TEST(?:S|ING)?)\s", text)
    return [
        name
        for name in dict.fromkeys(names)
        if set(name.upper().split("_")[:-1]) <= plain
        or re.fullmatch(r"(?i)[^_]+_(BUILD|ENABLE)_TEST\w*", name)
    ]


def _wrapper(folder: Folder, wrapper: str, program: str) -> tuple[str, ...]:
    if not folder.has(wrapper):
        return (program,)
    return (f"./{wrapper}",) if os.access(folder.path / wrapper, os.X_OK) else ("sh", wrapper)


def _in_each(folder: Folder, output: str, *manifests: str) -> tuple[str, ...]:
    """Returns patterns for the output folder beside each manifest. A bare name could hide source files."""
    places = {"", *(file[: file.rfind("/") + 1] for file in folder.named(*manifests))}
    return tuple(f"/{literal(place)}{output}/" for place in sorted(places))
