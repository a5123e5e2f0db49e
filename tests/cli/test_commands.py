import html
import inspect
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import yahoo

import comove as cm
from comove._kinds import KINDS
from comove.cli import _build_parser, main
from comove.cli import _options as options
from comove.graph._settings import METHODS
from comove.ica._jade.options import Matrices, Solver
from comove.ica._options import Scale
from comove.io._options import Given
from comove.io._timeline import FREQUENCIES

OUTPUTS = {"report.html"} | {
    f"{name}.csv" for name in ("groups", "edges", "sources", "mixing", "shocks", "audit")
}
OUTPUTS |= {"exposures.csv", "factor_returns.csv"}


@pytest.fixture
def comove(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and gives its exit code and output."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            code = main(shlex.split(line))
        except SystemExit as exit:
            code = exit.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def prices():
    return cm.simulate_market(12, 150, n_sectors=2).prices


def listing(folder="."):
    return {path.name for path in Path(folder).iterdir()}


def test_demo(comove):
    code, out, _ = comove("demo")
    assert (code, listing("comove-demo")) == (0, OUTPUTS | {"risk.csv"})
    assert "Simulated" in out
    assert "The largest factor bet is long Airlines" in out
    assert "8 of 8 planted sectors" in out


def test_analyze_writes_what_the_library_gives(comove, prices):
    prices.to_csv("p.csv")
    line = "analyze p.csv --out o --returns diff --start 2015-02 --n-components 4"
    line += " --method truncated --rank 3 --quantile 0.8"
    assert comove(line)[::2] == (0, "")
    assert listing("o") == OUTPUTS
    returns = cm.returns(prices, "diff", start="2015-02")
    network, ica = cm.network(returns, "truncated", rank=3, quantile=0.8), cm.jade(returns, 4)
    assert (
        pd.read_csv("o/groups.csv", index_col="ticker")["group"].to_dict()
        == network.groups.to_dict()
    )
    np.testing.assert_allclose(pd.read_csv("o/edges.csv")["weight"], network.edges["weight"])
    np.testing.assert_allclose(
        pd.read_csv("o/sources.csv", index_col="date"), ica.sources, atol=1e-6
    )
    np.testing.assert_allclose(
        pd.read_csv("o/mixing.csv", index_col="ticker"), ica.mixing, atol=1e-6
    )
    assert len(pd.read_csv("o/shocks.csv")) == 25


def test_infomax_stands_in_for_jade(comove, prices):
    prices.to_csv("p.csv")
    assert comove("analyze p.csv --out o --ica infomax --n-components 4")[::2] == (0, "")
    sources = pd.read_csv("o/sources.csv", index_col=0)
    np.testing.assert_allclose(sources, cm.infomax(cm.returns(prices), 4).sources, atol=1e-6)
    code, _, error = comove("analyze p.csv --out o --ica infomax --solver jacobi")
    assert (code, "--solver is an option of JADE" in error) == (1, True)
    code, *_ = comove("rolling p.csv --out h --only infomax --window 100 --tol 1e-5")
    assert (code, cm.load("h/history.npz").methods) == (0, ("infomax",))


def test_a_book_gets_its_table_and_the_summary_leads_with_the_pages_findings(comove):
    market, book = cm.simulate_market(24, 300), {"SIM001": 0.6, "SIM020": -0.25}
    market.prices.to_csv("p.csv")
    market.labels.to_csv("l.csv")
    Path("b.csv").write_text("Ticker;Weight\nsim001;60%\nsim020;(25%)\n")
    code, out, _ = comove("analyze p.csv --out o --labels l.csv --portfolio b.csv --n-factors 3")
    assert (code, listing("o")) == (0, OUTPUTS | {"risk.csv"})
    page = html.unescape(re.sub("</?time>", "", Path("o/report.html").read_text("utf-8")))
    findings = out.partition("Returns (log)")[0].strip().split("\n\n")[1:]
    assert len(findings) == 6
    for headline, _, text in (finding.partition("\n") for finding in findings):
        assert headline in page
        assert " ".join(text.split()) in page

    model = cm.factors(cm.returns(market.prices), 3)
    risk, table = model.risk(book), pd.read_csv("o/risk.csv", index_col=["kind", "id"])
    expected = [risk.volatility, risk.value_at_risk(), risk.expected_shortfall()]
    np.testing.assert_allclose(table["risk"], [*expected, *risk.by_factor, *risk.by_stock])
    assert table.loc["stock", "exposure"].to_dict() == book
    assert table.loc["factor", "name"][:-1].tolist() == model.table(market.labels)["name"].tolist()
    for name, expected in ("exposures", model.exposures), ("factor_returns", model.returns):
        written = pd.read_csv(f"o/{name}.csv", index_col=0)
        assert list(written) == ["market", "f1", "f2"]
        np.testing.assert_allclose(written, expected, atol=1e-9)


def test_the_summary_warns_of_groups_that_are_noise(comove, prices):
    prices[:] = 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, prices.shape).cumsum(axis=0))
    prices.to_csv("p.csv")
    assert "no more stable than noise" in " ".join(comove("analyze p.csv --out o")[1].split())


def test_an_earlier_runs_tables_go_and_a_users_own_stay(comove, prices):
    prices.to_csv("p.csv")
    Path("b.csv").write_text("ticker,weight\nSIM001,1\n")
    assert comove("analyze p.csv --out o --portfolio b.csv")[0] == 0
    before = Path("o/risk.csv").read_text()
    assert comove("analyze p.csv --out o --quantile 7")[0] == 1
    assert Path("o/risk.csv").read_text() == before
    assert "removed an earlier run's risk.csv" in comove("analyze p.csv --out o")[1]
    assert listing("o") == OUTPUTS
    Path("b.csv").rename("o/risk.csv")
    assert "is an input" in comove("analyze p.csv --out o --portfolio o/risk.csv")[2]
    assert "No factors" in comove("analyze p.csv --out o --end 2015-01-14")[1]
    assert listing("o") == OUTPUTS - {"exposures.csv", "factor_returns.csv"} | {"risk.csv"}


def test_an_error_in_a_portfolio_offers_that_files_own_option(comove, prices):
    prices.to_csv("p.csv")
    Path("b.csv").write_text("ticker,fund a,fund b\nSIM001,0.6,0.1\nSIM002,0.4,0.9\n")
    line = "analyze p.csv --out o --portfolio b.csv"
    assert "name one with --portfolio-field" in comove(line)[2]
    assert comove(f"{line} --portfolio-field 'fund b'")[0] == 0
    assert pd.read_csv("o/risk.csv")["exposure"].tolist()[-2:] == [0.1, 0.9]
    Path("b.csv").write_text("ticker,weight\nSIM-011,1\n")
    assert "Did you mean 'SIM011'" in comove(line)[2]


def test_an_update_keeps_the_labels_of_its_history(comove):
    market = cm.simulate_market(24, 200)
    market.prices[:-5].to_csv("p.csv")
    market.prices[-5:].to_csv("later.csv")
    market.labels.to_csv("l.csv")

    def named(line):
        assert comove(line)[0] == 0
        return "Airlines" in Path("o/history.html").read_text("utf-8").partition("<script")[0]

    assert named("rolling p.csv --out o --window 150 --labels l.csv")
    assert named("update o later.csv")
    assert not named("rolling p.csv --out o --window 150")
    assert not named("update o later.csv")
    assert named("update o later.csv --labels l.csv")


def test_the_options_that_an_error_offers_work(comove, prices):
    prices.iloc[:50, :2] *= 2
    prices.iloc[:90, 0] *= 3
    prices.to_csv("p.csv")
    code, _, err = comove("analyze p.csv --out o")
    assert (code, err.count("\n"), listing()) == (1, 2, {"p.csv"})
    offered = err.rpartition("such as ")[2].strip()
    assert offered == "--splits SIM000=keep --splits adjust"
    assert (
        comove(f"analyze p.csv --out o {offered} --splits SIM000@{prices.index[90].date()}=adjust")[
            0
        ]
        == 0
    )
    assert list(pd.read_csv("o/audit.csv")["action"]) == ["kept", "adjusted", "adjusted"]


def test_returns_without_dates(comove, prices):
    (100 * prices.pct_change().iloc[1:]).to_csv("p.csv", index=False)
    assert "--no-dates" in comove("analyze p.csv --out o")[2]
    assert "--given percent" in comove("analyze p.csv --out o --no-dates")[2]
    assert comove("analyze p.csv --out o --no-dates --given percent --end 100")[0] == 0
    assert len(pd.read_csv("o/sources.csv")) == 100


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("analyze absent.csv --out o", "absent.csv: No such file"),
        ("analyze p.csv --out p.csv", "being read"),
        ("analyze p.csv --out o/groups.csv", "not a folder"),
        ("analyze o --out o", "being read"),
        ("analyze p.csv --out o --quantile 7", "--quantile must be"),
        ("analyze p.csv --out o --n-components 0", "--n-components must be"),
        ("analyze p.csv --out o --n-factors 0", "--n-factors must be"),
        ("analyze p.csv --out o --n-factors 50", "--n-factors must be below"),
        ("analyze p.csv --out o --labels absent.csv", "absent.csv: No such file"),
        ("analyze p.csv --out o --max-gap lots", "whole number or none"),
        ("analyze p.csv --out o --splits maybe", "adjust or keep"),
        ("analyze p.csv --out o --start soon", "--start must be a date"),
        ("analyze p.csv --out o --encoding klingon", "--encoding names no"),
        ("analyze p.csv", "--out"),
        ("", "COMMAND"),
    ],
)
def test_bad_input_gets_a_line_or_two_and_changes_nothing(comove, prices, line, cause):
    prices.to_csv("p.csv")
    Path("o").mkdir()
    Path("o/groups.csv").write_text("old")
    code, _, err = comove(line)
    assert code in (1, 2)
    assert cause in err
    assert err.count("\n") <= 2
    assert (listing("o"), Path("o/groups.csv").read_text()) == ({"groups.csv"}, "old")


def test_an_input_is_never_written_over(comove, prices):
    prices.to_csv("sources.csv")
    assert "is an input" in comove("analyze sources.csv --out .")[2]
    assert listing() == {"sources.csv"}


def test_tickers_stay_text_and_numbers_stay_numbers(comove, prices):
    prices.iloc[5, 0] = np.nan
    prices.rename(columns={"SIM000": "=1+1", "SIM001": "@A", "SIM002": "-B"}).to_csv("p.csv")
    assert comove("analyze p.csv --out o")[0] == 0
    for name in OUTPUTS - {"report.html"}:
        table = pd.read_csv(f"o/{name}")
        text = [cell for cell in table.to_numpy(object).ravel() if isinstance(cell, str)]
        assert not [cell for cell in text if cell[0] in "=+-@"]
    assert "'=1+1" in set(pd.read_csv("o/groups.csv")["ticker"])
    assert pd.read_csv("o/mixing.csv", index_col=0).min(axis=None) < 0


def test_download(comove, monkeypatch):
    yahoo.install(monkeypatch)
    code, _, err = comove("download AAPL GONE --end 2024-01-31 --no-adjusted")
    assert code == 0
    assert "comove: warning: No prices came for GONE: check the symbols" in err
    np.testing.assert_allclose(cm.read_prices("prices.csv")["AAPL"], yahoo.CLOSES["AAPL"][1][:22])
    assert "exists" in comove("download AAPL")[2]
    assert comove("download GONE --out prices.csv")[0] == 1
    assert (listing(), len(cm.read_prices("prices.csv"))) == ({"prices.csv"}, 22)


def test_info(comove):
    code, out, _ = comove("info")
    assert code == 0
    assert all(fact in out for fact in (cm.kernels.instruction_set(), np.__version__, "workers"))


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "comove", "analyze", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--splits" in done.stdout
    assert "comove.cli" in done.stderr
    assert "numpy" not in done.stderr


def test_the_options_keep_up_with_the_library():
    def arguments(function):
        return set(list(inspect.signature(function).parameters)[1:])

    assert set(options.READING) == arguments(cm.read_prices)
    assert {*options.CLEANING, *options.WHOLE_SAMPLE, "given"} == arguments(cm.returns)
    assert {*options.JADE, *options.COMPUTING} <= arguments(cm.jade)
    assert {*options.NETWORK, *options.COMPUTING} <= arguments(cm.network)
    every = options.READING | options.CLEANING | options.JADE | options.NETWORK
    choices = {"given": get_args(Given), "kind": KINDS, "frequency": FREQUENCIES, "method": METHODS}
    choices |= {
        "solver": get_args(Solver),
        "scale": get_args(Scale),
        "matrices": get_args(Matrices),
    }
    assert {name: every[name]["choices"] for name in choices} == {
        name: tuple(values) for name, values in choices.items()
    }


@pytest.mark.parametrize(
    ("library", "command"),
    [
        ('dayfirst=True, dayfirst=False, decimal=","', "--dayfirst, --no-dayfirst, --decimal ,"),
        ('kind="diff", max_gap=None, field=, A=X', "--returns diff, --max-gap none, --field, A=X"),
        ('splits={("HAL", "2006-07-17"): 1.72}', "--splits HAL@2006-07-17=1.72"),
        (
            "d/end=1.csv: 'a seed=2' in a stock's field=",
            "d/end=1.csv: 'a seed=2' in a stock's --field",
        ),
    ],
)
def test_messages_use_the_command_lines_spelling(library, command):
    args = _build_parser().parse_args(["analyze", "x", "--out", "y"])
    assert options.in_flags(library, args) == command


def test_a_ratio_and_a_share_that_errors_offer_work(comove, prices):
    prices.iloc[:50, 0] *= 1.72
    prices.iloc[:30, 1:5] = prices.iloc[120:, 5:8] = np.nan
    prices.to_csv("p.csv")
    line = "analyze p.csv --out o " + comove("analyze p.csv --out o")[2].rpartition("pass ")[2]
    offered = comove(f"{line} --splits SIM000=adjust")[2].rpartition("as in ")[2]
    assert comove(f"{line} {offered}")[0] == 0
    assert "adjusted" in set(pd.read_csv("o/audit.csv")["action"])


def test_what_reading_chose_reaches_the_summary_the_audit_and_the_report(comove, prices):
    long = prices.stack().rename("prccd").to_frame().assign(ajexdi=1.0, epsmo=2.5)
    Path("p.csv").write_text(long.to_csv(lineterminator="\n") + ",SIM000,3,1,1\n")
    out = comove("analyze p.csv --out o")[1]
    for text in out, Path("o/audit.csv").read_text(), Path("o/report.html").read_text("utf-8"):
        for fact in "prccd adjusted by ajexdi", "left out: epsmo", "line 1802 left out":
            assert fact in text


@pytest.mark.parametrize("order", [1, -1])
def test_two_commands_never_share_a_folder(comove, prices, order):
    prices.to_csv("p.csv")
    first, second = ["analyze p.csv --out o", "rolling p.csv --out o --window 100"][::order]
    assert comove(first)[0] == comove(first)[0] == 0
    before = {name: Path("o", name).read_bytes() for name in listing("o")}
    assert f"holds the results of comove {first.split()[0]}" in comove(second)[2]
    assert {name: Path("o", name).read_bytes() for name in listing("o")} == before


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process with no signal")
def test_termination_leaves_nothing_behind(tmp_path):
    os.mkfifo(tmp_path / "p.csv")  # The command waits for its input until it is ended.
    command = [sys.executable, "-m", "comove", "analyze", "p.csv", "--out", "o"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(tmp_path.glob("o/.comove-*/new")):
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        assert process.communicate(timeout=60)[1] == "comove: error: terminated\n"
    assert (process.returncode, listing(tmp_path)) == (143, {"p.csv"})


@pytest.mark.slow
def test_tickers_print_and_save_under_a_legacy_code_page(tmp_path, prices):
    prices.iloc[:50, 0] = np.nan
    prices.rename(columns={"SIM000": "トヨタ", "SIM001": "Газпром"}).to_csv(tmp_path / "p.csv")
    legacy = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "comove", "analyze", "p.csv", "--out", "o"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"}
    done = subprocess.run(command, cwd=tmp_path, env=environment | legacy, capture_output=True)
    assert "トヨタ" in done.stdout.decode()
    assert "Газпром" in (tmp_path / "o" / "groups.csv").read_text("utf-8")
