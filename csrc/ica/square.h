/* Small square float matrices, for steps too short to pay for a call to BLAS.
 * Each is side x side, with zeros beyond its first n rows and columns. */

CM_INLINE ptrdiff_t padded_side(ptrdiff_t n) {
    return (n + 2 * FLOATS - 1) / (2 * FLOATS) * (2 * FLOATS);
}

CM_INLINE void pad(const float *restrict matrix, ptrdiff_t n, float *restrict padded) {
    for (ptrdiff_t i = 0; i < n; i++)
        memcpy(padded + i * padded_side(n), matrix + i * n, n * sizeof(float));
}

CM_INLINE void unpad(const float *restrict padded, ptrdiff_t n, float *restrict matrix) {
    for (ptrdiff_t i = 0; i < n; i++)
        memcpy(matrix + i * n, padded + i * padded_side(n), n * sizeof(float));
}

/* out = a b */
static void square_product(const float *restrict a, const float *restrict b, ptrdiff_t n,
                           float *restrict out) {
    ptrdiff_t side = padded_side(n);
    for (ptrdiff_t i = 0; i < n; i += 4)
        for (ptrdiff_t j = 0; j < side; j += 2 * FLOATS) {
            vfloat sums[4][2] = {{{0}}};
            for (ptrdiff_t k = 0; k < n; k++)
                for (int r = 0; r < 4; r++)
                    for (int c = 0; c < 2; c++)
                        sums[r][c] += a[(i + r) * side + k] * VFLOAT(b + k * side + j + c * FLOATS);
            for (int r = 0; r < 4; r++)
                for (int c = 0; c < 2; c++) VFLOAT(out + (i + r) * side + j + c * FLOATS) = sums[r][c];
        }
}

/* The sum of the entries' products. */
CM_INLINE double square_dot(const float *a, const float *b, ptrdiff_t n) {
    vfloat sums[2] = {{0}};
    for (ptrdiff_t at = 0; at < n * padded_side(n); at += 2 * FLOATS)
        for (int c = 0; c < 2; c++) sums[c] += VFLOAT(a + at + c * FLOATS) * VFLOAT(b + at + c * FLOATS);
    double sum = 0;
    for (int lane = 0; lane < FLOATS; lane++) sum += sums[0][lane] + sums[1][lane];
    return sum;
}
