/* Steps over the rotations. A step is a skew matrix: entry (p, q) turns axis p towards axis q, so
 * the length of row p is about the angle by which axis p moves. */

CM_INLINE float sum_floats(vfloat v) {
    sum_each_float(&v, 1);
    return v[0];
}

/* The dot product of two rows whose length is a whole number of vectors. */
CM_INLINE float row_dot(const float *a, const float *b, ptrdiff_t length) {
    vfloat sum = {0};
    for (ptrdiff_t at = 0; at < length; at += FLOATS) sum += VFLOAT(a + at) * VFLOAT(b + at);
    return sum_floats(sum);
}

/* velocity = momentum velocity + (H_pq - H_qp) / (|H_pp| + |H_qq|), each push at most 0.4. */
static void push_velocity(float *restrict velocity, const float *restrict moments, ptrdiff_t n,
                          float momentum) {
    for (ptrdiff_t p = 0; p < n; p++)
        for (ptrdiff_t q = 0; q < p; q++) {
            float size = fabsf(moments[p * n + p]) + fabsf(moments[q * n + q]) + 1e-8f;
            float push = (moments[p * n + q] - moments[q * n + p]) / size;
            push = CM_MAX(-0.4f, CM_MIN(push, 0.4f));
            velocity[p * n + q] = momentum * velocity[p * n + q] + push;
            velocity[q * n + p] = -velocity[p * n + q];
        }
}

/* out = about expm(step) rotation. I + S + S^2 / 2 + S^3 / 8 misses orthogonality by only
 * |S|^6 / 64, and a longer step is halved and squared. Only the change is rounded to float. */
static int retract(const double *rotation, const float *step, ptrdiff_t n, double *out) {
    ptrdiff_t side = CM_PADDED(n), size = n * side;
    char *memory = calloc(3 * size * sizeof(float) + 64, 1);
    if (!memory) return 1;
    float *first = line_aligned(memory), *second = first + size, *third = second + size;
    for (ptrdiff_t i = 0; i < n; i++) memcpy(first + i * side, step + i * n, n * sizeof(float));
    tiled_product_float(n, n, side, first, side, first, side, second, side, 0);
    tiled_product_float(n, n, side, second, side, first, side, third, side, 0);

    float length = sqrtf(sqrtf(row_dot(second, second, size) / 2)), scale = 1;
    int halvings = 0;
    for (; length * scale > 0.12f && halvings < 32; halvings++) scale /= 2;
    for (ptrdiff_t at = 0; at < size; at++)
        first[at] = scale * (first[at] + scale * (second[at] / 2 + scale * third[at] / 8));
    while (halvings--) {
        tiled_product_float(n, n, side, first, side, first, side, second, side, 0);
        for (ptrdiff_t at = 0; at < size; at++) first[at] = 2 * first[at] + second[at];
    }

    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j < n; j++) second[i * side + j] = rotation[i * n + j];
    tiled_product_float(n, n, side, first, side, second, side, third, side, 0);
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j < n; j++) out[i * n + j] = rotation[i * n + j] + third[i * side + j];
    free(memory);
    return 0;
}
