import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from real_data import panel

import comove as cm
from comove import DataWarning, SplitError, WindowWarning
from comove.graph._agreement import adjusted_rand

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")


def own_ids(history, date, kind):
    matches = history.matches
    return matches.loc[(matches["as_of"] == date) & (matches["kind"] == kind), "id"].to_numpy()


@pytest.mark.parametrize("expanding", [False, True])
@pytest.mark.parametrize("scale", ["std", "maxabs"])
def test_each_window_is_the_fit_of_its_own_rows(dirty, expanding, scale):
    options = {"expanding": expanding, "splits": "adjust", "jade": {"scale": scale}}
    history = cm.rolling(dirty, 100, 20, n_components=5, **options)
    rows = dirty.dropna(how="all")
    assert history.as_of.equals(rows.index[100::20])
    for at, date in enumerate(history.as_of):
        returns = cm.returns(rows.iloc[0 if expanding else 20 * at :][:date], splits="adjust")
        fit, groups = cm.jade(returns, 5, scale=scale), cm.network(returns).groups
        ids = own_ids(history, date, "component")
        signs = np.sign((history.mixing(date)[ids].to_numpy() * fit.mixing).sum())
        np.testing.assert_allclose(history.mixing(date)[ids], fit.mixing * signs, atol=1e-14)
        np.testing.assert_allclose(history.unmixing(date).T[ids], fit.unmixing.T * signs, atol=1e-9)
        pd.testing.assert_series_equal(history.mean(date), fit.mean)
        lasting = np.append(own_ids(history, date, "group"), -1)[groups]
        assert history.groups.loc[date].dropna().to_dict() == dict(
            zip(groups.index, lasting, strict=True)
        )


@pytest.mark.parametrize("kind", ["log", "simple", "diff"])
def test_out_of_sample_days_use_the_frozen_fit(prices, kind):
    history = cm.rolling(prices, 100, 50, kind=kind, only="jade")
    assert history.residuals.index.equals(prices.index[101:])
    for last in range(100, 330, 50):
        fit = cm.jade(cm.returns(prices.iloc[last - 100 : last + 1], kind))
        later, date = cm.returns(prices.iloc[last : last + 51], kind).frame, prices.index[last]
        np.testing.assert_allclose(
            history.residuals.loc[later.index], fit.residuals(later + fit.mean), atol=1e-12
        )
        sources = history.sources.loc[later.index].dropna(axis=1)
        expected = later @ history.unmixing(date).T
        pd.testing.assert_frame_equal(sources, expected, check_names=False, check_column_type=False)


def test_infomax_stands_in_for_jade(prices, tmp_path):
    history = cm.rolling(prices, 100, 50, only="infomax", n_components=3)
    first = cm.infomax(cm.returns(prices[:101]), 3)
    np.testing.assert_allclose(history.mixing(history.as_of[0]), first.mixing, atol=1e-9)
    cm.rolling(prices[:160], 100, 50, only="infomax", n_components=3).save(tmp_path / "h.npz")
    assert cm.load(tmp_path / "h.npz").update(prices[160:]).sources.equals(history.sources)


def test_pca_leaves_the_same_residuals_and_drift(prices):
    ica, pcs = (cm.rolling(prices, 100, 50, only=method) for method in ("jade", "pca"))
    np.testing.assert_allclose(ica.residuals, pcs.residuals, atol=1e-12)
    np.testing.assert_allclose(ica.drift, pcs.drift)


def test_what_a_method_does_not_give_is_an_error(prices):
    with pytest.raises(ValueError, match="gives no groups"):
        _ = cm.rolling(prices, 300, only="jade").groups
    with pytest.raises(ValueError, match="gives no residuals"):
        _ = cm.rolling(prices, 300, only="network").residuals


def test_returns_polars_arrays_and_any_order_give_the_same(prices, assert_same):
    history = cm.rolling(prices, 100, 50)
    assert_same(history, cm.rolling(cm.returns(prices), 100, 50))
    assert_same(history, cm.rolling(prices.iloc[:, ::-1], 100, 50))
    assert_same(history, pickle.loads(pickle.dumps(history)))
    for other in (
        cm.rolling(prices.iloc[::-1], 100, 50),
        cm.rolling(prices.pct_change(), 100, 50, given="simple"),
        cm.rolling(np.log(prices).diff().iloc[1:], 100, 50, given="log"),
        cm.rolling(pl.from_pandas(prices.reset_index()), 100, 50),
        cm.rolling(prices.to_numpy(), 100, 50),
    ):
        np.testing.assert_allclose(other.residuals, history.residuals, atol=1e-10)
        np.testing.assert_array_equal(other.groups, history.groups)


def test_a_fit_is_found_by_row_where_there_are_no_dates(prices):
    history = cm.rolling(prices.to_numpy(), 100, 50, only="pca")
    assert history.mean(199).equals(history.mean(150))
    assert not history.mean(199).equals(history.mean(200))


def test_returns_that_were_cleaned_with_hindsight_are_pointed_out(dirty):
    returns = cm.returns(dirty, splits="keep")
    with pytest.warns(DataWarning, match="looks ahead"):
        cm.rolling(returns, 300)


def test_cleaning_gives_one_warning_and_a_dated_audit(dirty):
    with pytest.warns(DataWarning) as caught:
        history = cm.rolling(dirty, 100, 20, splits="keep")
    assert len(caught) == 1
    late = history.audit[history.audit["ticker"] == "SIM005"]
    assert list(late["as_of"]) == list(dirty.index[140:221:20])
    assert list(late["action"]) == ["left out"] * 4 + ["filled"]
    assert history.universe["SIM005"].tolist() == [False] * 6 + [True] * 6


def test_monthly_steps_end_on_each_months_last_row(prices):
    month_ends = prices.index.to_series().resample("ME").last()
    history = cm.rolling(prices[: month_ends.iloc[-2]], 100, "monthly", only="network")
    assert list(history.as_of) == [day for day in month_ends[:-1] if day >= prices.index[100]]
    assert (history.windows["n_days"] == 100).all()


def test_weekly_returns_count_windows_in_weeks(prices):
    history = cm.rolling(prices, 40, 10, frequency="weekly", only="pca")
    assert (history.windows["n_days"] == 40).all()
    assert (history.residuals.index.day_of_week == 4).all()
    weekly = cm.returns(prices, frequency="weekly").frame
    expected = cm.pca(weekly[:40]).residuals(weekly[40:50] + weekly[:40].mean())
    np.testing.assert_allclose(history.residuals.iloc[:10], expected, atol=1e-12)


def test_membership_holds_from_its_date_until_the_next(prices):
    members = pd.DataFrame(True, prices.index[[150, 0, 151]], prices.columns[:0:-1], dtype=object)
    members.loc[prices.index[0], "SIM001"] = False
    members.loc[prices.index[151], "SIM002"] = np.nan
    history = cm.rolling(prices, 100, 50, members=members.assign(OTHER=True))
    inside = history.groups.notna()
    assert inside.equals(history.universe)
    assert not inside["SIM000"].any()
    assert inside["SIM001"].tolist() == [False, True, True, True, True]
    assert inside["SIM002"].tolist() == [True, True, False, False, False]
    assert history.residuals["SIM002"].last_valid_index() == prices.index[200]


def test_membership_dated_by_text_serves_prices_with_a_time_zone(prices):
    members = pd.DataFrame(1, prices.index[[0, 150]].strftime("%Y-%m-%d"), prices.columns)
    members.iloc[1, 0] = 0
    history = cm.rolling(prices.tz_localize("Asia/Tokyo"), 100, 50, members=members, only="pca")
    assert history.universe["SIM000"].tolist() == [True, False, False, False, False]


def test_members_in_other_forms(prices):
    members = pd.DataFrame(True, prices.index[[0, 150]], prices.columns).astype("boolean")
    members.iloc[1, 0] = pd.NA
    for form in (
        members.set_axis(members.index.date),
        members.rename(columns=str.lower),
        pl.from_pandas(members.reset_index()),
    ):
        history = cm.rolling(prices, 100, 50, members=form, only="pca")
        assert history.universe["SIM000"].tolist() == [True, False, False, False, False]


def test_beside_intraday_prices_a_change_of_members_keeps_its_time(prices):
    hourly = prices.set_axis(pd.date_range("2020", periods=len(prices), freq="h"))
    members = pd.DataFrame(True, hourly.index[[1, 151]], prices.columns)
    members.iloc[1, 0] = False
    history = cm.rolling(hourly, 100, 50, members=members, only="pca")
    assert history.universe["SIM000"].tolist() == [True, True, False, False, False]


def test_a_split_is_raised_once_before_any_window_runs(dirty, monkeypatch):
    monkeypatch.setattr("comove.history._running.run_window", pytest.fail)
    with pytest.raises(SplitError) as caught:
        cm.rolling(dirty, 100, 20)
    assert list(caught.value.jumps["ticker"]) == ["SIM007", "SIM008"]


def test_the_splits_of_a_stock_that_is_never_a_member_do_not_matter(dirty):
    members = pd.DataFrame(True, dirty.index[:1], dirty.columns.drop(["SIM007", "SIM008"]))
    assert cm.rolling(dirty, 100, 100, members=members).failures.empty


def test_failed_windows_are_reported_and_the_others_kept(prices):
    members = pd.DataFrame(True, prices.index[[0, 150, 200, 250]], prices.columns)
    members.iloc[1] = False
    members.iloc[2, 2:] = False
    with pytest.warns(WindowWarning, match=f"2 of 5 windows failed.*{prices.index[150].date()}"):
        history = cm.rolling(prices, 100, 50, members=members)
    assert history.failures.values.tolist() == [
        [prices.index[150], "cleaning", "no stock is a member"],
        [prices.index[200], "network", "a network needs at least 3 stocks, and there are 2"],
    ]
    assert history.groups.notna().sum(axis=1).tolist() == [24, 0, 0, 24, 24]
    assert history.residuals.notna().sum(axis=1)[::50].tolist() == [24, 0, 2, 24, 24]
    assert history.turnover.iloc[3] < 0.2
    assert "2 of 5 windows failed" in repr(history)
    with pytest.raises(KeyError, match="failed"):
        history.mixing(prices.index[160])
    with pytest.raises(KeyError, match="no fit on or before"):
        history.mixing(prices.index[99])


def test_windows_that_do_not_converge_give_one_warning(prices):
    with pytest.warns(WindowWarning, match="did not converge in 5 of 5") as caught:
        history = cm.rolling(prices, 100, 50, jade={"max_iter": 1})
    assert len(caught) == 1
    assert not history.windows["converged"].any()


def test_tidy_tables_hold_what_the_frames_do(dirty):
    history = cm.rolling(dirty, 100, 20, splits="keep")
    for name, keys in (
        ("groups", "as_of ticker"),
        ("residuals", "date ticker"),
        ("sources", "date component"),
    ):
        tidy = history.table(name).set_index(keys.split())[name[:-1]]
        assert tidy.to_dict() == getattr(history, name).stack().dropna().to_dict()
    residuals = history.table("residuals")
    assert (residuals["as_of"] < residuals["date"]).all()
    mixing = history.table("mixing").set_index(["as_of", "ticker", "component"])["mixing"]
    assert mixing[history.as_of[-1]].to_dict() == history.mixing().stack().to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 330}, "longer than the data, which has 329 returns"),
        ({"window": 2}, "window must be"),
        ({"step": 0}, "step must be"),
        ({"step": "yearly"}, "'weekly', 'monthly'"),
        ({"step": "monthly", "frequency": "weekly", "window": 30}, "number of returns"),
        ({"only": "ica"}, "only must be"),
        ({"kind": "percent"}, "kind must be"),
        ({"workers": 0}, "workers must be"),
        ({"n_components": 0}, "n_components must be"),
        ({"jade": {"solvr": "lbfgs"}}, "each key of jade must be one of .*'solver'"),
        ({"jade": False}, "only= says what runs"),
        ({"network": {"quantile": 2}}, "quantile must be"),
        ({"network": {"seed": 1}, "only": "jade"}, "no use for the options of network"),
        ({"network": {"method": "truncated", "rank": 30}, "only": "network"}, "11 of 11 windows"),
        ({"members": ["SIM000"]}, "frame of dates x tickers"),
        ({"members": pd.DataFrame({"A": [True]}, ["2000-01-03"])}, "none of the tickers"),
        ({"members": pd.DataFrame({"SIM000": [True]})}, "Members need a column of dates"),
        ({"members": pd.DataFrame({"SIM000": [0.5]}, ["2000-01-03"])}, "SIM000 has 0.5"),
        (
            {"members": pd.DataFrame({"SIM000": [0, 1]}, ["2000-01-03"] * 2)},
            "appears more than once",
        ),
    ],
)
def test_bad_arguments(prices, options, message):
    with pytest.raises(ValueError, match=message):
        cm.rolling(prices, **{"window": 100, **options})


def test_a_history_that_cannot_fit_is_refused_at_once(monkeypatch):
    monkeypatch.setattr("comove.runtime._memory.available_memory", lambda: 2**27)
    with pytest.raises(MemoryError, match="longer step"):
        cm.rolling(cm.simulate_market(300, 2500).prices, 504, 1)


def test_the_ragged_panel_runs_whole():
    ragged = panel("sp500_ragged_1999_2021")
    history = cm.rolling(ragged, 504, 252, splits="keep")
    assert history.failures.empty
    assert history.windows["converged"].all()
    assert history.windows["n_stocks"].iloc[0] < 400 < history.windows["n_stocks"].iloc[-1]
    assert not np.isinf(history.residuals).any(axis=None)
    first, second = history.groups.iloc[-2:].dropna(axis=1).to_numpy(int) + 1
    assert adjusted_rand(first, second) > 0.5
