"""Saving and loading, and the files of every released format."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import comove as cm

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")
STORED = Path(__file__).parent / "version1"
PRICES = cm.simulate_market(12, 130, n_sectors=3).prices


def tables(thing):
    if isinstance(thing, cm.History):
        return {name: thing.table(name) for name in thing.table_names}
    names = "exposures", "portfolios", "returns", "residuals", "alerts"
    return {name: getattr(thing, name) for name in names} | {"covariance": thing.covariance()}


def assert_same(one, other):
    for (name, ours), theirs in zip(tables(one).items(), tables(other).values(), strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True, check_freq=False, obj=name)


LABELLINGS = {
    "plain": lambda frame: frame,
    "numbers": lambda frame: frame.set_axis(range(7200, 7212), axis=1).reset_index(drop=True),
    "tuples": lambda frame: frame.set_axis(
        pd.Index([("東京", at) for at in range(12)], tupleize_cols=False), axis=1
    ),
    "minutes": lambda frame: frame.set_axis(
        pd.date_range("2024-03-10 06:00", periods=130, freq="min", tz="UTC").tz_convert(
            "US/Eastern"
        )
    ),
    "offset": lambda frame: frame.set_axis(
        pd.date_range("2024-03-10 09:00+09:00", periods=130, freq="min")
    ),
    "months": lambda frame: frame.set_axis(pd.period_range("2000-01", periods=130, freq="M")),
}


@pytest.mark.parametrize("labelled", LABELLINGS.values(), ids=LABELLINGS)
@pytest.mark.parametrize(
    "make", [lambda p: cm.factors(cm.returns(p)), lambda p: cm.rolling(p, 80, 15)]
)
def test_what_is_loaded_goes_on_as_the_original_does(tmp_path, labelled, make):
    prices = PRICES.copy()
    prices.iloc[:70, 0] = prices.iloc[108:113, 1] = np.nan
    prices = labelled(prices)
    original = make(prices.iloc[:105]).update(prices.iloc[105:110])
    original.save(tmp_path / "saved")
    loaded = cm.load(tmp_path / "saved")
    assert repr(loaded) == repr(original)
    assert_same(loaded, original)
    assert_same(loaded.update(prices.iloc[109:]), original.update(prices.iloc[109:]))


def test_a_model_of_an_array(tmp_path):
    model = cm.factors(PRICES.pct_change().to_numpy()[1:])
    model.save(tmp_path / "model.npz")
    np.testing.assert_array_equal(cm.load(tmp_path / "model.npz").covariance(), model.covariance())


def test_a_models_file_stops_growing(tmp_path):
    prices, sizes = cm.simulate_market(12, 4000).prices, []
    for days in 1000, 4000:
        cm.factors(cm.returns(prices[:200])).update(prices[:days]).save(tmp_path / "model.npz")
        sizes.append((tmp_path / "model.npz").stat().st_size)
    assert sizes[1] < 1.01 * sizes[0]


@pytest.mark.parametrize("kind", ["model", "history"])
def test_version_1_opens_whole_and_updates(kind):
    thing, expected = (
        cm.load(STORED / f"{kind}.npz"),
        json.loads((STORED / "tables.json").read_text()),
    )
    for name, table in tables(thing).items():
        shape, total = expected[kind][name]
        assert list(table.shape) == shape, name
        if name != "covariance":  # A forecast is worked out afresh, and may improve.
            assert table.select_dtypes("float").abs().sum().sum() == pytest.approx(total), name
    later = pd.read_csv(STORED / "later.csv", index_col=0, parse_dates=True)
    updated = thing.update(later)
    assert updated.residuals.index[-1] == later.index[-1]
    assert updated.residuals.iloc[-1].count() >= 11
    pd.testing.assert_frame_equal(updated.residuals[: len(thing.residuals)], thing.residuals)
    if kind == "history":
        assert len(updated.as_of) > len(thing.as_of)
        assert updated.factors.at(thing.as_of[0]).risk({"SIM003": 1}).volatility > 0


def rewritten(path, change):
    arrays = dict(np.load(STORED / "model.npz"))
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


def flipped(path):
    content = bytearray((STORED / "model.npz").read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: path.write_bytes((STORED / "model.npz").read_bytes()[:-50]), "cut short"),
        (lambda path: path.write_bytes(b""), "not a file that comove saved"),
        (lambda path: path.write_text("date,AAPL\n"), "not a file that comove saved"),
        (lambda path: np.savez(path, x=np.ones(3)), "not a file that comove saved"),
        (lambda path: np.savez(path, header=np.array([print])), "not a file that comove saved"),
        (lambda path: rewritten(path, lambda h, _: h.update(version=2)), "version 2.*upgrade"),
        (lambda path: rewritten(path, lambda _, a: a.pop("columns")), "damaged"),
        (lambda path: rewritten(path, lambda _, a: a.update(last_averages=np.ones(2))), "damaged"),
        (flipped, "damaged"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, write, message):
    write(tmp_path / "bad.npz")
    with pytest.raises(ValueError, match=message):
        cm.load(tmp_path / "bad.npz")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path, model = tmp_path / "model.npz", cm.load(STORED / "model.npz")
    path.write_text("yesterday")
    monkeypatch.setattr(os, "fsync", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["yesterday"]
