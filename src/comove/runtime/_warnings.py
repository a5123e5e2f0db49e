"""The warnings that comove gives."""


class ConvergenceWarning(UserWarning):
    """An iteration ended short of its tolerance.

    Examples
    --------
    >>> import warnings
    >>> import comove as cm
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", cm.ConvergenceWarning)
    ...     cm.jade(cm.returns(cm.simulate_market(20, 500).prices), max_iter=1)
    Traceback (most recent call last):
    comove.runtime._warnings.ConvergenceWarning: JADE did not converge ...
    """


class DataWarning(UserWarning):
    """The data needed cleaning, or some of it could not be used.

    Examples
    --------
    >>> import warnings
    >>> import comove as cm
    >>> prices = cm.simulate_market(5, 100).prices
    >>> with warnings.catch_warnings(action="ignore", category=cm.DataWarning):
    ...     r = cm.returns(prices.iloc[::-1])
    >>> r.audit["action"].tolist()
    ['sorted']
    """


class WindowWarning(UserWarning):
    """Some windows of a history failed or did not converge. The others' results stand.

    Examples
    --------
    >>> import warnings
    >>> import comove as cm
    >>> prices = cm.simulate_market(20, 400).prices
    >>> with warnings.catch_warnings(action="ignore", category=cm.WindowWarning):
    ...     history = cm.rolling(prices, 300, 50, only="jade", jade={"max_iter": 1})
    >>> history.problems()
    ['JADE did not converge in 2 of 2 windows']
    """
