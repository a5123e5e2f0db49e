/* The moments of a score function with the sources, in one pass, and the gradient that they give. */

/* Sets value to top(y) / bottom(y^2) and slope to its derivative, for scalars or vectors. */
#define RATIONAL(type, y, top, bottom, value, slope)                                           \
    {                                                                                          \
        type square = y * y, above = top[CM_SCORE_DEGREE] * y + top[CM_SCORE_DEGREE - 1];      \
        type above_slope = top[CM_SCORE_DEGREE] * y + above;                                   \
        CM_UNROLLED for (int k = CM_SCORE_DEGREE - 2; k > 0; k--) {                            \
            above = above * y + top[k];                                                        \
            above_slope = above_slope * y + above;                                             \
        }                                                                                      \
        type inverse = 1 / (((bottom[3] * square + bottom[2]) * square + bottom[1]) * square + bottom[0]); \
        type below_slope = ((6 * bottom[3] * square + 4 * bottom[2]) * square + 2 * bottom[1]) * y; \
        value = (above * y + top[0]) * inverse;                                                \
        slope = (above_slope - value * below_slope) * inverse;                                 \
    }

/* moments[p][q] += the sum over days of score_p(y_p) y_q, where y = rotation series. Unless it is
 * NULL, curvature[p][q] += the sum of score_p'(y_p) y_q^2 or, unless pairwise, of score_p'(y_p). */
static int NAMED(add_score_moments)(const real *series, ptrdiff_t stride, ptrdiff_t n,
                                    ptrdiff_t days, const real *rotation, cm_score score,
                                    int pairwise, real *moments, real *curvature) {
    char *memory;
    real *sources = NAMED(allocate_rows)((pairwise ? 3 : 2) * n, &memory);
    if (!sources) return 1;
    real *scores = sources + n * BLOCK_STRIDE, *slopes = scores + n * BLOCK_STRIDE;
    real top[CM_SCORE_DEGREE + 1], bottom[4];
    for (int k = 0; k < 4; k++) bottom[k] = score.denominator[k];
#define SCORE_ROW(keep_slope)                                                                  \
    for (ptrdiff_t at = p * BLOCK_STRIDE; at < p * BLOCK_STRIDE + length; at += LANES) {       \
        vreal y = AT(sources + at), value, slope;                                              \
        RATIONAL(vreal, y, top, bottom, value, slope)                                          \
        AT(scores + at) = value;                                                               \
        keep_slope;                                                                            \
    }
    for (ptrdiff_t start = 0, most = NAMED(block_length)(days); start < days; start += most) {
        ptrdiff_t count = CM_MIN(most, days - start);
        ptrdiff_t length = NAMED(load_rotated)(series + start, stride, n, count, rotation, scores, sources);
        for (ptrdiff_t p = 0; p < n; p++) {
            for (int k = 0; k <= CM_SCORE_DEGREE; k++) top[k] = score.numerators[k * n + p];
            if (pairwise) {
                SCORE_ROW(AT(slopes + at) = slope)
            } else if (curvature) {
                vreal sum = {0};
                SCORE_ROW(sum += slope)
                NAMED(sum_each)(&sum, 1);
                real padding = (length - count) * top[1] / bottom[0];
                for (ptrdiff_t q = 0; q < n; q++) curvature[p * n + q] += sum[0] - padding;
            } else {
                SCORE_ROW((void)slope)
            }
        }
        NAMED(add_dots)(n, n, length, scores, sources, moments, n);
        if (!pairwise) continue;
        for (real *row = sources; row < scores; row += BLOCK_STRIDE)
            NAMED(multiply_rows)(row, row, length, row);
        NAMED(add_dots)(n, n, length, slopes, sources, curvature, n);
    }
#undef SCORE_ROW
    free(memory);
    return 0;
}

/* gradient = H - H'. Returns its largest entry, each divided by H_pp + H_qq if relative. */
static double NAMED(skew_gradient)(const real *restrict moments, ptrdiff_t n, int relative,
                                   float *restrict gradient) {
    double worst = 0;
    for (ptrdiff_t p = 0; p < n; p++)
        for (ptrdiff_t q = 0; q <= p; q++) {
            double gap = (double)moments[p * n + q] - moments[q * n + p];
            double size = relative ? CM_MAX((double)moments[p * n + p] + moments[q * n + q], 1e-8) : 1;
            if (fabs(gap) > worst * size) worst = fabs(gap) / size;
            gradient[q * n + p] = -gap;
            gradient[p * n + q] = gap;
        }
    return worst;
}
