/* change = about (expm(skew) - I) rotation, all n x n. Returns nonzero if memory ran out. */
static int turn_change(const float *skew, const float *rotation, ptrdiff_t n, float *change) {
    ptrdiff_t size = padded_side(n) * padded_side(n);
    float *first = calloc(3 * size, sizeof(float));
    if (!first) return 1;
    float *second = first + size, *third = second + size;
    pad(skew, n, first);
    square_product(first, first, n, second);
    square_product(second, first, n, third);

    double length = sqrt(sqrt(square_dot(second, second, n) / 2));
    int halvings = 0;
    float scale = 1;
    for (; length * scale > 0.12 && halvings < 32; halvings++) scale /= 2;
    for (ptrdiff_t at = 0; at < size; at++)
        first[at] = scale * (first[at] + scale * (second[at] / 2 + scale * third[at] / 8));
    while (halvings--) {
        square_product(first, first, n, second);
        for (ptrdiff_t at = 0; at < size; at++) first[at] = 2 * first[at] + second[at];
    }

    pad(rotation, n, second);
    square_product(first, second, n, third);
    unpad(third, n, change);
    free(first);
    return 0;
}
