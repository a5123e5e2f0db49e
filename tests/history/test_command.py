import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import comove as cm
from comove.cli import main

TABLES = [
    "audit",
    "events",
    "exposures",
    "factor_residuals",
    "factor_returns",
    "failures",
    "groups",
    "matches",
    "residuals",
    "sources",
    "universe",
    "windows",
]


@pytest.fixture
def rolling(prices, tmp_path, monkeypatch, capsys):
    """Runs the command on prices.csv, and gives its exit code and all that it printed."""
    monkeypatch.chdir(tmp_path)
    prices.to_csv("prices.csv")

    def run(options=""):
        line = f"rolling prices.csv --out out --window 100 --step 50 {options}"
        return main(shlex.split(line)), "".join(capsys.readouterr())

    return run


def written():
    return {
        path.name: path.read_bytes() for path in Path("out").glob("*") if path.suffix != ".lock"
    }


def test_the_tables_are_the_librarys(rolling, prices):
    code, said = rolling("--n-components 4 --solver jacobi --method truncated --rank 3 --mixing")
    assert code == 0
    assert "History of 5 windows" in said
    assert set(written()) == {
        "history.html",
        "history.npz",
        "mixing.csv",
        *(f"{name}.csv" for name in TABLES),
    }
    assert b"Lasting factors" in written()["history.html"]
    options = {"jade": {"solver": "jacobi"}, "network": {"method": "truncated", "rank": 3}}
    history = cm.rolling(prices, 100, 50, n_components=4, **options)
    for name in "groups", "residuals", "sources", "mixing":
        table, expected = pd.read_csv(f"out/{name}.csv", parse_dates=["as_of"]), history.table(name)
        assert list(table) == list(expected)
        assert table["as_of"].tolist() == expected["as_of"].tolist()
        np.testing.assert_allclose(table.iloc[:, -1], expected.iloc[:, -1], atol=1e-9)


@pytest.mark.parametrize(
    ("options", "left"),
    [("--only network,factors", "mixing"), ("--only pca,factors --mixing", "groups")],
)
def test_two_runs_tables_are_never_mixed(rolling, options, left):
    assert rolling("--mixing")[0] == 0
    before = written()
    code, said = rolling(options)
    assert code == 1
    assert f"{left}.csv is an earlier run's" in said
    assert written() == before


def test_a_file_that_only_shares_a_tables_name_is_left_alone(rolling):
    Path("out").mkdir()
    Path("out/mixing.csv").write_text("ticker,0")
    assert rolling()[0] == 0
    assert written()["mixing.csv"] == b"ticker,0"


def test_one_method_on_expanding_monthly_windows(rolling):
    assert rolling("--only network --expanding --step monthly")[0] == 0
    assert "residuals.csv" not in written()
    windows = pd.read_csv("out/windows.csv")
    assert windows["start"].nunique() == 1
    assert windows["as_of"].str[:7].is_unique


SAVED = {
    "csv": pd.DataFrame.to_csv,
    "txt": lambda members, path: members.astype(int).to_csv(path, sep=";"),
    "xlsx": pd.DataFrame.to_excel,
    "csv.gz": lambda members, path: members.astype(str).map(str.upper).to_csv(path),
    "mac.csv": lambda members, path: members.to_csv(path, lineterminator="\r"),
    "blanks.csv": lambda members, path: members.where(members).to_csv(path, encoding="utf-16"),
    "parquet": pd.DataFrame.to_parquet,
}


@pytest.mark.parametrize("ending", SAVED)
def test_members_from_a_file_and_a_window_that_fails(rolling, prices, ending):
    prices.rename(columns={"SIM001": "TRUE"}).to_csv("prices.csv")
    members = pd.DataFrame(True, prices.index[[0, 150, 200]], [*prices.columns[2:], "TRUE"])
    members.iloc[1] = False
    SAVED[ending](members, f"members.{ending}")
    code, said = rolling(f"--members members.{ending} --only network")
    assert code == 0
    assert "warning: 1 of 5 windows failed" in said
    assert pd.read_csv("out/windows.csv")["n_stocks"].tolist() == [23, 0, 23, 23, 23]
    assert pd.read_csv("out/failures.csv")["cause"].tolist() == ["no stock is a member"]


def test_a_ticker_is_never_a_formula(rolling, prices):
    prices.rename(columns={"SIM000": "=1+A1"}).to_csv("prices.csv")
    rolling()
    for name in "groups", "residuals", "universe":
        assert "'=1+A1" in set(pd.read_csv(f"out/{name}.csv")["ticker"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--window 400", "--window 400 is longer than the data"),
        ("--step often", "'weekly', 'monthly'"),
        ("--only network --n-components 0 --tol 1", "--only network has no use"),
        ("--members absent.csv", "absent.csv: No such file"),
        ("--members prices.csv", "must hold True and False, or 1 and 0"),
        ("--members out/universe.csv", "one of 1 and 0 for each ticker"),
        ("--only network --method truncated --rank 30", "5 of 5 windows failed"),
    ],
)
def test_an_error_leaves_earlier_results_as_they_were(rolling, options, message):
    rolling("--only network")
    before = written()
    code, said = rolling(options)
    assert code == 1
    assert message in said
    assert written() == before


def test_a_split_stops_the_command_until_it_is_settled(rolling, dirty):
    dirty.to_csv("prices.csv")
    code, said = rolling()
    assert code == 1
    assert "--splits adjust" in said
    assert not Path("out").exists()
    assert rolling("--splits adjust")[0] == 0
