/* Averages a symmetric m x m matrix over the three ways to pair its four indices, in place. */
static void symmetrize_tensor(float *tensor, ptrdiff_t n) {
    ptrdiff_t m = pair_index(n, 0);
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j <= i; j++)
            for (ptrdiff_t k = 0; k <= j; k++) {
                ptrdiff_t ij = pair_index(i, j), ik = pair_index(i, k), jk = pair_index(j, k);
                ptrdiff_t il = pair_index(i, 0), jl = pair_index(j, 0), kl = pair_index(k, 0);
                for (ptrdiff_t l = 0; l <= k; l++, il++, jl++, kl++) {
                    float mean = (tensor[ij * m + kl] + tensor[ik * m + jl] + tensor[jk * m + il]) / 3;
                    tensor[ij * m + kl] = tensor[ik * m + jl] = tensor[jk * m + il] = mean;
                    tensor[kl * m + ij] = tensor[jl * m + ik] = tensor[il * m + jk] = mean;
                }
            }
}
