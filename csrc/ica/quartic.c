/* JADE's contrast as a quartic form in each axis, held as an m x m matrix. The n axes run across
 * the columns of padded matrices, so that one vector serves several. */

/* Averages a symmetric m x m matrix over the three ways to pair its four indices, in place, and
 * doubles each row and column whose two indices differ. It does the lower triangle's entries
 * whose largest index runs from first to last. */
static void symmetrize_tensor(float *tensor, ptrdiff_t n, ptrdiff_t first, ptrdiff_t last) {
    ptrdiff_t m = pair_index(n, 0);
    for (ptrdiff_t i = first; i < last; i++)
        for (ptrdiff_t j = 0; j <= i; j++)
            for (ptrdiff_t k = 0; k <= j; k++)
                for (ptrdiff_t l = 0; l <= k; l++) {
                    pairings at = lower_pairings(i, j, k, l, m);
                    float mean = (tensor[at.ij_kl] + tensor[at.ik_jl] + tensor[at.il_jk]) * (1.f / 3);
                    tensor[at.ij_kl] = mean * (float)((1 + (i != j)) * (1 + (k != l)));
                    tensor[at.ik_jl] = mean * (float)((1 + (i != k)) * (1 + (j != l)));
                    tensor[at.il_jk] = mean * (float)((1 + (i != l)) * (1 + (j != k)));
                }
}

/* Row (i, j) of out is row i of vectors times row j. */
static void pair_products(const float *vectors, ptrdiff_t n, float *out) {
    ptrdiff_t side = CM_PADDED(n);
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j <= i; j++, out += side)
            multiply_rows_float(vectors + i * side, vectors + j * side, side, out);
}

/* out = a b, where b and out are padded to side. */
static void padded_product(const float *a, ptrdiff_t rows, ptrdiff_t depth, const float *b,
                           ptrdiff_t side, float *out) {
    tiled_product_float(rows, depth, side, a, depth, b, side, out, side, 0);
}

/* Column c of out is A_c times column c of vectors. Column c of triangles is A_c's, with the
 * entries off the diagonal doubled. */
static void apply_triangles(const float *restrict triangles, const float *restrict vectors,
                            ptrdiff_t n, float *restrict out) {
    ptrdiff_t side = CM_PADDED(n);
    for (ptrdiff_t i = 0; i < n; i++, triangles += i * side)
        for (ptrdiff_t c = 0; c < side; c += FLOATS) {
            vfloat own = 0.5f * VFLOAT(vectors + i * side + c), sum = {0};
            for (ptrdiff_t at = c; at < i * side; at += side) {
                sum += VFLOAT(triangles + at) * VFLOAT(vectors + at);
                VFLOAT(out + at) += VFLOAT(triangles + at) * own;
            }
            VFLOAT(out + i * side + c) = 0.5f * sum + 2 * VFLOAT(triangles + i * side + c) * own;
        }
}
