from . import kernels as kernels
from . import reference as reference
from . import view as view
from .cleaning._result import Returns as Returns
from .cleaning._returns import returns as returns
from .cleaning._splits import SplitError as SplitError
from .graph._agreement import Comparison as Comparison
from .graph._fit import network as network
from .graph._result import Network as Network
from .graph._settings import NoEdgeError as NoEdgeError
from .graph._stability import Stability as Stability
from .graph.shrinkage import shrunk_covariance as shrunk_covariance
from .history._result import History as History
from .history._rolling import rolling as rolling
from .ica._methods import jade as jade
from .ica._methods import pca as pca
from .ica._result import Decomposition as Decomposition
from .ica._story import Story as Story
from .io._download import download as download
from .io._reading import read_prices as read_prices
from .io._simulation import SimulatedMarket as SimulatedMarket
from .io._simulation import simulate_market as simulate_market
from .runtime._warnings import ConvergenceWarning as ConvergenceWarning
from .runtime._warnings import DataWarning as DataWarning
from .runtime._warnings import WindowWarning as WindowWarning
from .view._report import report as report

__version__: str
