/* Jacobi sweeps that jointly diagonalise a stack of symmetric matrices.
 *
 * stack is m x length: one triangle, with the matrix index contiguous and padded with zeros to a
 * multiple of 8, so a rotation is a run of vector operations. Indices are taken in blocks. The
 * rotations between two blocks touch those blocks' own entries at once, and every other entry
 * afterwards, all together, while it is in cache. */

typedef struct {
    ptrdiff_t p, q;
    double cosine, sine;
} turn;

/* x <- cos x + sin y, y <- cos y - sin x */
CM_INLINE void turn_rows(double *restrict x, double *restrict y, ptrdiff_t length, turn by) {
    for (ptrdiff_t i = 0; i < length; i += DOUBLES) {
        vdouble u = VDOUBLE(x + i), v = VDOUBLE(y + i);
        VDOUBLE(x + i) = by.cosine * u + by.sine * v;
        VDOUBLE(y + i) = by.cosine * v - by.sine * u;
    }
}

CM_INLINE void turn_corner(double *restrict pp, double *restrict pq, double *restrict qq,
                           ptrdiff_t length, turn by) {
    double cosine = 1 - 2 * by.sine * by.sine, sine = 2 * by.sine * by.cosine;
    for (ptrdiff_t i = 0; i < length; i += DOUBLES) {
        vdouble mean = 0.5 * (VDOUBLE(pp + i) + VDOUBLE(qq + i));
        vdouble half = 0.5 * (VDOUBLE(pp + i) - VDOUBLE(qq + i)), off = VDOUBLE(pq + i);
        vdouble turned = cosine * half + sine * off;
        VDOUBLE(pp + i) = mean + turned;
        VDOUBLE(qq + i) = mean - turned;
        VDOUBLE(pq + i) = cosine * off - sine * half;
    }
}

/* The angle that most enlarges the diagonal; 0 where only rounding tells the angles apart. */
CM_INLINE double best_angle(const double *pp, const double *pq, const double *qq,
                            ptrdiff_t length) {
    vdouble aas = {0}, abs = {0}, bbs = {0};
    for (ptrdiff_t i = 0; i < length; i += DOUBLES) {
        vdouble a = VDOUBLE(pp + i) - VDOUBLE(qq + i), half_b = VDOUBLE(pq + i);
        aas += a * a;
        abs += a * half_b;
        bbs += half_b * half_b;
    }
    double aa = sum_lanes(aas), bb = 4 * sum_lanes(bbs), y = 4 * sum_lanes(abs), x = aa - bb;
    if (fabs(x) + fabs(y) <= 1e-13 * (aa + bb) + 1e-28) return 0;
    if (fabs(y) >= 0.01 * x) return atan2(y, x) / 4;
    double ratio = y / x, square = ratio * ratio; /* the series is exact to rounding here */
    return ratio * (1 - square * (1. / 3 - square * (1. / 5 - square / 7))) / 4;
}

CM_INLINE turn make_turn(ptrdiff_t p, ptrdiff_t q, double angle) {
    double square = angle * angle;
    double sine = square < 1e-4 ? angle * (1 - square / 6 * (1 - square / 20 * (1 - square / 42)))
                                : sin(angle);
    return (turn){p, q, sqrt(1 - sine * sine), sine};
}

/* Visits each pair with p in the block that starts at low and q > p in the one at high. */
CM_INLINE double sweep_blocks(double *stack, ptrdiff_t n, ptrdiff_t length, double *rotation,
                              double least, double stretch, ptrdiff_t low, ptrdiff_t high) {
#define ENTRY(i, j) (stack + pair_index(i, j) * length)
    ptrdiff_t low_end = CM_MIN(n, low + CM_SWEEP_BLOCK), high_end = CM_MIN(n, high + CM_SWEEP_BLOCK);
    turn turns[CM_SWEEP_BLOCK * CM_SWEEP_BLOCK];
    int count = 0;
    double largest = 0;
    for (ptrdiff_t p = low; p < low_end; p++)
        for (ptrdiff_t q = CM_MAX(high, p + 1); q < high_end; q++) {
            double angle = best_angle(ENTRY(p, p), ENTRY(p, q), ENTRY(q, q), length);
            largest = CM_MAX(largest, fabs(angle));
            if (fabs(angle) <= least) continue;
            turn by = turns[count++] = make_turn(p, q, fabs(angle) < 0.1 ? stretch * angle : angle);
            turn_corner(ENTRY(p, p), ENTRY(p, q), ENTRY(q, q), length, by);
            for (ptrdiff_t k = low; k < high_end; k = k + 1 == low_end ? CM_MAX(high, k + 1) : k + 1)
                if (k != p && k != q) turn_rows(ENTRY(p, k), ENTRY(q, k), length, by);
            for (ptrdiff_t k = 0; k < n; k++) {
                double u = rotation[p * n + k], v = rotation[q * n + k];
                rotation[p * n + k] = by.cosine * u + by.sine * v;
                rotation[q * n + k] = by.cosine * v - by.sine * u;
            }
        }
    enum { RUN = 448 }; /* eight runs fit in the first-level cache */
    for (ptrdiff_t k = 0; k < n; k++) {
        if ((low <= k && k < low_end) || (high <= k && k < high_end)) continue;
        for (ptrdiff_t start = 0; start < length; start += RUN)
            for (turn *by = turns; by < turns + count; by++)
                turn_rows(ENTRY(by->p, k) + start, ENTRY(by->q, k) + start,
                          CM_MIN(RUN, length - start), *by);
    }
    return largest;
#undef ENTRY
}

/* Works through count of a sweep's pairs of blocks, from number first on. Angles up to least
 * are left alone, and those under 0.1 are multiplied by stretch. The stack's largest entry must
 * be near 1. Returns the largest angle found. */
static double jacobi_sweep(double *stack, ptrdiff_t n, ptrdiff_t length, double *rotation,
                           double least, double stretch, ptrdiff_t first, ptrdiff_t count) {
    double largest = 0;
    ptrdiff_t number = 0;
    for (ptrdiff_t low = 0; low < n; low += CM_SWEEP_BLOCK)
        for (ptrdiff_t high = low; high < n; high += CM_SWEEP_BLOCK, number++)
            if (first <= number && number < first + count) {
                double angle = sweep_blocks(stack, n, length, rotation, least, stretch, low, high);
                largest = CM_MAX(largest, angle);
            }
    return largest;
}
