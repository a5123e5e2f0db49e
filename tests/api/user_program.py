"""A user's program, for the type checker alone. Each ignored line must be an error."""

from pathlib import Path
from typing import assert_type

import networkx as nx
import numpy as np
import pandas as pd
import plotly.graph_objects as go

import comove as cm

Array = np.ndarray

prices = assert_type(cm.read_prices("prices.csv"), pd.DataFrame)
r = assert_type(cm.returns(prices, kind="simple"), cm.Returns)
assert_type(r.frame, pd.DataFrame)
x: Array = r.frame.to_numpy()

# Labels in, labels out; an array gives arrays.
ica = cm.jade(r, solver="lbfgs")
assert_type(ica.sources, pd.DataFrame)
assert_type(ica.converged, bool)
assert_type(cm.jade(x).sources, Array)
assert_type(cm.pca(r.frame).mixing, pd.DataFrame)
assert_type(ica.reconstruct("SIM007", n_dominant=4, n_shocks=25).correlation, float)

net = cm.network(r, method="truncated")
assert_type(net.edges, pd.DataFrame)
assert_type(net.modularity, float)
graph: nx.Graph = net.to_networkx()

model = cm.factors(r)
assert_type(model.exposures, pd.DataFrame)
assert_type(model.covariance(horizon=21), pd.DataFrame)
assert_type(cm.factors(x).covariance(), Array)
risk = model.update(prices).risk({"SIM007": 1.0})
assert_type(risk.value_at_risk(0.99), float)
assert_type(risk.hedge(3), pd.DataFrame)

history = cm.rolling(prices, window=504, step=21, only=["factors", "network"])
assert_type(history.update(prices), cm.History)
assert_type(history.factors.at("2020-01-02").exposures, pd.DataFrame)
assert_type(history.neutralize(prices, by="groups"), pd.DataFrame)

assert_type(cm.report(r, "report.html"), Path)
figure: go.Figure = cm.view.network(net)
assert_type(cm.kernels.cumulants(x), Array)
assert_type(cm.reference.cumulants(x), Array)

try:
    cm.returns(prices)
except cm.SplitError as error:
    print(error)

cm.jaed(r)  # type: ignore[attr-defined]
cm.jade(r, solver="newton")  # type: ignore[call-overload]
cm.jade(r, backend="gpu")  # type: ignore[call-overload]
cm.returns(prices, kind="percent")  # type: ignore[arg-type]
cm.network(r, method="lasso")  # type: ignore[call-overload]
history.neutralize(prices, by="sectors")  # type: ignore[arg-type]
print(model.exposure)  # type: ignore[attr-defined]
