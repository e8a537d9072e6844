import json

from tests import exporting


def test_import_writes_an_inert_table_and_says_what_it_left_out(run, tmp_path):
    batch = [
        {"HITId": "H", "WorkerId": who, "AssignmentStatus": status, "Answer.a": "=1+1"}
        for who, status in [("007", "Approved"), ("w2", "Rejected")]
    ]
    (tmp_path / "batch.csv").write_bytes(exporting.table(batch).read())
    done = run("import", "batch.csv", "--out", "out/table.csv")
    assert (tmp_path / "out/table.csv").read_text() == "respondent,item,label\n007,H,'=1+1\n"
    assert "Left out: 1 rejected assignment." in done.stdout
    summary = json.loads(run("import", "batch.csv", "--json").stdout)
    assert (summary["answers"], summary["left_out"]) == (1, {"rejected assignment": 1})
    assert run("import", "batch.csv", "--out", "batch.csv").returncode == 2
