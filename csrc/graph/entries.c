/* Chosen entries of F F', where F is a row-major matrix with long rows.
 *
 * Each is a dot product that shares little with its neighbours, so it runs at the speed of the
 * cache. A tile of F, some rows by some days, stays in the second level while a strip visits it. */

enum { ENTRY_ROWS = 192, ENTRY_DAYS = 256, ENTRY_STEPS = ENTRY_DAYS / DOUBLES, ENTRY_BATCH = 4 };

/* weights[k] += own . (row columns[k] - first of tile), for a constant count of entries. */
CM_INLINE void add_dots(const vdouble *own, const vdouble *tile, ptrdiff_t steps,
                        const int32_t *columns, ptrdiff_t first, int count, double *weights) {
    vdouble sums[ENTRY_BATCH][2] = {{{0}}};
    const vdouble *others[ENTRY_BATCH];
    for (int k = 0; k < count; k++) others[k] = tile + (columns[k] - first) * ENTRY_STEPS;
    for (ptrdiff_t step = 0; step < steps; step += 2)
        for (int half = 0; half < 2; half++) {
            vdouble v = in_register(own[step + half]);
            for (int k = 0; k < count; k++) sums[k][half] += v * others[k][step + half];
        }
    for (int k = 0; k < count; k++) weights[k] += sum_lanes(sums[k][0] + sums[k][1]);
}

/* Sets the weights of a strip of the upper triangle, which starts at row origin. F is
 * count x length, finite, and at least two vectors wide. Returns nonzero if memory ran out. */
static int weigh_strip(cm_csr strip, ptrdiff_t origin, const double *rows, ptrdiff_t count,
                       ptrdiff_t length) {
    char *memory = malloc((ENTRY_ROWS * ENTRY_DAYS + strip.rows) * sizeof(double) + 64);
    if (!memory) return 1;
    vdouble *tile = (vdouble *)(memory + (-(uintptr_t)memory & 63));
    int64_t *cursors = (int64_t *)(tile + ENTRY_ROWS * ENTRY_STEPS);
    for (int64_t e = 0; e < strip.starts[strip.rows]; e++) strip.weights[e] = 0;

    for (ptrdiff_t day = 0; day < length; day += ENTRY_DAYS) {
        ptrdiff_t days = CM_MIN(ENTRY_DAYS, length - day);
        ptrdiff_t steps = (days + 2 * DOUBLES - 1) / (2 * DOUBLES) * 2;
        memcpy(cursors, strip.starts, strip.rows * sizeof *cursors);
        for (ptrdiff_t first = origin; first < count; first += ENTRY_ROWS) {
            ptrdiff_t last = CM_MIN(count, first + ENTRY_ROWS);
            for (ptrdiff_t j = first; j < last; j++) {
                vdouble *packed = tile + (j - first) * ENTRY_STEPS;
                packed[steps - 2] = packed[steps - 1] = (vdouble){0};
                memcpy(packed, rows + j * length + day, days * sizeof(double));
            }
            for (ptrdiff_t i = 0; i < strip.rows; i++) {
                int64_t e = cursors[i], end = e;
                while (end < strip.starts[i + 1] && strip.columns[end] < last) end++;
                cursors[i] = end;
                /* Past its end, a row runs into the next and meets the tile's zeros. The last row
                 * has no entry. */
                const vdouble *own = (const vdouble *)(rows + (origin + i) * length + day);
                for (; e + ENTRY_BATCH <= end; e += ENTRY_BATCH)
                    add_dots(own, tile, steps, strip.columns + e, first, ENTRY_BATCH,
                             strip.weights + e);
                for (; e < end; e++)
                    add_dots(own, tile, steps, strip.columns + e, first, 1, strip.weights + e);
            }
        }
    }
    free(memory);
    return 0;
}
