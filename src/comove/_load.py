"""``load``: what ``save`` wrote."""

import os

from comove.history._result import History
from comove.history._storage import run_from
from comove.risk._model import FactorModel
from comove.risk._storage import model_from
from comove.runtime._archive import read_archive


def load(path: str | os.PathLike[str]) -> FactorModel | History:
    """Open a factor model or a history that was saved by this or an earlier version.

    The file holds arrays and JSON, and no pickle, so opening one runs no code.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    FactorModel or History
        Whichever was saved. Its ``update`` goes on as if it had never stopped.

    Raises
    ------
    ValueError
        If the file is cut short, damaged, not comove's, or from a later version.

    Examples
    --------
    >>> import comove as cm
    >>> model = cm.factors(cm.returns(cm.simulate_market(20, 300).prices))
    >>> model.save("model.npz")
    >>> cm.load("model.npz").exposures.equals(model.exposures)
    True
    """
    with read_archive(path) as (kind, content):
        return History(run_from(content)) if kind == "history" else model_from(content)
