/* Adds the sources, rotation times series, to their rows of counts. The bins are evenly spaced in
 * y / (|y| + knee) from -1 to 1, and each value is shared between the two nearest. */
static int add_histograms(const float *series, ptrdiff_t stride, ptrdiff_t n, ptrdiff_t days,
                          const float *rotation, float knee, ptrdiff_t bins, float *counts) {
    enum { STRIDE = (BLOCK_BYTES + 64) / sizeof(float) };
    char *memory;
    float *sources = allocate_rows_float(2 * n + 2, &memory);
    if (!sources) return 1;
    float *spare = sources + n * STRIDE, *shares = spare + n * STRIDE, half = (bins - 1) / 2.f;
    int32_t *places = (int32_t *)(shares + STRIDE), highest = bins - 2;
    for (ptrdiff_t start = 0, most = block_length_float(days); start < days; start += most) {
        ptrdiff_t count = CM_MIN(most, days - start);
        load_rotated_float(series + start, stride, n, count, rotation, spare, sources);
        for (ptrdiff_t p = 0; p < n; p++) {
            const float *y = sources + p * STRIDE;
            for (ptrdiff_t t = 0; t < count; t++) {
                float position = half + half * y[t] / (fabsf(y[t]) + knee);
                places[t] = CM_MAX(0, CM_MIN((int32_t)position, highest));
                shares[t] = position - places[t];
            }
            for (ptrdiff_t t = 0; t < count; t++) {
                float *bin = counts + p * bins + places[t], share = shares[t];
                bin[0] += 1 - share;
                bin[1] += share;
            }
        }
    }
    free(memory);
    return 0;
}
