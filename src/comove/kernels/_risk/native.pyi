from numpy import ndarray

def add_squares(
    values: ndarray, limits: ndarray, sums: ndarray, counts: ndarray, columns: slice
) -> None: ...
def filter_variance(
    values: ndarray,
    rates: ndarray,
    weights: ndarray,
    caps: ndarray,
    averages: ndarray,
    forecasts: ndarray | None,
    columns: slice,
) -> None: ...
