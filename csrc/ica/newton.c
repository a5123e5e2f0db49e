/* Newton's step for JADE's contrast by conjugate gradients, cut short where an angle reaches
 * radius. images is m x n; the rest are n x n. Returns nonzero if memory ran out. */
static int newton_step(const float *images, const float *axes, const float *overlaps,
                       const float *slopes, const float *stiffness, ptrdiff_t n, double radius,
                       double accuracy, float *out) {
    ptrdiff_t side = padded_side(n), size = side * side, used = n * side;
    float *step = calloc(11 * size, sizeof(float));
    if (!step) return 1;
    float *residual = step + size, *direction = residual + size, *softness = direction + size;
    float *columns = softness + size, *rows = columns + size, *pull = rows + size;
    float *image = pull + size, *first = image + size, *second = first + size;
    float *unpadded = second + size;
    pad(slopes, n, residual);
    pad(axes, n, columns);
    for (ptrdiff_t p = 0; p < n; p++)
        for (ptrdiff_t q = 0; q < n; q++) {
            softness[p * side + q] = 1 / stiffness[p * n + q];
            rows[p * side + q] = 12 * axes[q * n + p];
            pull[p * side + q] = 2 * (overlaps[p * n + q] + overlaps[q * n + p]);
        }
    for (ptrdiff_t at = 0; at < used; at++) direction[at] = residual[at] * softness[at];

    double left = square_dot(residual, direction, n), enough = accuracy * accuracy * left;
    for (int products = 0; products < CM_NEWTON_PRODUCTS && left > enough; products++) {
        square_product(columns, direction, n, first);
        unpad(first, n, unpadded);
        apply_triangles_float(images, unpadded, n, out);
        pad(out, n, first);
        square_product(rows, first, n, second);
        square_product(pull, direction, n, first);
        for (ptrdiff_t at = 0; at < used; at++) first[at] -= second[at];
        for (ptrdiff_t p = 0; p < n; p++)
            for (ptrdiff_t q = 0; q < n; q++)
                image[p * side + q] = first[p * side + q] - first[q * side + p];

        double bend = square_dot(direction, image, n);
        float length = bend > 0 ? left / bend : 0, limit = radius;
        int outside = !(bend > 0);
        for (ptrdiff_t at = 0; at < used; at++) outside |= step[at] + length * direction[at] > limit;
        if (outside) {
            float reach = 0; /* the inverse of the length at which the first angle hits the limit */
            for (ptrdiff_t at = 0; at < used; at++)
                if (direction[at] > reach * (limit - step[at])) reach = direction[at] / (limit - step[at]);
            length = reach > 0 ? 1 / reach : 0;
        }
        for (ptrdiff_t at = 0; at < used; at++) step[at] += length * direction[at];
        if (outside) break;

        for (ptrdiff_t at = 0; at < used; at++) {
            residual[at] -= length * image[at];
            first[at] = residual[at] * softness[at];
        }
        double before = left;
        left = square_dot(residual, first, n);
        float kept = left / before;
        for (ptrdiff_t at = 0; at < used; at++) direction[at] = first[at] + kept * direction[at];
    }
    unpad(step, n, out);
    free(step);
    return 0;
}
