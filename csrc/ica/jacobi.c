/* Jacobi sweeps that jointly diagonalise a stack of symmetric matrices.
 *
 * stack is m x length: one triangle, with the matrix index contiguous and padded with zeros to a
 * multiple of 8, so a rotation is a run of vector operations. Indices are taken in blocks of four.
 * The rotations between two blocks touch those blocks' own entries at once, and every other entry
 * afterwards, all together, while it is in registers. */
#define ENTRY(i, j) (stack + pair_index(i, j) * length)

typedef struct {
    ptrdiff_t p, q;
    double cosine, sine;
} givens;

/* x <- cos x + sin y, y <- cos y - sin x */
CM_INLINE void rotate_rows(double *restrict x, double *restrict y, ptrdiff_t length, givens by) {
    for (ptrdiff_t i = 0; i < length; i += DOUBLES) {
        vdouble u = VDOUBLE(x + i), v = VDOUBLE(y + i);
        VDOUBLE(x + i) = by.cosine * u + by.sine * v;
        VDOUBLE(y + i) = by.cosine * v - by.sine * u;
    }
}

CM_INLINE void rotate_corner(double *restrict pp, double *restrict pq, double *restrict qq,
                             ptrdiff_t length, givens by) {
    double cosine = 1 - 2 * by.sine * by.sine, sine = 2 * by.sine * by.cosine;
    for (ptrdiff_t i = 0; i < length; i += DOUBLES) {
        vdouble mean = 0.5 * (VDOUBLE(pp + i) + VDOUBLE(qq + i));
        vdouble half = 0.5 * (VDOUBLE(pp + i) - VDOUBLE(qq + i)), off = VDOUBLE(pq + i);
        vdouble rotated = cosine * half + sine * off;
        VDOUBLE(pp + i) = mean + rotated;
        VDOUBLE(qq + i) = mean - rotated;
        VDOUBLE(pq + i) = cosine * off - sine * half;
    }
}

/* The tangent of the angle that most enlarges the diagonal, atan2(y, x) / 4, by halving twice.
 * It is 0 where only rounding tells the angles apart. */
CM_INLINE double best_tangent(const double *pp, const double *pq, const double *qq,
                              ptrdiff_t length) {
    vdouble sums[3] = {{0}};
    for (ptrdiff_t i = 0; i < length; i += DOUBLES) {
        vdouble a = VDOUBLE(pp + i) - VDOUBLE(qq + i), half_b = VDOUBLE(pq + i);
        sums[0] += a * a;
        sums[1] += a * half_b;
        sums[2] += half_b * half_b;
    }
    sum_each_double(sums, 3);
    double aa = sums[0][0], bb = 4 * sums[2 / DOUBLES][2 % DOUBLES], y = 4 * sums[0][1], x = aa - bb;
    if (fabs(x) + fabs(y) <= 1e-13 * (aa + bb) + 1e-28) return 0;
    double longer = sqrt(x * x + y * y) + fabs(x);
    double across = x >= 0 ? longer : fabs(y), up = x >= 0 ? y : copysign(longer, y);
    return up / (across + sqrt(across * across + up * up));
}

/* Sixteen rotations of eight rows. Round r pairs row i with row 4 + (i + r) % 4. Each takes two
 * multiply-adds, since its cosine waits in scales until the end. */
typedef struct {
    double forward[4][4], back[4][4], scales[8];
} fast_rotations;

/* Rows may repeat an earlier one, if no rotation involves them. */
CM_INLINE void rotate_eight_rows(double *rows[8], ptrdiff_t at, int width, const fast_rotations *by) {
    vdouble v[8][CM_REGISTERS / 16];
    CM_UNROLLED for (int i = 0; i < 8; i++)
        CM_UNROLLED for (int c = 0; c < width; c++) v[i][c] = VDOUBLE(rows[i] + at + c * DOUBLES);
    CM_UNROLLED for (int round = 0; round < 4; round++)
        CM_UNROLLED for (int i = 0; i < 4; i++)
            CM_UNROLLED for (int c = 0; c < width; c++) {
                vdouble x = v[i][c], y = v[4 + (i + round) % 4][c];
                v[i][c] = x + by->forward[round][i] * y;
                v[4 + (i + round) % 4][c] = y - by->back[round][i] * x;
            }
    CM_UNROLLED for (int i = 7; i >= 0; i--)
        CM_UNROLLED for (int c = 0; c < width; c++)
            VDOUBLE(rows[i] + at + c * DOUBLES) = by->scales[i] * v[i][c];
}

/* Visits each pair with p in the block that starts at low and q > p in the one at high. Tangents
 * up to least are left alone, and those under 0.1 are multiplied by stretch. Returns the largest.
 * A round's pairs are disjoint, so the CPU finds their angles side by side. */
CM_INLINE double sweep_blocks(double *stack, ptrdiff_t n, ptrdiff_t length, double *rotation,
                              double least, double stretch, ptrdiff_t low, ptrdiff_t high) {
    ptrdiff_t low_end = CM_MIN(n, low + 4), high_end = CM_MIN(n, high + 4);
    givens made[16];
    fast_rotations fast = {.scales = {1, 1, 1, 1, 1, 1, 1, 1}};
    int count = 0;
    double largest = 0;
    for (int round = 0; round < 4; round++) {
        double tangents[4];
        for (int i = 0; i < 4; i++) {
            ptrdiff_t p = low + i, q = high + (low == high ? i ^ round : (i + round) % 4);
            tangents[i] = p < q && q < n ? best_tangent(ENTRY(p, p), ENTRY(p, q), ENTRY(q, q), length) : 0;
        }
        for (int i = 0; i < 4; i++) {
            int j = low == high ? i ^ round : (i + round) % 4;
            ptrdiff_t p = low + i, q = high + j;
            double size = fabs(tangents[i]), tangent = size < 0.1 ? stretch * tangents[i] : tangents[i];
            largest = CM_MAX(largest, size);
            if (size <= least) continue;
            double cosine = 1 / sqrt(1 + tangent * tangent), ratio = fast.scales[4 + j] / fast.scales[i];
            givens by = made[count++] = (givens){p, q, cosine, tangent * cosine};
            fast.forward[round][i] = tangent * ratio, fast.back[round][i] = tangent / ratio;
            fast.scales[i] *= cosine, fast.scales[4 + j] *= cosine;

            rotate_corner(ENTRY(p, p), ENTRY(p, q), ENTRY(q, q), length, by);
            for (ptrdiff_t k = low; k < high_end; k = k + 1 == low_end ? CM_MAX(high, k + 1) : k + 1)
                if (k != p && k != q) rotate_rows(ENTRY(p, k), ENTRY(q, k), length, by);
            for (ptrdiff_t k = 0; k < n; k++) {
                double u = rotation[p * n + k], v = rotation[q * n + k];
                rotation[p * n + k] = by.cosine * u + by.sine * v;
                rotation[q * n + k] = by.cosine * v - by.sine * u;
            }
        }
    }
    for (ptrdiff_t k = 0; count && k < n; k++) {
        if ((low <= k && k < low_end) || (high <= k && k < high_end)) continue;
        if (count > 6) {
            enum { WIDTH = CM_REGISTERS / 16 };
            double *rows[8];
            for (int i = 0; i < 4; i++)
                rows[i] = ENTRY(low + i, k), rows[4 + i] = ENTRY(CM_MIN(high + i, n - 1), k);
            ptrdiff_t at = 0;
            for (; at + WIDTH * DOUBLES <= length; at += WIDTH * DOUBLES)
                rotate_eight_rows(rows, at, WIDTH, &fast);
            if (at < length) rotate_eight_rows(rows, at, 1, &fast);
            continue;
        }
        enum { RUN = 448 }; /* eight runs fit in the first-level cache */
        for (ptrdiff_t start = 0; start < length; start += RUN)
            for (givens *by = made; by < made + count; by++)
                rotate_rows(ENTRY(by->p, k) + start, ENTRY(by->q, k) + start,
                            CM_MIN(RUN, length - start), *by);
    }
    return largest;
}

/* Sweeps on from state, for about budget entries' work. Returns nonzero until no angle of a sweep
 * exceeds tol, or most_sweeps are made. The stack's largest entry must be near 1. */
static int jacobi_sweeps(double *stack, ptrdiff_t n, ptrdiff_t length, double *rotation, double tol,
                         ptrdiff_t most_sweeps, double budget, cm_sweeps *state) {
    for (; budget > 0; budget -= 32. * n * length) {
        /* Turns far smaller than the largest cost as much and gain little, so they wait. */
        double least = CM_MAX(tol, CM_MIN(0.01, 0.03 * state->last_angle));
        double tangent = sweep_blocks(stack, n, length, rotation, least, state->stretch, state->low,
                                      state->high);
        state->tangent = CM_MAX(state->tangent, tangent);
        if ((state->high += 4) >= n) state->high = state->low += 4;
        if (state->low < n) continue;

        double angle = atan(state->tangent);
        /* Over-relaxing shortens a slow tail. Below 2, a turn still gains. */
        if (state->last_angle / 2 < angle && angle < 0.1) state->stretch = 1.4;
        state->last_angle = angle, state->tangent = state->low = state->high = 0;
        if (++state->sweeps >= most_sweeps || angle <= tol) return 0;
    }
    return 1;
}

#undef ENTRY
