/* Turns the columns of a panel into contiguous, standardised series. A series' result depends on
 * its values alone, not on its position or the panel's layout, so it repeats to the last bit. */

/* series[i][t] = x[t][i]. Strides count elements. */
static void gather_series(const double *x, ptrdiff_t day_stride, ptrdiff_t stock_stride,
                          ptrdiff_t days, ptrdiff_t stocks, double *series,
                          ptrdiff_t series_stride) {
    if (day_stride == 1) {
        for (ptrdiff_t i = 0; i < stocks; i++)
            memcpy(series + i * series_stride, x + i * stock_stride, days * sizeof(double));
        return;
    }
    enum { DAYS = 128 };
    for (ptrdiff_t first = 0; first < days; first += DAYS) {
        ptrdiff_t last = CM_MIN(days, first + DAYS), t = first;
        if (stock_stride == 1 && stocks >= DOUBLES) {
            t = last - (last - first) % DOUBLES;
            for (ptrdiff_t next = 0; next < stocks; next += DOUBLES) {
                ptrdiff_t i = CM_MIN(next, stocks - DOUBLES); /* the last square overlaps */
                for (ptrdiff_t day = first; day < t; day += DOUBLES) {
                    vdouble square[DOUBLES];
                    CM_UNROLLED for (int r = 0; r < DOUBLES; r++)
                        square[r] = VDOUBLE(x + (day + r) * day_stride + i);
                    transpose_double(square);
                    CM_UNROLLED for (int r = 0; r < DOUBLES; r++)
                        VDOUBLE(series + (i + r) * series_stride + day) = square[r];
                }
            }
        }
        for (ptrdiff_t i = 0; i < stocks; i++)
            for (ptrdiff_t day = t; day < last; day++)
                series[i * series_stride + day] = x[day * day_stride + i * stock_stride];
    }
}

/* The least and the greatest value; both NaN if any value is not finite. */
CM_INLINE void series_range(const double *s, ptrdiff_t days, double *low, double *high) {
    vdouble zero = {0}, lows[2] = {zero + s[0], zero + s[0]}, highs[2] = {lows[0], lows[0]};
    vdouble poisons[2] = {zero, zero};
    ptrdiff_t t = 0;
    for (; t + 2 * DOUBLES <= days; t += 2 * DOUBLES)
        for (int k = 0; k < 2; k++) {
            vdouble v = VDOUBLE(s + t + k * DOUBLES);
            lows[k] = choose(v < lows[k], v, lows[k]);
            highs[k] = choose(v > highs[k], v, highs[k]);
            poisons[k] += v - v;
        }
    double least = s[0], greatest = s[0], poison = sum_lanes(poisons[0] + poisons[1]);
    for (; t < days; t++) {
        least = CM_MIN(s[t], least);
        greatest = CM_MAX(s[t], greatest);
        poison += s[t] - s[t];
    }
    for (int k = 0; k < 2; k++)
        for (int lane = 0; lane < DOUBLES; lane++) {
            least = CM_MIN(lows[k][lane], least);
            greatest = CM_MAX(highs[k][lane], greatest);
        }
    *low = least + poison;
    *high = greatest + poison;
}

/* The sum of s * unit - shift, or of its squares. */
CM_INLINE double series_sum(const double *s, ptrdiff_t days, double unit, double shift,
                            int squared) {
    vdouble sums[4] = {{0}};
    ptrdiff_t t = 0;
    for (; t + 4 * DOUBLES <= days; t += 4 * DOUBLES)
        for (int k = 0; k < 4; k++) {
            vdouble v = VDOUBLE(s + t + k * DOUBLES) * unit - shift;
            if (squared) v *= v;
            sums[k] += v;
        }
    double sum = sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; t < days; t++) {
        double v = s[t] * unit - shift;
        sum += squared ? v * v : v;
    }
    return sum;
}

/* Standardises in place. statistics: low, high, mean, standard deviation, fingerprint.
 * A constant or non-finite series gets its range and is otherwise left alone. */
static void standardize_series(double *s, ptrdiff_t days, double *statistics) {
    double low, high;
    series_range(s, days, &low, &high);
    statistics[0] = low;
    statistics[1] = high;
    statistics[2] = statistics[3] = statistics[4] = 0;
    if (!(low < high)) return;

    /* Scaling by a power of two is exact, and keeps the squares from overflowing or vanishing. */
    int exponent;
    frexp(CM_MAX(high, -low), &exponent);
    double unit = ldexp(1, -CM_MAX(-1000, CM_MIN(exponent, 1000)));
    double mean = series_sum(s, days, unit, 0, 0) / days;
    double deviation = sqrt(series_sum(s, days, unit, mean, 1) / days), gain = 1 / deviation;

    vdouble prints = {0}, day;
    for (int lane = 0; lane < DOUBLES; lane++) day[lane] = lane + 1;
    ptrdiff_t t = 0;
    for (; t + DOUBLES <= days; t += DOUBLES, day += (double)DOUBLES) {
        vdouble z = (VDOUBLE(s + t) * unit - mean) * gain;
        VDOUBLE(s + t) = z;
        prints += z * day * (day + 1.4142135623730951);
    }
    double print = sum_lanes(prints);
    for (; t < days; t++) {
        s[t] = (s[t] * unit - mean) * gain;
        print += s[t] * (t + 1) * (t + 1 + 1.4142135623730951);
    }
    statistics[2] = mean / unit;
    statistics[3] = deviation / unit;
    statistics[4] = print;
}

/* Row i becomes what row order[i] was, by following each cycle of swaps. Consumes order. */
static void permute_rows(double *rows, ptrdiff_t count, ptrdiff_t length, ptrdiff_t stride,
                         int64_t *order) {
    for (ptrdiff_t start = 0; start < count; start++) {
        ptrdiff_t here = start;
        while (order[here] != start) {
            ptrdiff_t next = order[here];
            double *restrict a = rows + here * stride, *restrict b = rows + next * stride;
            for (ptrdiff_t t = 0; t < length; t++) {
                double held = a[t];
                a[t] = b[t];
                b[t] = held;
            }
            order[here] = here;
            here = next;
        }
        order[here] = here;
    }
}
