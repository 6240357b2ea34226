"""Detects the checks of Ruby and PHP projects."""

import re
from dataclasses import replace

from proofrund.kernel.config.detection.detected import DetectedCheck
from proofrund.kernel.config.detection.folder import Folder, strings, table
from proofrund.kernel.config.detection.tasks import Task, chosen_tasks

PHPUNIT_CONFIGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
_PHP_REPORT = ".phpunit.cache/junit.xml"


def ruby(folder: Folder) -> list[DetectedCheck]:
    if not folder.has("Gemfile", "Rakefile", ".rspec"):
        return []
    checks = []
    if folder.has(".rspec") or (folder.named("*_spec.rb") and folder.below("spec").files):
        checks.append(DetectedCheck("test", "rspec", ("rspec",)))
    elif folder.has("bin/rails") and folder.named("*_test.rb"):
        checks.append(DetectedCheck("test", "rails", ("rails", "test")))
    elif re.search(r"TestTask|task\W+test\b", folder.text("Rakefile")):
        checks.append(DetectedCheck("test", "rake", ("rake", "test")))
    gems = "\n".join(map(folder.text, ("Gemfile", *folder.named("*.gemspec"))))
    if folder.has(".rubocop.yml") and "rubocop" in gems:
        checks.append(DetectedCheck("lint", "rubocop", ("rubocop",)))
    if not folder.has("Gemfile"):
        return checks
    caches = ("/coverage/",) * ("simplecov" in gems) + folder.lock_file_to_come("Gemfile.lock")
    return [
        replace(check, command=("bundle", "exec", *check.command), caches=caches, install="bundle install")
        for check in checks
    ]


def php(folder: Folder) -> list[DetectedCheck]:
    manifest = folder.json("composer.json")
    tasks = {}
    for name, script in table(manifest, "scripts").items():
        lines = strings(script)
        tasks[name] = Task(
            "\n".join(lines), tuple(line[1:].partition(" ")[0] for line in lines if line[:1] == "@")
        )
    checks = {
        kind: DetectedCheck(kind, "composer", ("composer", "run-script", "--timeout=0", task.name))
        for kind, task in chosen_tasks(folder, "composer", tasks, {"types": ("phpstan", "analyse")}).items()
    }
    required = table(manifest, "require-dev")
    runner = "pest" if "pestphp/pest" in required else "phpunit"
    if "test" not in checks and (
        folder.has(*PHPUNIT_CONFIGS) or {"pestphp/pest", "phpunit/phpunit"} & {*required}
    ):
        where = () if folder.has(*PHPUNIT_CONFIGS) else ("tests",)
        command = (f"vendor/bin/{runner}", "--log-junit", _PHP_REPORT, *where)
        checks["test"] = DetectedCheck("test", runner, command, junit=(_PHP_REPORT,))
    caches = (
        "/vendor/",
        "/.phpunit.cache/",
        "/.phpunit.result.cache",
        *folder.lock_file_to_come("composer.lock"),
    )
    return [replace(check, caches=caches, install="composer install") for check in checks.values()]
