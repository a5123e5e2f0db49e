/* The two register-tiled products that the fused kernels are made of. They work on blocks that
 * are already in cache, where a call to BLAS would spend much of its time packing them. */
#define PRODUCT_ROWS 6
#define PRODUCT_VECTORS (CM_REGISTERS / 8)
#define PRODUCT_DEPTH 512
#define DOT_ROWS (CM_REGISTERS == 32 ? 6 : 4)
#define DOT_COLUMNS (CM_REGISTERS == 32 ? 4 : 3)
#define DOT_PANEL 96

CM_INLINE void NAMED(product_tile)(int rows, int vectors, ptrdiff_t depth, const real *a,
                                   ptrdiff_t a_stride, const real *b, ptrdiff_t b_stride,
                                   real *out, ptrdiff_t out_stride, int add) {
    vreal sums[PRODUCT_ROWS][PRODUCT_VECTORS] = {{{0}}};
    for (ptrdiff_t k = 0; k < depth; k++, b += b_stride) {
        vreal held[PRODUCT_VECTORS];
        CM_UNROLLED for (int c = 0; c < vectors; c++) {
            held[c] = AT(b + c * LANES);
            CM_IN_REGISTER(held[c]);
        }
        CM_UNROLLED for (int r = 0; r < rows; r++)
            CM_UNROLLED for (int c = 0; c < vectors; c++) sums[r][c] += a[r * a_stride + k] * held[c];
    }
    CM_UNROLLED for (int r = 0; r < rows; r++)
        CM_UNROLLED for (int c = 0; c < vectors; c++) {
            real *to = out + r * out_stride + c * LANES;
            if (add) sums[r][c] += AT(to);
            AT(to) = sums[r][c];
        }
}

/* out = a b, or out += a b. a is rows x depth, and the width of b is a whole number of vectors. */
static void NAMED(tiled_product)(ptrdiff_t rows, ptrdiff_t depth, ptrdiff_t width, const real *a,
                                 ptrdiff_t a_stride, const real *b, ptrdiff_t b_stride, real *out,
                                 ptrdiff_t out_stride, int add) {
#define TILES(height, vectors)                                                                 \
    for (; i + height <= rows; i += height)                                                    \
    NAMED(product_tile)(height, vectors, terms, a + i * a_stride + k, a_stride,                \
                        b + k * b_stride + j, b_stride, out + i * out_stride + j, out_stride,  \
                        add || k)
#define STRIPS(vectors)                                                                        \
    for (; j + vectors * LANES <= width; j += vectors * LANES) {                               \
        ptrdiff_t i = 0;                                                                       \
        TILES(PRODUCT_ROWS, vectors);                                                          \
        TILES(4, vectors);                                                                     \
        TILES(2, vectors);                                                                     \
        TILES(1, vectors);                                                                     \
    }
    for (ptrdiff_t k = 0; k < depth; k += PRODUCT_DEPTH) {
        ptrdiff_t terms = CM_MIN(PRODUCT_DEPTH, depth - k), j = 0;
#if PRODUCT_VECTORS == 4
        STRIPS(4)
        STRIPS(3)
#endif
        STRIPS(2)
        STRIPS(1)
    }
#undef TILES
#undef STRIPS
}

/* Adds neighbouring lanes, which packs count vectors into half as many. */
CM_INLINE void NAMED(fold_lanes)(vreal *vectors, int count) {
    CM_UNROLLED for (int i = 0; i < count; i += 2) {
        vreal a = vectors[i], b = vectors[CM_MIN(i + 1, count - 1)];
        vectors[i / 2] = NAMED(deinterleave)(a, b, 0) + NAMED(deinterleave)(a, b, 1);
    }
}

/* Leaves the sum of vector i's lanes in lane i % LANES of vector i / LANES. */
CM_INLINE void NAMED(sum_each)(vreal *vectors, int count) {
    NAMED(fold_lanes)(vectors, count);
    if (LANES > 2) NAMED(fold_lanes)(vectors, (count + 1) / 2);
    if (LANES > 4) NAMED(fold_lanes)(vectors, (count + 3) / 4);
    if (LANES > 8) NAMED(fold_lanes)(vectors, (count + 7) / 8);
}

CM_INLINE void NAMED(dot_tile)(int rows, int columns, ptrdiff_t length, const real *a,
                               const real *b, ptrdiff_t stride, real *out, ptrdiff_t out_stride) {
    vreal sums[DOT_ROWS * DOT_COLUMNS] = {{0}};
    for (ptrdiff_t t = 0; t < length; t += LANES) {
        vreal held[DOT_COLUMNS];
        CM_UNROLLED for (int c = 0; c < columns; c++) {
            held[c] = AT(b + c * stride + t);
            CM_IN_REGISTER(held[c]);
        }
        CM_UNROLLED for (int r = 0; r < rows; r++) {
            vreal row = AT(a + r * stride + t);
            CM_IN_REGISTER(row);
            CM_UNROLLED for (int c = 0; c < columns; c++) sums[r * columns + c] += row * held[c];
        }
    }
    real found[32];
    NAMED(sum_each)(sums, rows * columns);
    CM_UNROLLED for (int i = 0; i < rows * columns; i += LANES) AT(found + i) = sums[i / LANES];
    CM_UNROLLED for (int r = 0; r < rows; r++)
        CM_UNROLLED for (int c = 0; c < columns; c++) out[r * out_stride + c] += found[r * columns + c];
}

/* A block holds BLOCK_DAYS days of some series. Its rows are a cache line longer than that, so
 * that they fall in different sets of the cache. */
#define BLOCK_BYTES 3072
#define BLOCK_DAYS ((ptrdiff_t)(BLOCK_BYTES / sizeof(real)))
#define BLOCK_STRIDE ((ptrdiff_t)((BLOCK_BYTES + 64) / sizeof(real)))

/* out += a b', for two blocks whose length is a whole number of vectors. */
static void NAMED(add_dots)(ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t length, const real *a,
                            const real *b, real *restrict out, ptrdiff_t out_stride) {
#define TILES(height, width)                                                                   \
    for (; j + width <= last; j += width)                                                      \
    NAMED(dot_tile)(height, width, length, a + i * BLOCK_STRIDE, b + j * BLOCK_STRIDE,         \
                    BLOCK_STRIDE, out + i * out_stride + j, out_stride)
#define BANDS(height)                                                                          \
    for (; i + height <= rows; i += height) {                                                  \
        ptrdiff_t j = first;                                                                   \
        TILES(height, DOT_COLUMNS);                                                            \
        TILES(height, 2);                                                                      \
        TILES(height, 1);                                                                      \
    }
    for (ptrdiff_t first = 0, last; first < columns; first = last) {
        last = columns - first < DOT_PANEL * 3 / 2 ? columns : first + DOT_PANEL;
        ptrdiff_t i = 0;
#if DOT_ROWS == 6
        BANDS(6)
#endif
        BANDS(4)
        BANDS(2)
        BANDS(1)
    }
#undef TILES
#undef BANDS
}
