import sys

from tests.support import Repo

AS_OLDER_PIPS_WRITE_IT = rf"""#!/bin/sh
'''exec' "{sys.executable}" "$0" "$@"
' '''
# -*- coding: utf-8 -*-
import re
import sys
from proofrun_cli.script import main
if __name__ == '__main__':
    sys.argv[0] = re.sub(r'(-script\.pyw|\.exe)?$', '', sys.argv[0])
    sys.exit(main())
"""


def test_only_the_first_call_pays_for_an_older_pips_import(tmp_path):
    place = Repo(tmp_path)
    place.write("my venv/proofrun", AS_OLDER_PIPS_WRITE_IT)
    place.sh("chmod 755 'my venv/proofrun'; ln -s 'my venv/proofrun' linked")

    def imports_re():
        report = place.call(["./linked", "prompt"], env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        return "re" in {line.split("|")[-1].strip() for line in report.splitlines()}

    assert [imports_re(), imports_re()] == [True, False]
    assert place.sh("find . -type f -perm 755; find . -type l").splitlines() == [
        "./my venv/proofrun",
        "./linked",
    ]
