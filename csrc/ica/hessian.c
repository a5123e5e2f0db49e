/* A model of the Hessian of a sum of one function of each axis, and a step on it.
 *
 * Minus the Hessian takes a step S to half - half', where row p of half is S_p (L - B_p). L is the
 * symmetric part of the moments, and B_p models the second derivatives in axis p: a diagonal, the
 * days that weigh most, explicit triangles, and what the last steps showed to be missing.
 * reference/_ica/hessian.py says the same in NumPy. Matrices are padded, with side rows. */
enum { MOST_PRODUCTS = 30, PROJECTED_PRODUCTS = 8 };
#define PROJECTED_MOMENTUM 0.6f
#define CURVATURE_FLOOR 0.15f
#define SECANT_DECAY 3.f

/* Points the model into memory, which must be zeroed. Returns the bytes that it takes. */
static ptrdiff_t hessian_lay_out(cm_hessian *model, char *memory) {
    ptrdiff_t n = model->n, side = model->side = CM_PADDED(n), used = 0;
    float *start = memory ? line_aligned(memory) : NULL;
#define TAKE(field, count) model->field = start ? (void *)(start + used) : NULL, used += CM_PADDED(count)
    float **squares[] = {&model->axes, &model->axes_transposed, &model->multipliers,
                         &model->diagonal, &model->pair_curvature, &model->inverse, &model->step,
                         &model->residual, &model->direction, &model->half, &model->spare,
                         &model->spare2};
    for (size_t i = 0; i < sizeof squares / sizeof *squares; i++, used += side * side)
        *squares[i] = start ? start + used : NULL;
    TAKE(days, model->n_days * side);
    TAKE(norms, model->n_days);
    TAKE(secants, n * model->secants_kept * 2 * side);
    TAKE(day_weights, n * CM_DAYS_KEPT);
    TAKE(chosen, n * CM_DAYS_KEPT);
#undef TAKE
    return used * sizeof(float) + 64;
}

CM_INLINE void pad_rows(const float *matrix, ptrdiff_t rows, ptrdiff_t n, float *padded) {
    for (ptrdiff_t i = 0; i < rows; i++)
        memcpy(padded + i * CM_PADDED(n), matrix + i * n, n * sizeof(float));
}

/* out = own a + other b'. out may be a. */
static void add_transposed(float own, const float *a, float other, const float *b, ptrdiff_t side,
                           float *out) {
    for (ptrdiff_t i = 0; i < side; i += FLOATS)
        for (ptrdiff_t j = 0; j < side; j += FLOATS) {
            vfloat square[FLOATS];
            CM_UNROLLED for (int r = 0; r < FLOATS; r++) square[r] = VFLOAT(b + (j + r) * side + i);
            transpose_float(square);
            CM_UNROLLED for (int r = 0; r < FLOATS; r++)
                VFLOAT(out + (i + r) * side + j) = own * VFLOAT(a + (i + r) * side + j) + other * square[r];
        }
}

/* Each axis keeps the days with the largest |score'(y_p)| |y|^2, and score' is their weight.
 * A key is that number's bits with the day in the last few, and sinks through a sorted list. */
static void choose_days(cm_hessian *model, cm_score score) {
    ptrdiff_t n = model->n, side = model->side;
    int32_t day_bits = 0;
    while (day_bits < model->n_days) day_bits = 2 * day_bits + 1;
    float bottom[4];
    for (int k = 0; k < 4; k++) bottom[k] = score.denominator[k];
    for (ptrdiff_t t = 0; t < model->n_days; t++)
        model->norms[t] = row_dot(model->days + t * side, model->days + t * side, side);

    for (ptrdiff_t c = 0; c < n; c += FLOATS) {
        ptrdiff_t lanes = CM_MIN(FLOATS, n - c);
        vfloat top[CM_SCORE_DEGREE + 1] = {{0}}, y = {0}, value, slope;
        for (int k = 0; k <= CM_SCORE_DEGREE; k++)
            for (ptrdiff_t p = 0; p < lanes; p++) top[k][p] = score.numerators[k * n + c + p];
        vint keys[CM_DAYS_KEPT] = {{0}};
        for (int32_t t = 0; t < model->n_days; t++) {
            y = VFLOAT(model->days + t * side + c);
            RATIONAL(vfloat, y, top, bottom, value, slope)
            vint key = ((vint)(slope * model->norms[t]) & (INT32_MAX - day_bits)) | (day_bits - t);
            CM_UNROLLED for (int at = 0; at < CM_DAYS_KEPT; at++) {
                vint swap = (key ^ keys[at]) & (key > keys[at]);
                keys[at] ^= swap, key ^= swap;
            }
        }
        for (ptrdiff_t at = 0; at < CM_DAYS_KEPT; at++) {
            int32_t *chosen = model->chosen + c * CM_DAYS_KEPT + at;
            for (ptrdiff_t p = 0; p < lanes; p++) {
                chosen[p * CM_DAYS_KEPT] = at < model->n_days ? day_bits - (keys[at][p] & day_bits) : 0;
                y[p] = model->days[chosen[p * CM_DAYS_KEPT] * side + c + p];
            }
            RATIONAL(vfloat, y, top, bottom, value, slope)
            for (ptrdiff_t p = 0; p < lanes; p++)
                model->day_weights[(c + p) * CM_DAYS_KEPT + at] = at < model->n_days ? slope[p] : 0;
        }
    }
}

/* Renews all but the secants. diagonal[p][q] is B_p[q][q], and sizes[p] the curvature that axis p
 * would give a pair if they were far apart. days and axes may be NULL. */
static void hessian_reset(cm_hessian *model, const float *diagonal, const float *sizes,
                          const float *days, cm_score score, const float *axes) {
    ptrdiff_t n = model->n, side = model->side, kept = model->n_days ? CM_DAYS_KEPT : 0;
    pad_rows(diagonal, n, n, model->diagonal);
    add_transposed(-1, model->diagonal, -1, model->diagonal, side, model->pair_curvature);
    for (ptrdiff_t p = 0; p < n; p++)
        for (ptrdiff_t q = 0; q < n; q++) {
            float *pair = model->pair_curvature + p * side + q;
            float floor = CURVATURE_FLOOR * (fabsf(sizes[p]) + fabsf(sizes[q])) + 1e-12f;
            *pair = CM_MAX(fabsf(*pair + (sizes[p] + sizes[q])), floor);
        }
    if (model->exact) memset(model->diagonal, 0, n * side * sizeof(float));
    if (axes) {
        pad_rows(axes, n, n, model->axes);
        add_transposed(0, model->axes, 1, model->axes, side, model->axes_transposed);
    }
    if (!days) return;
    pad_rows(days, model->n_days, n, model->days);
    choose_days(model, score);
    for (ptrdiff_t p = 0; p < n; p++)
        for (ptrdiff_t at = p * kept; at < (p + 1) * kept; at++) {
            const float *day = model->days + model->chosen[at] * side, weight = model->day_weights[at];
            for (ptrdiff_t q = 0; q < side; q += FLOATS)
                VFLOAT(model->diagonal + p * side + q) -= weight * VFLOAT(day + q) * VFLOAT(day + q);
        }
}

/* out -= the sum over four terms of weights[i] (probes[i] . row) vectors[i] */
CM_INLINE void subtract_four(const float *probes[4], const float *vectors[4], const float weights[4],
                             const float *row, ptrdiff_t side, float *out) {
    vfloat sums[4] = {{0}};
    float dots[4];
    for (ptrdiff_t q = 0; q < side; q += FLOATS)
        CM_UNROLLED for (int i = 0; i < 4; i++) sums[i] += VFLOAT(probes[i] + q) * VFLOAT(row + q);
    sum_each_float(sums, 4);
    CM_UNROLLED for (int i = 0; i < 4; i++) dots[i] = sums[0][i] * weights[i];
    for (ptrdiff_t q = 0; q < side; q += FLOATS)
        VFLOAT(out + q) -= (dots[0] * VFLOAT(vectors[0] + q) + dots[1] * VFLOAT(vectors[1] + q)) +
                           (dots[2] * VFLOAT(vectors[2] + q) + dots[3] * VFLOAT(vectors[3] + q));
}

/* out -= row B_p, less the triangles' part. Days come in fours, and secants in twos. */
static void subtract_own_curvature(const cm_hessian *model, ptrdiff_t p, const float *row, float *out) {
    ptrdiff_t side = model->side, kept = model->n_days ? CM_DAYS_KEPT : 0;
    for (ptrdiff_t q = 0; q < side; q += FLOATS)
        VFLOAT(out + q) -= VFLOAT(model->diagonal + p * side + q) * VFLOAT(row + q);
    for (ptrdiff_t at = p * kept; at < (p + 1) * kept; at += 4) {
        const float *days[4];
        for (int i = 0; i < 4; i++) days[i] = model->days + model->chosen[at + i] * side;
        subtract_four(days, days, model->day_weights + at, row, side, out);
    }
    for (ptrdiff_t slot = 0; slot < CM_MIN(model->n_secants, model->secants_kept); slot += 2) {
        const float *a = model->secants + (p * model->secants_kept + slot) * 2 * side;
        const float *probes[] = {a, a + side, a + 2 * side, a + 3 * side};
        const float *vectors[] = {a + side, a, a + 3 * side, a + 2 * side};
        subtract_four(probes, vectors, (float[]){1, 1, 1, 1}, row, side, out);
    }
}

/* spare = the triangles' part of direction B. A skew matrix is minus its transpose. */
static void multiply_triangles(cm_hessian *model, const float *direction) {
    ptrdiff_t n = model->n, side = model->side;
    if (!model->triangles) return;
    tiled_product_float(n, n, side, model->axes_transposed, side, direction, side, model->spare2, side, 0);
    apply_triangles(model->triangles, model->spare2, n, model->spare);
    tiled_product_float(n, n, side, model->axes, side, model->spare, side, model->spare2, side, 0);
    add_transposed(0, model->spare2, -1, model->spare2, side, model->spare);
}

/* Takes the moments at the point that the next step will leave. */
static void hessian_set_moments(cm_hessian *model, const float *moments) {
    pad_rows(moments, model->n, model->n, model->half);
    add_transposed(0.5f, model->half, 0.5f, model->half, model->side, model->multipliers);
    if (model->n_secants) multiply_triangles(model, model->step);
}

/* Corrects B_p for the axes from first to last, so that it gives the change in the moments that
 * the last step caused: Powell's symmetric update, in the preconditioner's metric. Corrections
 * fade as an axis moves, and a step no longer than noise teaches little. */
static void hessian_add_secant(cm_hessian *model, const float *change, float noise, ptrdiff_t first,
                               ptrdiff_t last) {
    ptrdiff_t n = model->n, side = model->side, kept = model->secants_kept;
    tiled_product_float(last - first, n, side, model->multipliers + first * side, side, model->step,
                        side, model->half + first * side, side, 0);
    for (ptrdiff_t p = first; p < last; p++) {
        const float *step = model->step + p * side, *metric = model->pair_curvature + p * side;
        float *secants = model->secants + p * kept * 2 * side, *missing = model->half + p * side;
        float *error = secants + (model->n_secants - 1) % kept * 2 * side, *probe = error + side;
        float fading = expf(-SECANT_DECAY * sqrtf(row_dot(step, step, side)));
        memset(error, 0, side * sizeof(float));
        for (ptrdiff_t slot = 0; fading < 0.99f && slot < kept; slot++)
            for (ptrdiff_t q = 0; q < side; q++) secants[slot * 2 * side + q] *= fading;

        for (ptrdiff_t q = 0; q < n; q++) missing[q] += change[p * n + q];
        for (ptrdiff_t q = 0; model->triangles && q < n; q++) missing[q] -= model->spare[p * side + q];
        subtract_own_curvature(model, p, step, missing);
        missing[p] = 0;
        multiply_rows_float(step, metric, side, probe);
        vfloat total = {0};
        for (ptrdiff_t q = 0; q < side; q += FLOATS) total += VFLOAT(metric + q);
        float share = 1 / (row_dot(probe, step, side) + noise * noise * sum_floats(total) + 1e-30f);
        float along = row_dot(missing, step, side) / 2;
        for (ptrdiff_t q = 0; q < side; q++) {
            probe[q] *= share;
            error[q] = fading * (missing[q] - along * probe[q]);
        }
    }
}

/* Rows first to last of half, for the search's direction. */
static void hessian_multiply(cm_hessian *model, ptrdiff_t first, ptrdiff_t last) {
    ptrdiff_t side = model->side;
    tiled_product_float(last - first, model->n, side, model->direction + first * side, side,
                        model->multipliers, side, model->half + first * side, side, 0);
    for (ptrdiff_t p = first; p < last; p++) {
        float *out = model->half + p * side;
        for (ptrdiff_t q = 0; model->triangles && q < side; q++) out[q] -= model->spare[p * side + q];
        if (!model->exact) subtract_own_curvature(model, p, model->direction + p * side, out);
    }
}

#define EACH_VECTOR(at) for (ptrdiff_t at = 0; at < model->n * model->side; at += FLOATS)
#define V(field) VFLOAT(model->field + at)

/* Starts the search for a step. Returns nonzero if it needs hessian_multiply. */
static int hessian_begin(cm_hessian *model, const float *gradient, double radius, double accuracy) {
    ptrdiff_t n = model->n, side = model->side;
    pad_rows(gradient, n, n, model->residual);
    /* Where a gradient is steep for its curvature, this bounds the angle as Jacobi's formula does. */
    for (ptrdiff_t p = 0; p < n; p++)
        for (ptrdiff_t at = p * side; at < p * side + n; at++) {
            float curvature = model->pair_curvature[at], slope = model->residual[at];
            model->inverse[at] = 1 / sqrtf(curvature * curvature + 4 * slope * slope);
        }
    EACH_VECTOR(at) V(step) = (vfloat){0}, V(direction) = V(residual) * V(inverse);
    model->residual_size = row_dot(model->residual, model->direction, n * side);
    model->enough = accuracy * accuracy * model->residual_size;
    model->radius = radius, model->projecting = 0, model->products_left = MOST_PRODUCTS;
    multiply_triangles(model, model->direction);
    return model->residual_size > 0;
}

/* A heavy-ball move, after which no row of the step is longer than the radius. */
static void move_projected(cm_hessian *model, float momentum) {
    ptrdiff_t n = model->n, side = model->side;
    float *moved = model->spare2, *shares = model->half;
    EACH_VECTOR(at) VFLOAT(moved + at) = V(step) + momentum * V(direction) + V(residual) * V(inverse);
    for (ptrdiff_t p = 0; p < n; p++) {
        float length = sqrtf(row_dot(moved + p * side, moved + p * side, side));
        shares[p] = length > model->radius ? model->radius / length : 1;
    }
    for (ptrdiff_t p = 0; p < n; p++) {
        float *restrict step = model->step + p * side, *restrict direction = model->direction + p * side;
        for (ptrdiff_t q = 0; q < side; q++) {
            float angle = moved[p * side + q] * CM_MIN(shares[p], shares[q]);
            direction[q] = angle - step[q];
            step[q] = angle;
        }
    }
}

/* One step of conjugate gradients. Returns zero, and changes nothing, if it would pass the radius. */
static int move_conjugate(cm_hessian *model, const float *image) {
    ptrdiff_t n = model->n, side = model->side;
    float bend = row_dot(model->direction, image, n * side), *moved = model->half;
    if (!(bend > 0)) return 0;
    float length = model->residual_size / bend;
    EACH_VECTOR(at) VFLOAT(moved + at) = V(step) + length * V(direction);
    for (const float *row = moved; row < moved + n * side; row += side)
        if (!(row_dot(row, row, side) <= model->radius * model->radius)) return 0;

    vfloat sizes = {0};
    EACH_VECTOR(at) {
        V(step) = VFLOAT(moved + at);
        V(residual) -= length * VFLOAT(image + at);
        sizes += V(residual) * V(residual) * V(inverse);
    }
    float size = sum_floats(sizes), kept = size / model->residual_size;
    EACH_VECTOR(at) V(direction) = V(residual) * V(inverse) + kept * V(direction);
    model->residual_size = size;
    return 1;
}

/* Moves the search on, once half is complete. Returns nonzero if it needs another product. */
static int hessian_advance(cm_hessian *model) {
    float *image = model->spare2;
    add_transposed(1, model->half, -1, model->half, model->side, image);
    model->products_left--;
    if (model->projecting) {
        EACH_VECTOR(at) V(residual) -= VFLOAT(image + at);
        move_projected(model, PROJECTED_MOMENTUM);
    } else if (!move_conjugate(model, image)) {
        model->projecting = 1, model->products_left = PROJECTED_PRODUCTS;
        move_projected(model, 0);
    } else if (model->residual_size <= model->enough) {
        model->products_left = 0;
    }
    if (model->products_left) multiply_triangles(model, model->direction);
    return model->products_left;
}

/* Copies the step out. Returns the length of its longest row. */
static double hessian_step(const cm_hessian *model, float *out) {
    ptrdiff_t n = model->n, side = model->side;
    float longest = 0;
    for (const float *row = model->step; row < model->step + n * side; row += side, out += n) {
        longest = CM_MAX(longest, row_dot(row, row, side));
        memcpy(out, row, n * sizeof(float));
    }
    return sqrt(longest);
}

#undef EACH_VECTOR
#undef V
