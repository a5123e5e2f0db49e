/* The two steps of block Lanczos: the product with a symmetric matrix, or with F'F for a row-major
 * F, and the orthogonalisation. */

enum { LANCZOS_BLOCK = CM_LANCZOS_BLOCK, LANCZOS_PANEL = 12, LANCZOS_ROWS = 6, LANCZOS_WIDTH = 4 };
enum { LANCZOS_MIRRORED = 4 };

/* dots[b][r] = rows[r] . vectors[b], for a constant count of rows. */
CM_INLINE void lanczos_dots(const double *rows, int count, ptrdiff_t length, const double *vectors,
                            int block, double *dots, ptrdiff_t dot_stride) {
    vdouble sums[LANCZOS_ROWS][LANCZOS_BLOCK] = {{{0}}};
    ptrdiff_t whole = length - length % DOUBLES;
    for (ptrdiff_t t = 0; t < whole; t += DOUBLES)
        for (int r = 0; r < count; r++) {
            vdouble v = in_register(VDOUBLE(rows + r * length + t));
            for (int b = 0; b < block; b++) sums[r][b] += v * VDOUBLE(vectors + b * length + t);
        }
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

/* images[b] += sum over r of dots[b][r] rows[r]. */
CM_INLINE void lanczos_combine(const double *rows, ptrdiff_t count, ptrdiff_t length,
                               const double *dots, ptrdiff_t dot_stride, int block,
                               double *images) {
    ptrdiff_t t = 0;
    for (; t + LANCZOS_WIDTH * DOUBLES <= length; t += LANCZOS_WIDTH * DOUBLES) {
        vdouble sums[LANCZOS_BLOCK][LANCZOS_WIDTH];
        for (int b = 0; b < block; b++)
            for (int k = 0; k < LANCZOS_WIDTH; k++)
                sums[b][k] = VDOUBLE(images + b * length + t + k * DOUBLES);
        for (ptrdiff_t r = 0; r < count; r++)
            for (int k = 0; k < LANCZOS_WIDTH; k++) {
                vdouble v = in_register(VDOUBLE(rows + r * length + t + k * DOUBLES));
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
        lanczos_project(panel, size, length, vectors, LANCZOS_BLOCK, dots + first, dot_stride);
        lanczos_combine(panel, size, length, dots + first, dot_stride, LANCZOS_BLOCK, images);
    }
}

/* Adds to sums, and to images, what one vector's width of some rows gives, from column j. */
CM_INLINE void lanczos_mirror(const vdouble *entries, const double *weights, ptrdiff_t n,
                              ptrdiff_t j, const double *vectors, vdouble *sums, double *images) {
    for (int b = 0; b < LANCZOS_BLOCK; b++) {
        vdouble v = in_register(VDOUBLE(vectors + b * n + j)), image = VDOUBLE(images + b * n + j);
        for (int r = 0; r < LANCZOS_MIRRORED; r++) {
            sums[b * LANCZOS_MIRRORED + r] += entries[r] * v;
            image += entries[r] * weights[b * LANCZOS_MIRRORED + r];
        }
        VDOUBLE(images + b * n + j) = image;
    }
}

/* images = vectors A, from the lower triangle of A, which may fit in a cache that A would not.
 * Each entry is loaded once, and serves for its mirror image too. Going upward on every other
 * call starts with the rows that are still in cache. */
static void apply_symmetric(const double *matrix, ptrdiff_t n, const double *vectors, int upward,
                            double *images) {
    enum { ROWS = LANCZOS_MIRRORED, SUMS = LANCZOS_BLOCK * ROWS };
    memset(images, 0, LANCZOS_BLOCK * n * sizeof *images);
    vdouble lanes, zero = {0};
    for (int lane = 0; lane < DOUBLES; lane++) lanes[lane] = lane;
    ptrdiff_t whole = n - n % CM_MAX((int)ROWS, (int)DOUBLES);
    for (ptrdiff_t done = 0; done < whole; done += ROWS) {
        ptrdiff_t i = upward ? whole - ROWS - done : done, j;
        vdouble entries[ROWS], sums[SUMS] = {{0}};
        double weights[SUMS];
        for (int k = 0; k < SUMS; k++) weights[k] = vectors[k / ROWS * n + i + k % ROWS];
        for (j = 0; j + DOUBLES <= i; j += DOUBLES) {
            for (int r = 0; r < ROWS; r++)
                entries[r] = in_register(VDOUBLE(matrix + (i + r) * n + j));
            lanczos_mirror(entries, weights, n, j, vectors, sums, images);
        }
        /* An entry on the diagonal is its own mirror image, so it counts half each time. */
        for (; j < i + ROWS; j += DOUBLES) {
            for (int r = 0; r < ROWS; r++) {
                double diagonal = i + r - j;
                vdouble v = choose(lanes <= diagonal, VDOUBLE(matrix + (i + r) * n + j), zero);
                entries[r] = choose(lanes == diagonal, v / 2, v);
            }
            lanczos_mirror(entries, weights, n, j, vectors, sums, images);
        }
        for (int k = 0; k < SUMS; k++) images[k / ROWS * n + i + k % ROWS] += sum_lanes(sums[k]);
    }
    for (ptrdiff_t i = whole; i < n; i++) {
        for (int b = 0; b < LANCZOS_BLOCK; b++) {
            lanczos_dots(matrix + i * n, 1, i + 1, vectors + b * n, 1, images + b * n + i, 1);
            lanczos_combine(matrix + i * n, 1, i, vectors + b * n + i, 1, 1, images + b * n);
        }
    }
}

/* Takes from a constant `block` of vectors their parts along rows first up to last of basis, and
 * adds those parts to coefficients. */
CM_INLINE void lanczos_remove(const double *basis, ptrdiff_t first, ptrdiff_t last,
                              ptrdiff_t length, double *vectors, int block, double *coefficients,
                              ptrdiff_t stride) {
    double dots[LANCZOS_BLOCK * LANCZOS_PANEL];
    for (; first < last; first += LANCZOS_PANEL) {
        const double *panel = basis + first * length;
        ptrdiff_t size = CM_MIN(LANCZOS_PANEL, last - first);
        lanczos_project(panel, size, length, vectors, block, dots, LANCZOS_PANEL);
        for (int b = 0; b < block; b++)
            for (ptrdiff_t r = 0; r < size; r++) {
                coefficients[b * stride + first + r] += dots[b * LANCZOS_PANEL + r];
                dots[b * LANCZOS_PANEL + r] *= -1;
            }
        lanczos_combine(panel, size, length, dots, LANCZOS_PANEL, block, vectors);
    }
}

/* Sums the blocks in `parts` into the block that follows the known rows of basis, and makes that
 * orthonormal to them. Each row of coefficients, zero at first, gets the weights that rebuild one
 * vector of the sum. Returns the least length that a vector had in a new direction. */
static double extend_basis(double *basis, ptrdiff_t known, ptrdiff_t length, const double *parts,
                           ptrdiff_t count, double *coefficients, ptrdiff_t stride) {
    ptrdiff_t size = LANCZOS_BLOCK * length;
    double *block = memcpy(basis + known * length, parts, size * sizeof *basis), least = INFINITY;
    for (ptrdiff_t part = 1; part < count; part++)
        for (ptrdiff_t t = 0; t < size; t++) block[t] += parts[part * size + t];

    /* Gram-Schmidt twice over. Only rounding lies outside the last two blocks, so the first pass
     * stops there. */
    ptrdiff_t recent = CM_MAX(0, known - 2 * LANCZOS_BLOCK);
    lanczos_remove(basis, recent, known, length, block, LANCZOS_BLOCK, coefficients, stride);
    lanczos_remove(basis, 0, known, length, block, LANCZOS_BLOCK, coefficients, stride);
    for (int b = 0; b < LANCZOS_BLOCK; b++, coefficients += stride) {
        double *row = block + b * length;
        lanczos_remove(basis, known, known + b, length, row, 1, coefficients, 0);
        double squares = series_sum(row, length, 1, 0, 1);
        if (b && squares < 1e-2 * series_sum(coefficients + known, b, 1, 0, 1)) {
            /* Most of the vector cancelled, which magnifies the rounding left in the rest. */
            lanczos_remove(basis, 0, known + b, length, row, 1, coefficients, 0);
            squares = series_sum(row, length, 1, 0, 1);
        }
        if (!(squares > 0)) return 0;
        double norm = coefficients[known + b] = sqrt(squares), gain = 1 / norm;
        for (ptrdiff_t t = 0; t < length; t++) row[t] *= gain;
        least = CM_MIN(norm, least);
    }
    return least;
}
