/* The two steps of block Lanczos on F'F, where F is a tall or wide row-major matrix. */

enum { LANCZOS_BLOCK = CM_LANCZOS_BLOCK, LANCZOS_PANEL = 8, LANCZOS_ROWS = 4, LANCZOS_WIDTH = 4 };

/* dots[b][r] = rows[r] . vectors[b], for a constant count of rows. */
CM_INLINE void lanczos_dots(const double *rows, int count, ptrdiff_t length, const double *vectors,
                            int block, double *dots, ptrdiff_t dot_stride) {
    vdouble sums[LANCZOS_ROWS][LANCZOS_BLOCK] = {{{0}}};
    ptrdiff_t whole = length - length % DOUBLES;
    for (ptrdiff_t t = 0; t < whole; t += DOUBLES)
        for (int r = 0; r < count; r++)
            for (int b = 0; b < block; b++)
                sums[r][b] += VDOUBLE(rows + r * length + t) * VDOUBLE(vectors + b * length + t);
    for (int r = 0; r < count; r++)
        for (int b = 0; b < block; b++) {
            double sum = sum_lanes(sums[r][b]);
            for (ptrdiff_t t = whole; t < length; t++)
                sum += rows[r * length + t] * vectors[b * length + t];
            dots[b * dot_stride + r] = sum;
        }
}

CM_INLINE void lanczos_project(const double *rows, ptrdiff_t count, ptrdiff_t length,
                               const double *vectors, int block, double *dots,
                               ptrdiff_t dot_stride) {
    ptrdiff_t r = 0;
    for (; r + LANCZOS_ROWS <= count; r += LANCZOS_ROWS)
        lanczos_dots(rows + r * length, LANCZOS_ROWS, length, vectors, block, dots + r, dot_stride);
    for (; r < count; r++)
        lanczos_dots(rows + r * length, 1, length, vectors, block, dots + r, dot_stride);
}

/* images[b] += sum over r of dots[b][r] rows[r], while the rows at ahead start to load. */
CM_INLINE void lanczos_combine(const double *rows, ptrdiff_t count, ptrdiff_t length,
                               const double *dots, ptrdiff_t dot_stride, int block, double *images,
                               const double *ahead) {
    ptrdiff_t t = 0;
    for (; t + LANCZOS_WIDTH * DOUBLES <= length; t += LANCZOS_WIDTH * DOUBLES) {
        vdouble sums[LANCZOS_BLOCK][LANCZOS_WIDTH];
        for (int b = 0; b < block; b++)
            for (int k = 0; k < LANCZOS_WIDTH; k++)
                sums[b][k] = VDOUBLE(images + b * length + t + k * DOUBLES);
        for (ptrdiff_t r = 0; r < count; r++)
            for (int k = 0; k < LANCZOS_WIDTH; k++) {
                if (ahead && k * DOUBLES % 8 == 0)
                    __builtin_prefetch(ahead + t * count + (r * LANCZOS_WIDTH + k) * DOUBLES, 0, 2);
                vdouble v = VDOUBLE(rows + r * length + t + k * DOUBLES);
                for (int b = 0; b < block; b++) sums[b][k] += v * dots[b * dot_stride + r];
            }
        for (int b = 0; b < block; b++)
            for (int k = 0; k < LANCZOS_WIDTH; k++)
                VDOUBLE(images + b * length + t + k * DOUBLES) = sums[b][k];
    }
    for (ptrdiff_t r = 0; r < count; r++)
        for (int b = 0; b < block; b++)
            for (ptrdiff_t u = t; u < length; u++)
                images[b * length + u] += rows[r * length + u] * dots[b * dot_stride + r];
}

/* dots = vectors F' and images = dots F. Each panel of F serves both while it is in cache, so F is
 * read from memory once. */
static void apply_factor(const double *rows, ptrdiff_t count, ptrdiff_t length,
                         const double *vectors, double *dots, ptrdiff_t dot_stride,
                         double *images) {
    memset(images, 0, LANCZOS_BLOCK * length * sizeof *images);
    for (ptrdiff_t first = 0; first < count; first += LANCZOS_PANEL) {
        const double *panel = rows + first * length;
        ptrdiff_t size = CM_MIN(LANCZOS_PANEL, count - first);
        const double *ahead = first + 2 * size <= count ? panel + size * length : panel;
        lanczos_project(panel, size, length, vectors, LANCZOS_BLOCK, dots + first, dot_stride);
        lanczos_combine(panel, size, length, dots + first, dot_stride, LANCZOS_BLOCK, images, ahead);
    }
}

/* Makes row `known` of basis orthonormal to the rows before it, by Gram-Schmidt twice over.
 * coefficients gets the known + 1 weights that rebuild the row as it was. */
static void extend_basis(double *basis, ptrdiff_t known, ptrdiff_t length, double *coefficients) {
    double *row = basis + known * length, dots[LANCZOS_PANEL];
    memset(coefficients, 0, known * sizeof *coefficients);
    /* Nearly all of a Lanczos vector lies in the last two blocks, so the first pass stops there. */
    for (int pass = 0; pass < 2; pass++)
        for (ptrdiff_t first = pass ? 0 : CM_MAX(0, known - 2 * LANCZOS_BLOCK); first < known;
             first += LANCZOS_PANEL) {
            ptrdiff_t size = CM_MIN(LANCZOS_PANEL, known - first);
            lanczos_project(basis + first * length, size, length, row, 1, dots, 0);
            for (ptrdiff_t r = 0; r < size; r++) {
                coefficients[first + r] += dots[r];
                dots[r] = -dots[r];
            }
            lanczos_combine(basis + first * length, size, length, dots, 0, 1, row, NULL);
        }
    double norm = coefficients[known] = sqrt(series_sum(row, length, 1, 0, 1));
    double gain = norm > 0 ? 1 / norm : 0;
    for (ptrdiff_t t = 0; t < length; t++) row[t] *= gain;
}
