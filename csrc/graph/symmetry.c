/* Work on both triangles of a square, row-major matrix, in blocks that keep both in cache. */

enum { SYMMETRY_BLOCK = 64 };

/* The largest |a_ij - a_ji| for rows first up to last and j >= first, with the largest |a_ij| in
 * peak. NaN if any of those entries is not finite. */
static double measure_asymmetry(const double *matrix, ptrdiff_t n, ptrdiff_t first, ptrdiff_t last,
                                double *peak) {
    vdouble gaps = {0}, peaks = {0}, poison = {0};
    for (ptrdiff_t left = first; left < n; left += SYMMETRY_BLOCK) {
        ptrdiff_t right = CM_MIN(n, left + SYMMETRY_BLOCK);
        for (ptrdiff_t j = left; j < right; j += DOUBLES) {
            const double *mirror[DOUBLES];
            for (int lane = 0; lane < DOUBLES; lane++)
                mirror[lane] = matrix + CM_MIN(j + lane, n - 1) * n;
            for (ptrdiff_t i = first; i < last; i++) {
                vdouble upper, lower;
                for (int lane = 0; lane < DOUBLES; lane++) lower[lane] = mirror[lane][i];
                if (j + DOUBLES <= n) upper = VDOUBLE(matrix + i * n + j);
                else
                    for (int lane = 0; lane < DOUBLES; lane++)
                        upper[lane] = matrix[i * n + CM_MIN(j + lane, n - 1)];
                vdouble gap = (vdouble)((vlong)(upper - lower) & INT64_MAX);
                vdouble size = (vdouble)((vlong)upper & INT64_MAX);
                poison = (vdouble)((vlong)poison | (vlong)(gap - gap));
                gaps = choose(gap > gaps, gap, gaps);
                peaks = choose(size > peaks, size, peaks);
            }
        }
    }
    double gap = 0;
    *peak = 0;
    for (int lane = 0; lane < DOUBLES; lane++) {
        gap = CM_MAX(gaps[lane], gap);
        *peak = CM_MAX(peaks[lane], *peak);
    }
    return gap + sum_lanes(poison);
}

/* Scales rows first up to last of the lower triangle on both sides, copies them across the
 * diagonal, and sets the diagonal to 1. */
static void finish_partials(double *matrix, ptrdiff_t n, ptrdiff_t first, ptrdiff_t last,
                            const double *scale) {
    for (ptrdiff_t i = first; i < last; i++) {
        double *restrict row = matrix + i * n, own = scale[i];
        for (ptrdiff_t j = 0; j < i; j++) row[j] *= own * scale[j];
        row[i] = 1;
    }
    for (ptrdiff_t j = 0; j < last; j++)
        for (ptrdiff_t i = CM_MAX(first, j + 1); i < last; i++)
            matrix[j * n + i] = matrix[i * n + j];
}
