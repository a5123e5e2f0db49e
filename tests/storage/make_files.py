"""Writes the files of the current format: ``python make_files.py versionN``.

Run it once, when a format version is new. The files of a released version never change.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from test_storage import tables

import comove as cm

warnings.simplefilter("ignore", cm.DataWarning)
folder = Path(__file__).parent / sys.argv[1]
folder.mkdir()
prices = cm.simulate_market(12, 130, n_sectors=3).prices.round(2)
prices.iloc[:30, 0] = prices.iloc[108:112, 1] = np.nan
prices.iloc[:50, 2] *= 2
splits = {("SIM002", prices.index[50]): "adjust"}
members = pd.DataFrame(True, prices.index[:1], prices.columns)
things = {
    "model": cm.factors(cm.returns(prices[:100], splits=splits)).update(prices[100:110]),
    "history": cm.rolling(prices[:110], 80, 20, n_components=3, members=members, splits=splits),
}
summary = {}
for kind, thing in things.items():
    thing.save(folder / f"{kind}.npz")
    summary[kind] = {
        name: [table.shape, float(table.select_dtypes("float").abs().sum().sum())]
        for name, table in tables(thing).items()
    }
(folder / "tables.json").write_text(json.dumps(summary) + "\n")
prices[108:].to_csv(folder / "later.csv")
