"""A fix whose runs leave a picture and some markup, and print more markup."""

from base64 import b64decode

MARKUP = "<img src=x onerror=window.ran=1><script>window.ran=1</script>"
PNG = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
_CHECK = f"""\
mkdir -p ignored
cat dot.png src/app.txt >ignored/shot.png
echo '{MARKUP}' | tee ignored/page.html ignored/drawing.svg ignored/disguised.png
printf '\\033[31mcoloured\\033[0m\\n'
grep -q good src/app.txt
"""


def open_fix(repo, suite="true"):
    (repo.path / "dot.png").write_bytes(PNG)
    repo.write("check.sh", _CHECK)
    repo.write("src/app.txt", "bad\n")
    repo.configure("artifacts: [ignored]")
    repo.commit()
    repo.proofrun("fix", "init", "--repro", "sh check.sh", "--suite", suite)


def mend(repo):
    repo.write("src/app.txt", f"good {MARKUP}\n")
