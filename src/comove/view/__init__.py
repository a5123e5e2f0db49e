"""Plotly figures of the results, and the report that gathers them."""
