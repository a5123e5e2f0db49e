/* From strips of the upper triangle of a symmetric matrix to the CSR of its largest entries.
 *
 * A strip is a run of rows that starts at row origin. Entries are first marked, a bit each, so that
 * the caller can allocate exactly; then gathered; then pruned to the final cut-offs; and at last
 * mirrored into the whole graph. */

/* Sets bit j of marks where j >= first and row[j] > min(bar, bars[j]). Returns how many. */
static int64_t mark_above(const double *row, ptrdiff_t first, ptrdiff_t count, double bar,
                          const double *bars, uint64_t *marks) {
    vlong bits;
    for (int lane = 0; lane < DOUBLES; lane++) bits[lane] = 1 << lane;
    int64_t marked = 0;
    for (ptrdiff_t left = 0; left < count; left += 64) {
        uint64_t word = 0;
        if (left + 64 <= first) {
            /* All of it lies on or below the diagonal. */
        } else if (left + 64 <= count) {
            vlong found = {0};
            for (int j = 64 - DOUBLES; j >= 0; j -= DOUBLES) {
                typedef uint64_t vbits __attribute__((vector_size(CM_VECTOR_BYTES)));
                vdouble v = VDOUBLE(row + left + j);
                vlong above = (v > bar) | (v > VDOUBLE(bars + left + j));
                found |= (vlong)((vbits)(above & bits) << j);
            }
            for (int lane = 0; lane < DOUBLES; lane++) word |= (uint64_t)found[lane];
        } else {
            for (ptrdiff_t j = left; j < count; j++)
                word |= (uint64_t)((row[j] > bar) | (row[j] > bars[j])) << (j - left);
        }
        if (left < first && word) word &= UINT64_MAX << (first - left);
        marks[left / 64] = word;
        marked += __builtin_popcountll(word);
    }
    return marked;
}

/* Lists the marked entries of a row whose first column is column origin of the matrix. */
static void gather_marked(const double *row, ptrdiff_t count, const uint64_t *marks, int32_t origin,
                          int32_t *columns, double *weights) {
    for (ptrdiff_t left = 0; left < count; left += 64)
        for (uint64_t word = marks[left / 64]; word; word &= word - 1) {
            ptrdiff_t j = left + __builtin_ctzll(word);
            *columns++ = origin + (int32_t)j;
            *weights++ = row[j];
        }
}

/* Keeps the non-zero entries above the cut-off of either end, and counts them at both ends. */
static void prune_strip(cm_csr strip, ptrdiff_t origin, const double *cutoffs, int64_t *degrees) {
    int64_t kept = 0, e = 0;
    for (ptrdiff_t i = 0; i < strip.rows; i++) {
        double cutoff = cutoffs[origin + i];
        int64_t before = kept;
        for (int64_t end = strip.starts[i + 1]; e < end; e++) {
            int32_t j = strip.columns[kept] = strip.columns[e];
            double weight = strip.weights[kept] = strip.weights[e];
            int keep = ((weight > cutoff) | (weight > cutoffs[j])) & (weight != 0);
            degrees[j] += keep;
            kept += keep;
        }
        degrees[origin + i] += kept - before;
        strip.starts[i + 1] = kept;
    }
}

/* Appends each entry to both of its rows, at those rows' cursors. Strips that come in order
 * leave every row sorted. */
static void mirror_strip(cm_csr strip, ptrdiff_t origin, cm_csr graph, int64_t *cursors) {
    for (ptrdiff_t i = 0; i < strip.rows; i++) {
        int64_t first = strip.starts[i], count = strip.starts[i + 1] - first;
        if (!count) continue;
        int64_t at = cursors[origin + i];
        memcpy(graph.columns + at, strip.columns + first, count * sizeof(int32_t));
        memcpy(graph.weights + at, strip.weights + first, count * sizeof(double));
        cursors[origin + i] += count;
        for (int64_t e = first; e < first + count; e++) {
            at = cursors[strip.columns[e]]++;
            graph.columns[at] = (int32_t)(origin + i);
            graph.weights[at] = strip.weights[e];
        }
    }
}
