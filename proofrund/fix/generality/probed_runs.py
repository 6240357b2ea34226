"""Runs the repro with its test files rewritten by a probe, and returns what the probe observed."""

import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import msgspec

from proofrund.fix.generality.observations import END, Observations, Plan, read_observations
from proofrund.fix.generality.probes import go, javascript, python, rust
from proofrund.fix.generality.probes.editing import Setting
from proofrund.fix.generality.scratch_runs import ScratchRuns
from proofrund.kernel import syntax
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.host import proofrun_alarm
from proofrund.kernel.host.files.whole import contents, open_regular

_Rewrite = Callable[[bytes, bytes, Setting], dict[bytes, bytes]]
_PROBES: dict[str, _Rewrite] = {
    syntax.PYTHON: python.probed,
    syntax.JAVASCRIPT: javascript.probed,
    syntax.GO: go.probed,
    syntax.RUST: rust.probed,
}
_DISGUISES: dict[str, _Rewrite] = {syntax.PYTHON: python.disguised, syntax.JAVASCRIPT: javascript.disguised}
_RUNTIMES = Path(__file__).with_name("runtime")
_OF_A_RUNNER = r"^[^=]*(?:TEST|JEST|MOCHA|PROOFRUN|npm_lifecycle)|^(?:CI|_)=|=test(?:ing)?$"
"""Matches `NAME=value` for the variables that a disguise hides."""
_MAX_OBSERVED_BYTES = 64 << 20


class ProbedRuns:
    def __init__(self, runs: ScratchRuns, tests: Mapping[bytes, bytes], titles: Collection[str]) -> None:
        """`tests` has the text of each file to rewrite."""
        self._runs, self._tests, self._titles = runs, tests, titles
        self.trial_seconds = 2 * runs.repro_seconds + 1
        self.is_go = all(syntax.language_of(path) == syntax.GO for path in tests)

    def survey(self, tree: Node) -> Observations:
        """Returns what each test is given, and how it ends, in a plain trial."""
        if not self.is_go:
            return self.observe(tree, {})
        found = (each for path, text in self._tests.items() for each in go.survey(path, text, self._titles))
        return defaultdict(dict, {(each.test, 0): {(END, 0): each} for each in found})

    def observe(self, tree: Node, plan: Plan, disguised_sources: Sequence[bytes] = ()) -> Observations:
        with self._runs.holding(tree) as copy, copy.reports_folder() as reports:
            setting = Setting(os.fsdecode(reports), plan, self._titles, self.trial_seconds)
            self._provide(setting)
            edits: dict[bytes, bytes] = {}
            for paths, rewrites in ((disguised_sources, _DISGUISES), (self._tests, _PROBES)):
                for path in paths:
                    rewrite = rewrites.get(syntax.language_of(path))
                    if rewrite and (text := contents(copy.path + b"/" + path)):
                        edits |= rewrite(path, text, setting)
            self._runs.run(copy, edits, is_probed=True)
            if not (observed := open_regular(reports + b"/observations")):
                return read_observations(b"")
            with observed:
                return read_observations(observed.read(_MAX_OBSERVED_BYTES))

    def _provide(self, setting: Setting) -> None:
        for runtime in (
            *_RUNTIMES.glob("proofrun_*.py"),
            _RUNTIMES / "probe.cjs",
            Path(proofrun_alarm.__file__),
        ):
            shutil.copy(runtime, setting.folder)
        # A variable that the test itself names may be what the bug is about.
        named = {
            name.decode() for text in self._tests.values() for name in re.findall(rb"\b[A-Z_]{2,}\b", text)
        }
        settings = {
            "plan": setting.plan,
            "seconds": setting.seconds,
            "hidden": _OF_A_RUNNER,
            "named": [*named],
        }
        Path(setting.folder, "plan.json").write_text(json.dumps(msgspec.to_builtins(settings)))
