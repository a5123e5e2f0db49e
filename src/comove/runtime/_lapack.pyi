from numpy import ndarray

def largest_eigenpairs(matrix: ndarray, count: int) -> tuple[ndarray, ndarray]:
    """The ``count`` largest eigenvalues, or all, falling, and their vectors. It reads the upper
    triangle alone.
    """

def eigenvalues(matrix: ndarray) -> ndarray:
    """All the eigenvalues of a symmetric matrix, falling."""

def cholesky(a: ndarray) -> None:
    """Turn the lower triangle of a row-major matrix into its Cholesky factor, in place."""

def solve_triangular(lower: ndarray, rows: ndarray) -> None:
    """Replace each row r by the x with L x = r, where L is the lower triangle of ``lower``."""

def lower_gram(rows: ndarray) -> ndarray:
    """``np.tril(rows @ rows.T)``, for some columns of a contiguous float64 array."""
