/* Order statistics, by a quickselect that partitions without branching. */

enum { SELECT_SAMPLE = 16 };

/* Copies the values up to ceiling into kept, which has room for all, and returns their number. */
static ptrdiff_t copy_not_above(const double *values, ptrdiff_t count, double ceiling,
                                double *kept) {
    ptrdiff_t copied = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        double v = kept[copied] = values[i];
        copied += v <= ceiling;
    }
    return copied;
}

/* The value with k others ahead of it among SELECT_SAMPLE, counting down from the largest. */
CM_INLINE double select_among_few(const double *few, ptrdiff_t k) {
    double best = -INFINITY;
    for (int i = 0; i < SELECT_SAMPLE; i += DOUBLES) {
        vdouble v = VDOUBLE(few + i);
        vlong not_below = {0};
        for (int j = 0; j < SELECT_SAMPLE; j++) not_below -= v <= few[j];
        v = choose(not_below > k, v, (vdouble){0} - INFINITY);
        for (int lane = 0; lane < DOUBLES; lane++) best = CM_MAX(v[lane], best);
    }
    return best;
}

/* The k-th largest of finite values, from k = 0. scratch holds 2 count doubles, and values may be
 * its second half. */
static double kth_largest(const double *values, ptrdiff_t count, ptrdiff_t k, double *scratch) {
    double few[SELECT_SAMPLE], *parted = scratch, *spare = scratch + count;
    uint64_t state = 0;
    while (count > SELECT_SAMPLE) {
        for (int i = 0; i < SELECT_SAMPLE; i++) few[i] = values[random_below(&state, count)];
        /* Aiming a little towards the middle leaves the answer in the smaller part. */
        ptrdiff_t aim = k * SELECT_SAMPLE / count;
        aim += (aim < SELECT_SAMPLE / 2 - 2) - (aim > SELECT_SAMPLE / 2 + 1);
        double pivot = select_among_few(few, aim);
        ptrdiff_t above = 0, last = count - 1;
        for (ptrdiff_t i = 0; i < count; i++) {
            double v = parted[above] = parted[last] = values[i];
            above += v > pivot;
            last -= v < pivot;
        }
        if (k >= above && k <= last) return pivot;
        values = k < above ? parted : parted + last + 1;
        count = k < above ? above : count - last - 1;
        k = k < above ? k : k - last - 1;
        double *used = parted;
        parted = spare;
        spare = used;
    }
    for (int i = 0; i < SELECT_SAMPLE; i++) few[i] = i < count ? values[i] : -INFINITY;
    return select_among_few(few, k);
}
