/* The elementwise passes of a heavy-ball step on a cheap model of the contrast. */

/* out = y (diagonal y^2 + frozen), with one entry of diagonal a day. */
static void weigh_cubes(const float *restrict sources, const float *restrict diagonal,
                        const float *restrict frozen, ptrdiff_t days, ptrdiff_t n,
                        float *restrict out) {
    for (ptrdiff_t t = 0; t < days; t++)
        for (ptrdiff_t at = t * n; at < (t + 1) * n; at++)
            out[at] = sources[at] * (diagonal[t] * sources[at] * sources[at] + frozen[at]);
}

/* velocity <- momentum velocity + (H_pq - H_qp) / (|H_pp| + |H_qq|), each push at most 0.4. */
static void push_velocity(float *restrict velocity, const float *restrict overlaps, ptrdiff_t n,
                          float momentum) {
    for (ptrdiff_t p = 0; p < n; p++)
        for (ptrdiff_t q = 0; q < p; q++) {
            float size = fabsf(overlaps[p * n + p]) + fabsf(overlaps[q * n + q]) + 1e-8f;
            float push = (overlaps[p * n + q] - overlaps[q * n + p]) / size;
            push = CM_MAX(-0.4f, CM_MIN(push, 0.4f));
            velocity[p * n + q] = momentum * velocity[p * n + q] + push;
            velocity[q * n + p] = -velocity[p * n + q];
        }
}
