/* Where the entries of a symmetric matrix, and of a symmetric tensor of order four, are kept. */

/* The place of (i, j) or (j, i) in a lower triangle. */
CM_INLINE ptrdiff_t pair_index(size_t i, size_t j) {
    return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}

typedef struct {
    ptrdiff_t i, j;
} index_pair;

CM_INLINE index_pair next_pair(index_pair pair) {
    return pair.j < pair.i ? (index_pair){pair.i, pair.j + 1} : (index_pair){pair.i + 1, 0};
}

CM_INLINE index_pair pair_at(ptrdiff_t index) {
    ptrdiff_t i = 0;
    while (pair_index(i + 1, 0) <= index) i++;
    return (index_pair){i, index - pair_index(i, 0)};
}

typedef struct {
    ptrdiff_t ij_kl, ik_jl, il_jk;
} pairings;

/* The copies of entry i >= j >= k >= l in the lower triangle of an m x m matrix. */
CM_INLINE pairings lower_pairings(size_t i, size_t j, size_t k, size_t l, size_t m) {
    size_t row_i = i * (i + 1) / 2, row_j = j * (j + 1) / 2, il = row_i + l, jk = row_j + k;
    return (pairings){(row_i + j) * m + k * (k + 1) / 2 + l, (row_i + k) * m + row_j + l,
                      i > j ? il * m + jk : jk * m + il};
}
