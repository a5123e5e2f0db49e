"""``comove update`` as a nightly job."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import comove as cm
from comove.cli import main


def comove(line):
    return main(shlex.split(line))


def contents(folder="out", pattern="*"):
    return {
        path.name: path.read_bytes()
        for path in Path(folder).glob(pattern)
        if path.suffix != ".lock"
    }


@pytest.fixture(autouse=True)
def first_run(prices, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in {"first": slice(140), "later": slice(135, 160), "all": slice(160)}.items():
        prices[rows].to_csv(f"{name}.csv")
    assert comove("rolling first.csv --out out --window 100 --step 25 --mixing") == 0


def test_it_gives_the_whole_run_however_often_it_runs():
    assert comove("rolling all.csv --out whole --window 100 --step 25 --mixing") == 0
    for file in "later.csv", "later.csv", "all.csv":
        assert comove(f"update out {file}") == 0
        assert contents("out", "*.csv") == contents("whole", "*.csv")
    assert contents().keys() == contents("whole").keys()


def test_one_row_and_returns(prices):
    prices[140:141].to_csv("row.csv")
    prices.pct_change()[139:145].to_csv("returns.csv")
    assert comove("update out row.csv") == comove("update out returns.csv --given simple") == 0
    expected = cm.rolling(prices[:145], 100, 25).residuals
    pd.testing.assert_frame_equal(
        cm.load("out/history.npz").residuals,
        expected,
        check_like=True,
        check_names=False,
        check_column_type=False,
        atol=1e-9,
    )


STAMPS = {
    "minutes": lambda days: pd.date_range("2020-01-06 09:30", periods=len(days), freq="min"),
    "hours in UTC": lambda days: pd.date_range("2020", periods=len(days), freq="h", tz="UTC"),
    "Tokyo's days in UTC": lambda days: days.tz_localize("Asia/Tokyo").tz_convert("UTC"),
    "closes": lambda days: days + pd.Timedelta(hours=16),
}


@pytest.mark.parametrize("stamps", STAMPS.values(), ids=STAMPS)
def test_a_file_of_a_row_or_two_is_stamped_as_the_history_is(prices, stamps):
    prices = prices.set_axis(stamps(prices.index)).rename_axis("date")
    prices[:140].to_csv("first.csv")
    assert comove("rolling first.csv --out own --window 100 --step 25 --only factors") == 0
    history = cm.load("own/history.npz")
    for rows, given in (slice(140, 141), "prices"), (slice(141, 142), "simple"):
        (prices if given == "prices" else prices.pct_change())[rows].to_csv("row.csv")
        assert comove(f"update own row.csv --given {given}") == 0
    prices[142:144].to_csv("rows.csv")
    assert comove("update own rows.csv") == 0
    for day in range(140, 144):
        prices[day : day + 1].to_csv("row.csv")
        history = history.update(cm.read_prices("row.csv"))
    expected = cm.rolling(prices[:144], 100, 25, only="factors").factors.returns
    for found in history, cm.load("own/history.npz"):
        assert list(found.factors.returns.index) == list(expected.index)
        np.testing.assert_allclose(found.factors.returns, expected, atol=1e-9)


def test_a_failure_changes_nothing(prices, monkeypatch, capsys):
    before, replace, calls = contents(), os.replace, []
    (1.1 * prices[135:160]).to_csv("wrong.csv")
    assert comove("update out wrong.csv") == 1
    assert "--given simple" in capsys.readouterr().err

    def full_disk(*paths):
        calls.append(paths)
        if len(calls) == 18:
            raise OSError(28, "No space left on device")
        replace(*paths)

    monkeypatch.setattr(os, "replace", full_disk)
    assert comove("update out later.csv") == 1
    assert contents() == before
    assert comove("update elsewhere later.csv") == 1
    assert "holds no history.npz" in capsys.readouterr().err


@pytest.mark.slow
def test_two_runs_at_once_lose_no_row(prices):
    prices[135:145].to_csv("fewer.csv")
    command = [sys.executable, "-m", "comove", "update", "out"]
    runs = [subprocess.Popen([*command, file]) for file in ("later.csv", "fewer.csv")]
    assert [run.wait(120) for run in runs] == [0, 0]
    assert cm.load("out/history.npz").residuals.index[-1] == prices.index[159]
    assert pd.read_csv("out/residuals.csv")["date"].max() == f"{prices.index[159]:%Y-%m-%d}"
