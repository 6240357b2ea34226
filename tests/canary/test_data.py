"""Corrupting CSV files and DuckDB tables."""

import duckdb
import pytest

from proofrund.canary.corruptions import Kind, corruptions
from proofrund.canary.datasets.csv_file import CsvFile
from proofrund.canary.datasets.database import Database
from proofrund.kernel.errors import ProofRunError
from tests.support import Repo

ORDERS = b"id,state,amount,day\n1,new,5.50,2024-02-29\n2,new,5.50,2024-02-29\n"
CREATE = "CREATE TABLE orders (id INT PRIMARY KEY, state TEXT, amount DECIMAL(4, 2), day DATE)"
FILL = "INSERT INTO orders VALUES (1, 'new', 5.5, '2024-02-29'), (2, 'new', 5.5, '2024-02-29')"


def versions(data):
    file = CsvFile("orders.csv", data)
    return {str(corruption): file.corrupted(corruption) for corruption in corruptions(file.table)}


@pytest.mark.parametrize(
    ("corruption", "rows"),
    [
        ("blanked values in state", ["2,,5.50,2024-02-29"]),
        ("duplicate keys in id", ["1,new,5.50,2024-02-29"]),
        ("broken references in id", ["999999998,new,5.50,2024-02-29"]),
        ("unknown categories in state", ["2,proofrun-unknown,5.50,2024-02-29"]),
        ("negative amounts in amount", ["2,new,-5.50,2024-02-29"]),
        ("future dates in day", ["2,new,5.50,2196-02-29"]),
        ("dropped rows", []),
    ],
)
def test_a_corruption_spares_the_header_and_the_first_row(corruption, rows):
    assert versions(ORDERS)[corruption].decode().splitlines() == ORDERS.decode().splitlines()[:2] + rows


@pytest.mark.parametrize(
    "form",
    [
        b'\xef\xbb\xbf"name";"amount"\r\n"a;""b""";"1,5"\r\n\r\n"two\nlines";"%b2,5"',
        b"name\tamount\nJos\xe9\t1\nZo\xeb, jr\t%b2\n",
        b"sep=|\rname|amount\ra|1\r b |%b2\r",
        b"Sales,\n,\nname,amount\na,1\nb,%b2,\nshort\n",
        b"name,amount\n,EUR\na,1\nb,%b2\n",
        b"Who,,What\nname,town,amount\na,x,1\nb,y,%b2\n",
    ],
)
def test_every_other_byte_of_a_csv_file_stays(form):
    assert versions(form % b"")["negative amounts in amount"] == form % b"-"


def test_duplicating_a_last_row_without_a_line_end_makes_two_rows():
    assert versions(b"a,b\r\n1,2")["duplicate rows"] == b"a,b\r\n1,2\r\n1,2"


def test_a_blank_in_the_only_column_is_still_a_row():
    assert versions(b"a\n1\n2\n")["blanked values in a"] == b'a\n1\n""\n'


@pytest.mark.parametrize("day", [b"13/01/%d", b"13 Jan %d", b"January 13 %d", b"%d-01-13T10:00:00Z"])
def test_dates_keep_their_spelling_above_a_row_of_totals(day):
    form = b"day,n\n%b,1\n%b,2\nTotal,3\n"
    assert versions(form % (day % 2024, day % 2024))["future dates in day"] == form % (day % 2024, day % 2196)


def test_utf_16_without_its_mark_is_refused():
    with pytest.raises(ProofRunError, match="byte order mark"):
        versions("a,b\n1,2\n".encode("utf-16-le"))


def test_every_kind_changes_a_duckdb_table(tmp_path):
    with duckdb.connect(tmp_path / "a.duckdb") as connection:
        connection.execute(f"{CREATE.replace(' PRIMARY KEY', '')}; {FILL}")
    database = Database.read(bytes(tmp_path / "a.duckdb"))
    [table] = database.tables()
    digests = {str(database.corrupted(each).digest(table)) for each in corruptions(table)}
    assert {each.kind for each in corruptions(table)} == set(Kind)
    assert len(digests - {str(database.digest(table))}) == len(corruptions(table))


@pytest.mark.parametrize("data", [b'[\n {"id": 1},\n {"id": 2}\n]', b'{"id":1,"n":2}\n', b"<?xml ?>\n<a/>"])
def test_json_and_xml_are_not_taken_for_csv(data):
    with pytest.raises(ProofRunError, match="JSON or XML"):
        versions(data)
    assert "negative amounts in [n]" in versions(b"[id],[n]\n1,2\n")


@pytest.mark.parametrize(
    ("columns", "value", "corruption"),
    [
        ("twice AS (2 * n), n INT", "1", "duplicate rows in main.t"),
        ("n INT[]", "[]", "blanked values in main.t.n"),
        ("n STRUCT(a INT)", "{a: NULL}", "blanked values in main.t.n"),
        ("n TEXT", "'NULL'", "blanked values in main.t.n"),
    ],
)
def test_unusual_duckdb_columns_are_corrupted_too(tmp_path, columns, value, corruption):
    with duckdb.connect(tmp_path / "a.duckdb") as connection:
        connection.execute(f"CREATE TABLE t ({columns}); INSERT INTO t (n) VALUES ({value})")
    database = Database.read(bytes(tmp_path / "a.duckdb"))
    [chosen] = [each for each in corruptions(*database.tables()) if str(each) == corruption]
    assert database.corrupted(chosen) is not database


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    repo = Repo.empty(tmp_path / "repo")
    repo.configure()
    repo.write(".gitignore", "ignored/\n")
    (repo.path / "ignored").mkdir()
    return repo


def outcomes(repo, file, exits):
    tried = repo.json("canary", "test", "--data", file, exits=exits)["findings"]["tried"]
    return {each["description"]: each["outcome"] for each in tried}


def on_database(repo, file, statements):
    repo.write("check.py", f"import duckdb\nduckdb.connect({file!r}).execute({statements!r})\n")
    repo.write("check.sh", "python check.py")


@pytest.mark.parametrize("file", ["ignored/a.duckdb", "a.duckdb"])
def test_rows_in_the_write_ahead_log_count_and_the_users_files_stay(project, file):
    with duckdb.connect(project.path / file) as connection:
        connection.execute("PRAGMA disable_checkpoint_on_shutdown")
        connection.execute("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    on_database(project, file, "CREATE TABLE seen AS SELECT if(count(*) = 2, 1, error('lost')) FROM t")
    files = [project.path / file, project.path / f"{file}.wal"]
    before = [each.read_bytes() for each in files]
    found = outcomes(project, file, exits=0)
    assert found["dropped rows in main.t"] == "caught"
    assert found["negative amounts in main.t.id"] == "survived"
    assert found["duplicate keys in main.t.id"] == "no-op"
    assert [each.read_bytes() for each in files] == before


def test_a_table_that_the_check_rebuilds_proves_nothing(project):
    rebuild = "CREATE OR REPLACE TABLE t AS SELECT true AS flag FROM range(2)"
    with duckdb.connect(project.path / "ignored/a.duckdb") as connection:
        connection.execute(rebuild)
    on_database(project, "ignored/a.duckdb", rebuild)
    assert set(outcomes(project, "ignored/a.duckdb", exits=2).values()) == {"undone by a rebuild"}


def test_a_file_with_no_rows_cannot_be_corrupted(project):
    project.write("a.csv", "id,amount\n")
    project.write("check.sh", "true")
    assert set(outcomes(project, "a.csv", exits=2).values()) == {"no-op"}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_corrupted_as_utf_8_is_and_stays_utf_16(encoding):
    marked = "\ufeff" + ORDERS.decode()
    expected = {name: data.decode().encode(encoding) for name, data in versions(marked.encode()).items()}
    assert versions(marked.encode(encoding)) == expected
