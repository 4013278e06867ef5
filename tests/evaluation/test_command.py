import json

import pandas as pd
import pytest


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_generated_admissions_are_written_as_one_file(poplink, tmp_path, name):
    assert poplink("synth", "admissions", "--profile", "sa", "--records", 300, "--out", tmp_path / name)[0] == 0
    rows = (pd.read_csv if name.endswith("csv") else pd.read_parquet)(tmp_path / name)
    assert (tmp_path / name).is_file() and len(rows) == 300 and rows.admitted.is_monotonic_increasing


def test_an_export_is_measured_against_the_file_that_was_linked(spark, poplink, tmp_path):
    result, truth = tmp_path / "people.csv", tmp_path / "admissions.csv"
    result.write_text("source,record_id,person_id\nh,01,x\nh,1,x\nh,2,x\nh,3,y\n")
    truth.write_text("record_id,surname,truth\n3,LEE,q\n2,LEE,q\n1,RAO,p\n01,RAO,p\n")
    code, output, _ = poplink("evaluate", result, "--truth", truth, "--json")
    measured = json.loads(output)
    assert (code, measured["precision"], measured["recall"], measured["split_per_1000"]) == (0, 1 / 3, 1 / 2, 500)
