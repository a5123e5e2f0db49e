/* Flips a series if its third moment is negative. Returns the sign that it was multiplied by. */
static double orient_series(double *series, ptrdiff_t days) {
    vdouble sums[2] = {{0}};
    ptrdiff_t t = 0;
    for (; t + 2 * DOUBLES <= days; t += 2 * DOUBLES)
        for (int k = 0; k < 2; k++) {
            vdouble v = VDOUBLE(series + t + k * DOUBLES);
            sums[k] += v * v * v;
        }
    double sum = sum_lanes(sums[0] + sums[1]);
    for (; t < days; t++) sum += series[t] * series[t] * series[t];
    if (!(sum < 0)) return 1;
    for (t = 0; t < days; t++) series[t] = -series[t];
    return -1;
}
