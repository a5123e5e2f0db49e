"""Three ways to compute the same exact contrast and gradient."""

from comove.ica._jade.contractions.base import Contraction, Evaluation
from comove.ica._jade.contractions.days import DataContraction, GramContraction
from comove.ica._jade.contractions.tensor import TensorContraction

__all__ = ["Contraction", "DataContraction", "Evaluation", "GramContraction", "TensorContraction"]
