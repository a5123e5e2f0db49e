/* Work on both triangles of a square, row-major matrix, in blocks that keep both in cache. */

enum { SYMMETRY_COLUMNS = 32 };

/* The largest |a_ij - a_ji| for rows first up to last and j >= first, with the largest |a_ij| in
 * peak. NaN if any of those entries is not finite. */
static double measure_asymmetry(const double *matrix, ptrdiff_t n, ptrdiff_t first, ptrdiff_t last,
                                double *peak) {
    vdouble zero = {0}, gaps = zero, peaks = zero, poison = zero;
    for (ptrdiff_t left = first; left < n; left += SYMMETRY_COLUMNS) {
        ptrdiff_t right = CM_MIN(n, left + SYMMETRY_COLUMNS);
        for (ptrdiff_t i = first; i < last; i++) {
            const double *row = matrix + i * n;
            /* Both triangles are read in runs too short for the CPU to foresee. Each row of this
             * block asks for its share of the next. */
            if (right + SYMMETRY_COLUMNS <= n)
                for (ptrdiff_t k = 0; k < SYMMETRY_COLUMNS / 8; k++) {
                    ptrdiff_t j = right + (i - first) % 8 * (SYMMETRY_COLUMNS / 8) + k;
                    __builtin_prefetch(row + right + 8 * k, 0, 2);
                    __builtin_prefetch(matrix + j * n + i, 0, 2);
                }
            vdouble row_gaps = zero, row_peaks = zero;
            for (ptrdiff_t j = left; j < right; j += DOUBLES) {
                vdouble upper = zero, lower = zero;
                if (j + DOUBLES <= right) {
                    upper = VDOUBLE(row + j);
                    for (int lane = 0; lane < DOUBLES; lane++)
                        lower[lane] = matrix[(j + lane) * n + i];
                } else {
                    for (int lane = 0; j + lane < right; lane++) {
                        upper[lane] = row[j + lane];
                        lower[lane] = matrix[(j + lane) * n + i];
                    }
                }
                vdouble gap = magnitudes(upper - lower), size = magnitudes(upper);
                poison = (vdouble)((vlong)poison | (vlong)(gap - gap));
                row_gaps = choose(gap > row_gaps, gap, row_gaps);
                row_peaks = choose(size > row_peaks, size, row_peaks);
            }
            gaps = choose(row_gaps > gaps, row_gaps, gaps);
            peaks = choose(row_peaks > peaks, row_peaks, peaks);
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
