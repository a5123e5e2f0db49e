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
