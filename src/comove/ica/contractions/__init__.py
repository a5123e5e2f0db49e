"""Three ways to compute the same exact contrast and gradient."""

from comove.ica.contractions.base import Contraction, Evaluation
from comove.ica.contractions.days import DataContraction, GramContraction
from comove.ica.contractions.tensor import TensorContraction

__all__ = ["Contraction", "DataContraction", "Evaluation", "GramContraction", "TensorContraction"]
