"""What the built-in guards flag, and what they leave alone."""

import pytest

from proofrund.guards import silent_skip, typed_scope


def python(name="check_certs", tried="load()", catches="Exception", handler="return True", after="pass"):
    return (
        f"def {name}():\n    try:\n        {tried}\n    except {catches}:\n        {handler}\n    {after}\n"
    )


SILENT = [
    *(("a.py", python(handler=f"return {value}")) for value in ("True", "0", "[]", "{}", "''", "set()")),
    *(("a.py", python(name)) for name in ("_verify", "run_audit", "health_check", "is_valid", "scanAll")),
    ("a.py", python(catches="(OSError, ValueError) as error", handler="log(error); return []")),
    ("a.py", python(handler="return", after="raise Expired")),
    ("a.py", python(tried="import ssl; ssl.load()\n        go()")),
    ("a.py", python("main", "verify_signature(x)", handler="pass")),
    ("a.py", python("main", "self.validate()", "OSError", "...")),
    ("a.py", python("main", "return verify(x)", handler="pass", after="return True")),
    ("a.py", "with contextlib.suppress(OSError):\n    audit()\n"),
    ("a.js", "function checkCerts() { try { load() } catch (e) { return true } }"),
    ("a.ts", "const validateAll = async (x: X): Promise<E[]> => { try { await f() } catch { return [] } }"),
    ("a.tsx", "class A { scan() { try { f() } catch { return ({}) } } }"),
    ("a.mjs", "try { await api.verifyToken(t) } catch { /* fine */ }"),
    ("a.js", "verify(token).catch(() => {})"),
    ("a.js", "function check() { return load().catch(() => true) }"),
    *(("a.py", python(name)) for name in ("ensure_valid", "cert_is_valid", "load_and_verify", "checks_pass")),
    *(("a.py", python(handler=f"return {v}")) for v in ("None", "True, why", "[], []", "{'ok': True}")),
    ("a.py", python(tried="if expired(): return False", catches="OSError")),
    ("a.py", python("main", "problems += scan(x)", "OSError", "pass")),
    ("a.js", "function check() { try { f() } catch { return Promise.resolve({ valid: true }) } }"),
    ("a.js", "function check() { try { require('fs').readFileSync(p) } catch { return true } }"),
    ("a.ts", "function scan() { try { this.f() } catch { return new Set<string>() } }"),
    ("a.ts", "class A { f() { try { this.#verify() } catch {} } }"),
]
HONEST = [
    *(("a.py", python(handler=line)) for line in ("return False", "return 1", "return [error]", "raise")),
    *(("a.py", python(name)) for name in ("load", "checkout", "get_check", "scanner")),
    ("a.py", python(handler="if strict: raise\n        return True")),
    ("a.py", python(catches="ImportError")),
    *(("a.py", python(handler=f"return {v}")) for v in ("False, []", "{'ok': False}", "set(errors)", "")),
    *(("a.py", python(name)) for name in ("ensure_folder", "is_not_valid", "get_validator")),
    ("a.py", python("main", "x = validate(x)", "ValueError", "pass")),
    ("a.py", python(tried="import yaml")),
    ("a.py", python(catches="ValueError", after="return False")),
    ("a.py", python(handler="return None", after="return result")),
    ("a.py", python("main", "subprocess.check_call(x)", handler="pass")),
    ("a.py", python("close", "self.check()", handler="pass")),
    ("a.py", python("main", "return validate(x)", handler="pass", after="return other(x)")),
    ("a.py", "for x in xs:\n    try:\n        check(x)\n    except Exception:\n        pass\n"),
    ("a.py", "try:\n    check(x)\nexcept Bad:\n    pass\nelse:\n    fail()\n"),
    ("a.py", f'"""\n{python()}"""'),
    ("a.js", "function check() { try { f() } catch (e) { if (e.code) throw e; return [] } }"),
    ("a.js", "function check() { try { require('x') } catch { return true } }"),
    ("a.js", "function check() { xs.map(() => { try { f() } catch { return 0 } }) }"),
    ("a.js", "keys.forEach((key) => { try { verify(key) } catch {} })"),
    ("a.js", "try { f() } finally { try { check() } catch {} }"),
]
TYPED = [
    ("a.py", 'places = ["/srv/a", "/opt/b"]'),
    ("a.py", 'SCAN_DIRS = [Path("/code")]'),
    ("a.py", 'self.search_paths: list[str] = [\n    "/a",\n    "/b",\n]'),
    ("a.py", 'roots.append("~/code")'),
    ("a.py", 'for each in (r"C:\\a", r"D:\\b"): pass'),
    ("a.py", 'scan("/srv/a", "/opt/b")'),
    ("a.py", 'run(roots=["/a"])'),
    ("test_a.py", 'ROOTS = ["/a"]'),
    ("a.ts", "const scanDirs: string[] = ['/code'] as const"),
    ("a.js", "module.exports = { roots: [`/code`] }"),
    ("a.js", "['/srv/a', '/opt/b'].forEach(walk)"),
    ("a.py", 'roots = [r"\\\\server\\share"]'),
    ("a.py", 'places = ["/alpha", "/beta"]'),
    ("a.py", 'scan_dirs = os.environ.get("DIRS", "/srv/a:/opt/b").split(":")'),
    ("a.py", 'scan_dirs = given if given else [Path("/srv/a").resolve()]'),
    ("a.py", 'parser.add_argument("--roots", default=["/srv/a"])'),
    ("a.py", 'def search_paths(): return ["/srv/a"]'),
    ("a.ts", "const searchPaths = given ?? [path.join('/srv', 'a')]"),
]
FINE = [
    ("a.py", 'ROOT = "/srv/a"'),
    ("a.py", '# roots = ["/srv/a", "/opt/b"]'),
    ("a.py", '"""roots = ["/srv/a", "/opt/b"]"""'),
    ("a.py", 'roots = ["src", "lib"]'),
    ("a.py", 'roots = [each for each in text.split("/") if each != "/proc"]'),
    ("a.py", 'options = ["/nologo", "/O2"]'),
    ("a.py", 'copy("/srv/a", "/opt/b")'),
    ("a.py", 'run(["cp", "/srv/a", "/opt/b"])'),
    ("test_a.py", 'samples = ["/srv/a", "/opt/b"]'),
    ("a.js", "const routes = ['/login', '/api/users']"),
    ("a.js", "// roots = ['/srv/a', '/opt/b']"),
]


@pytest.mark.parametrize(
    ("guard", "flags", "leaves"), [(silent_skip, SILENT, HONEST), (typed_scope, TYPED, FINE)]
)
def test_a_built_in_guard_both_ways(guard, flags, leaves):
    def hits(path, text):
        return len(list(guard.spans(path.encode(), text.encode())))

    assert [case for case in flags if hits(*case) != 1] == []
    assert [case for case in leaves if hits(*case)] == []
