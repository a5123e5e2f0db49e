/* Average ranks without a comparison sort.
 *
 * A rising function spreads the values over about as many buckets as there are values, and a
 * counting sort puts the buckets in order. A value's rank is then its place, corrected by comparing
 * it with the few values on either side, which takes no branch and averages ties by itself. The
 * rare bucket too crowded for that is ranked on its own.
 *
 * A "lead" is the number of smaller values less the number of larger ones: 2 rank - (days + 1). */

enum { RANK_REACH = 5 };
typedef int32_t vbucket __attribute__((vector_size(CM_VECTOR_BYTES / 2), aligned(4), may_alias));

/* The mean distance from centre. It only steers the spread, so it skips the tail. */
CM_INLINE double rank_width(const double *s, ptrdiff_t days, double centre) {
    vdouble sums[4] = {{0}};
    ptrdiff_t t = 0;
    for (; t + 4 * DOUBLES <= days; t += 4 * DOUBLES)
        for (int k = 0; k < 4; k++) sums[k] += magnitudes(VDOUBLE(s + t + k * DOUBLES) - centre);
    return t ? sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3])) / t : 0;
}

/* Every step rounds monotonically, so a larger value never gets an earlier bucket. */
CM_INLINE vbucket rank_bucket(vdouble v, double centre, double width, double half) {
    /* Adding 0 turns -0 into 0, which must share its bucket. */
    vdouble z = (v - centre) + 0.0, depth = half - half * width / (width + magnitudes(z));
    vdouble place = half + 1 + (vdouble)((vlong)depth | ((vlong)z & INT64_MIN));
    /* Rounding can leave depth a hair below 0 where z is 0, and its sign must not count. */
    return __builtin_convertvector(choose(depth > 0, place, (vdouble){0} + (half + 1)), vbucket);
}

static int rank_compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The number of sorted values below v, or if inclusive, not above it. */
CM_INLINE ptrdiff_t rank_search(const double *sorted, ptrdiff_t count, double v, int inclusive) {
    ptrdiff_t low = 0;
    while (low < count) {
        ptrdiff_t middle = low + (count - low) / 2;
        if (inclusive ? sorted[middle] <= v : sorted[middle] < v) low = middle + 1;
        else count = middle;
    }
    return low;
}

/* The leads of one crowded bucket, given the lead that the other buckets contribute. */
static void rank_crowd(const double *values, ptrdiff_t count, double outside, double *leads,
                       double *spare) {
    ptrdiff_t changes = 0;
    for (ptrdiff_t i = 1; i < count; i++) changes += values[i] != values[i - 1];
    /* Most crowds are one tied value, such as a return of zero, and a stray or two. */
    int by_counting = changes < 256;
    if (!by_counting) qsort(memcpy(spare, values, count * sizeof *spare), count, sizeof *spare,
                            rank_compare);
    double lead = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        double v = values[i];
        if (!by_counting) {
            lead = rank_search(spare, count, v, 0) + rank_search(spare, count, v, 1) - count;
        } else if (i == 0 || v != values[i - 1]) {
            vlong signs = {0};
            ptrdiff_t j = 0, sum = 0;
            for (; j + DOUBLES <= count; j += DOUBLES)
                signs += (VDOUBLE(values + j) > v) - (VDOUBLE(values + j) < v);
            for (; j < count; j++) sum += (values[j] < v) - (values[j] > v);
            for (int lane = 0; lane < DOUBLES; lane++) sum += signs[lane];
            lead = sum;
        }
        leads[i] = outside + lead;
    }
}

/* Replaces values by their ranks from 1, or by their ranks at mean 0 and variance 1. Returns 0,
 * and does nothing, if a value is not finite. */
static int rank_series(double *series, ptrdiff_t days, int standardize, double *scratch) {
    double *sorted = scratch + RANK_REACH, *leads = scratch + days + 32;
    int32_t *buckets = (int32_t *)(leads + days + 16), *places = buckets + days + 16;
    int32_t *starts = places + days, half = (int32_t)(days / 2), count = 2 * half + 2;
    int32_t *crowded = starts + count + 1;

    /* Multiplying by 0 turns every finite value into 0, and every other into NaN. */
    if (series_sum(series, days, 0, 0, 0) != 0) return 0;
    double centre = series_sum(series, days, 1, 0, 0) / days;
    double width = 1.2 * rank_width(series, days, centre);
    if (!(fabs(centre) < 1e290 && width < 1e290 && width > 1e-290)) centre = 0, width = 1;
    ptrdiff_t t = 0;
    for (; t + DOUBLES <= days; t += DOUBLES)
        *(vbucket *)(buckets + t) = rank_bucket(VDOUBLE(series + t), centre, width, half);
    vdouble tail = {0};
    for (int lane = 0; t + lane < days; lane++) tail[lane] = series[t + lane];
    *(vbucket *)(buckets + t) = rank_bucket(tail, centre, width, half);

    memset(starts, 0, (count + 1) * sizeof *starts);
    for (t = 0; t < days; t++) places[t] = starts[buckets[t]]++;
    int32_t placed = 0, crowds = 0;
    for (int32_t b = 0; b <= count; b++) {
        int32_t size = starts[b];
        starts[b] = placed;
        placed += size;
        if (__builtin_expect(size > RANK_REACH + 1, 0)) crowded[crowds++] = b;
    }
    for (t = 0; t < days; t++) sorted[places[t] += starts[buckets[t]]] = series[t];

    for (int d = 1; d <= RANK_REACH; d++) sorted[-d] = -INFINITY;
    for (int d = 0; d < RANK_REACH + DOUBLES; d++) sorted[days + d] = INFINITY;
    vdouble by_place, one = (vdouble){0} + 1;
    for (int lane = 0; lane < DOUBLES; lane++) by_place[lane] = 2 * lane - (days - 1);
    for (t = 0; t < days; t += DOUBLES, by_place += 2.0 * DOUBLES) {
        vdouble v = VDOUBLE(sorted + t);
        /* Adding to the bits of 1.5 * 2^52 adds to its value: a conversion that every CPU has. */
        vlong signs = (vlong)(one * 0x1.8p52);
        for (int d = 1; d <= RANK_REACH; d++) {
            vdouble before = VDOUBLE(sorted + t - d), after = VDOUBLE(sorted + t + d);
            signs += ((before > v) - (before < v)) + ((after > v) - (after < v));
        }
        VDOUBLE(leads + t) = by_place + ((vdouble)signs - 0x1.8p52);
    }
    for (int32_t c = 0; c < crowds; c++) {
        ptrdiff_t first = starts[crowded[c]], last = starts[crowded[c] + 1];
        rank_crowd(sorted + first, last - first, first - (days - last), leads + first, series);
    }

    double gain = 0.5, offset = (days + 1) / 2.0;
    if (standardize) {
        double squares = series_sum(leads, days, 1, 0, 1);
        gain = squares > 0 ? sqrt(days / squares) : 0;
        offset = 0;
    }
    for (t = 0; t < days; t++) series[t] = leads[places[t]] * gain + offset;
    return 1;
}
