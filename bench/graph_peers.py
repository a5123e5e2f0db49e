"""What a user would otherwise write to get from returns to groups."""

import warnings

import numpy as np
from scipy import linalg, sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import blas, lapack
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.stats import rankdata
from sklearn.cluster import affinity_propagation
from sklearn.covariance import GraphicalLassoCV
from sknetwork.clustering import Louvain


def sknetwork_louvain(graph, resolution=1.0):
    solver = Louvain(resolution, modularity="newman", return_probs=False, return_aggregate=False)
    return solver.fit_predict(sparse.csr_matrix(graph))


def masked_csr(matrix, mask):
    """About three times as quick as handing SciPy the masked matrix."""
    n = len(matrix)
    np.fill_diagonal(mask, False)
    kept = np.flatnonzero(mask)
    starts = kept.searchsorted(np.arange(n + 1) * n)
    return sparse.csr_matrix((matrix.ravel()[kept], kept % n, starts), shape=(n, n))


def partition_threshold(matrix, quantile=0.9):
    place = int(quantile * (matrix.size - 1))
    return masked_csr(matrix, matrix > np.partition(matrix.ravel(), place)[place])


def _unit_columns(x):
    z = x - x.mean(axis=0)
    z /= np.sqrt(np.einsum("ti,ti->i", z, z))
    return z


def _lewis_matrix(eigenvalues, eigenvectors):
    factor = eigenvectors / np.sqrt(eigenvalues)
    factor /= np.linalg.norm(factor, axis=1, keepdims=True)
    return factor @ np.ascontiguousarray(factor.T)


def lewis_expert(x):
    """ARPACK on the data matrix, np.partition, CSR and scikit-network."""
    z, n = _unit_columns(x), x.shape[1]
    pairs = eigsh(LinearOperator((n, n), lambda v: z.T @ (z @ v), dtype=float), 10, tol=1e-12)
    return sknetwork_louvain(partition_threshold(_lewis_matrix(*pairs)))


def lewis_expert_gram(x):
    """The same with ARPACK on the correlation matrix, which is quicker for some hundred stocks."""
    z = _unit_columns(x)
    matrix = blas.dsyrk(1.0, z.T)  # ARPACK runs on SciPy's BLAS, so everything else does too.
    product = LinearOperator(matrix.shape, lambda v: blas.dsymv(1.0, matrix, v), dtype=float)
    return sknetwork_louvain(partition_threshold(_lewis_matrix(*eigsh(product, 10, tol=1e-12))))


def lewis_expert_dense(x):
    """The same with LAPACK's subset solver, which is quicker for few stocks."""
    z, n = _unit_columns(x), x.shape[1]
    pairs = linalg.eigh(z.T @ z, subset_by_index=(n - 10, n - 1), check_finite=False)
    return sknetwork_louvain(partition_threshold(_lewis_matrix(*pairs)))


def partial_expert(x):
    """The default recipe: SciPy's ranks, Cholesky or Woodbury on one BLAS, and scikit-network."""
    days, n = x.shape
    z = _unit_columns(rankdata(np.ascontiguousarray(x.T), axis=1).T)
    wide = n > 1.5 * days
    gram = blas.dsyrk(1.0, z, trans=not wide, lower=True)
    gram[np.diag_indices_from(gram)] += np.sqrt(n) / 2
    root = lapack.dpotrf(gram, lower=True, overwrite_a=True)[0]
    if wide:
        g = blas.dtrsm(1.0, root, z, lower=True, overwrite_b=True)
        g /= np.sqrt(1 - np.einsum("ti,ti->i", g, g))
        half = blas.dsyrk(1.0, g, trans=True, lower=True)
    else:
        half = lapack.dpotri(root, lower=True, overwrite_c=True)[0]
        scale = half.diagonal() ** -0.5
        half *= scale
        half *= -scale[:, None]
    affinity = np.add(half, half.T, order="C")
    np.fill_diagonal(affinity, -np.inf)
    place = 1 + int(0.9 * (n - 2))
    cutoffs = np.maximum(np.partition(affinity, place, axis=1)[:, place], 0)
    kept = (affinity > cutoffs) | (affinity > cutoffs[:, None])
    return sknetwork_louvain(masked_csr(affinity, kept), 2.0)


def ward(x, groups):
    """Ward's clustering on correlation distance, told how many groups there are."""
    return fcluster(linkage(_unit_columns(x).T, "ward"), groups, "maxclust")


def sklearn_example(x):
    """scikit-learn's stock-market example: graphical lasso, then affinity propagation."""
    with warnings.catch_warnings(action="ignore"):
        model = GraphicalLassoCV(alphas=np.logspace(-1.5, 1, 10)).fit(x / x.std(axis=0))
        return affinity_propagation(model.covariance_, random_state=0)[1]
