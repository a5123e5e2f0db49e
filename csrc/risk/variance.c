/* Exponential averages of capped squares, for many series at once. A lane follows one series.
 * Each kernel takes the columns from left to right, of n. */

/* Days go in short runs, so that the sums stay in registers and the rows in cache. */
enum { DAYS_AT_ONCE = 8 };

/* The first count doubles at an address, and zeros in the other lanes. */
CM_INLINE vdouble load_lanes(const double *from, ptrdiff_t count) {
    if (count == DOUBLES) return VDOUBLE(from);
    vdouble v = {0};
    for (ptrdiff_t lane = 0; lane < count; lane++) v[lane] = from[lane];
    return v;
}

CM_INLINE void store_lanes(double *to, vdouble v, ptrdiff_t count) {
    if (count == DOUBLES)
        VDOUBLE(to) = v;
    else
        for (ptrdiff_t lane = 0; lane < count; lane++) to[lane] = v[lane];
}

/* Adds each column's squares, none above its limit, to sums, and their number to counts. A NaN is
 * passed over. */
static void add_squares(const double *values, ptrdiff_t days, ptrdiff_t n, ptrdiff_t left,
                        ptrdiff_t right, const double *limits, double *sums, double *counts) {
    for (ptrdiff_t first = 0; first < days; first += DAYS_AT_ONCE)
        for (ptrdiff_t i = left; i < right; i += DOUBLES) {
            ptrdiff_t count = CM_MIN(DOUBLES, right - i);
            vdouble limit = load_lanes(limits + i, count), zero = {0};
            vdouble sum = load_lanes(sums + i, count), known = load_lanes(counts + i, count);
            for (ptrdiff_t t = first; t < CM_MIN(days, first + DAYS_AT_ONCE); t++) {
                vdouble value = load_lanes(values + t * n + i, count), square = value * value;
                sum += choose(value == value, choose(square > limit, limit, square), zero);
                known += choose(value == value, zero + 1, zero);
            }
            store_lanes(sums + i, sum, count);
            store_lanes(counts + i, known, count);
        }
}

/* Moves averages, CM_AVERAGES x n, through values, days x n. A NaN leaves its series' averages as
 * they are. Unless it is NULL, forecasts gets each day's variance as it was forecast the day
 * before. */
static void filter_variance(const double *values, ptrdiff_t days, ptrdiff_t n, ptrdiff_t left,
                            ptrdiff_t right, const double *rates, const double *weights,
                            const double *caps, double *averages, double *forecasts) {
    for (ptrdiff_t first = 0; first < days; first += DAYS_AT_ONCE)
        for (ptrdiff_t i = left; i < right; i += DOUBLES) {
            ptrdiff_t count = CM_MIN(DOUBLES, right - i);
            vdouble held[CM_AVERAGES];
            for (int a = 0; a < CM_AVERAGES; a++) held[a] = load_lanes(averages + a * n + i, count);
            for (ptrdiff_t t = first; t < CM_MIN(days, first + DAYS_AT_ONCE); t++) {
                vdouble forecast = {0}, value = load_lanes(values + t * n + i, count);
                for (int a = 0; a < CM_AVERAGES; a++) forecast += weights[a] * held[a];
                if (forecasts) store_lanes(forecasts + t * n + i, forecast, count);
                for (int a = 0; a < CM_AVERAGES; a++) {
                    vdouble square = value * value, most = caps[a] * forecast;
                    vdouble step = rates[a] * (choose(square > most, most, square) - held[a]);
                    held[a] = choose(value == value, held[a] + step, held[a]);
                }
            }
            for (int a = 0; a < CM_AVERAGES; a++) store_lanes(averages + a * n + i, held[a], count);
        }
}
