"""How each result shows in a notebook."""

import html

import pytest

import comove as cm

MARKUP = "<b>$A$ & </table>"


@pytest.fixture(scope="module")
def results(market):
    prices = market.prices.rename(columns={"SIM001": MARKUP})
    prices.iloc[9, 1] = float("nan")
    with pytest.warns(cm.DataWarning):
        clean = cm.returns(prices)
    ica, net, model = cm.jade(clean), cm.network(clean), cm.factors(clean)
    return {
        "returns": clean,
        "ica": ica,
        "story": ica.reconstruct(MARKUP),
        "network": net,
        "comparison": net.compare(market.sectors.map({0: MARKUP, 1: "B", 2: "C", 3: "D"})),
        "model": model,
        "risk": model.risk({MARKUP: 1}),
        "history": cm.rolling(market.prices, 200, 50),
        "market": market,
    }


def test_each_result_has_its_summary_and_a_table_in_which_text_stays_text(results):
    for name, result in results.items():
        shown = result._repr_html_()
        assert f"<b>{html.escape(repr(result).splitlines()[0])}</b>" in shown, name
        assert shown.count("</table>") == shown.count("<b>") == 1, name
        assert 2 <= shown.count("<tr>") <= 11, name
        assert ">nan<" not in shown, name
    assert html.escape(MARKUP) in results["returns"]._repr_html_()


def test_the_tables_hold_the_results_own_numbers(results):
    ica, model, risk = (results[name] for name in ("ica", "model", "risk"))
    assert f"<td>0</td><td>{ica.explained[0]:.1%}</td>" in ica._repr_html_()
    assert "The first 10 of 24 rows" in ica._repr_html_()
    assert f"<td>Market</td><td>{model.table()['volatility']['market']:.2%}" in model._repr_html_()
    assert f"{risk.by_factor['specific'] / risk.volatility:.1%}" in risk._repr_html_()


def test_showing_a_result_fits_nothing(clean):
    ica, net, model = cm.jade(clean), cm.network(clean), cm.factors(clean)
    for result in ica, net, model, model.risk({"SIM001": 1}):
        result._repr_html_()
    assert not ica._reliability
    assert "stability" not in vars(net)
    assert "_reliability" not in vars(model)


def test_results_of_arrays_and_empty_tables_show_too(clean):
    x = clean.frame.to_numpy()
    ica, model = cm.jade(x), cm.factors(x)
    for result in ica, ica.reconstruct(3), cm.network(x), model, model.risk({3: 1}):
        assert "<td>" in result._repr_html_()
    assert "<table" not in clean._repr_html_()
