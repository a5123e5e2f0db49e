/* Vectors as wide as the instruction set being compiled, in GCC and Clang vector extensions. */
#define CM_INLINE static inline __attribute__((always_inline))
#define CM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CM_MAX(a, b) ((a) > (b) ? (a) : (b))
#define CM_ROUND_UP(count, unit) (((count) + (unit) - 1) / (unit) * (unit))
#define CM_UNROLLED _Pragma("GCC unroll 32")

#if CM_VECTOR_BYTES == 64 || defined(__aarch64__)
#define CM_REGISTERS 32
#else
#define CM_REGISTERS 16
#endif

enum { DOUBLES = CM_VECTOR_BYTES / 8, FLOATS = CM_VECTOR_BYTES / 4 };

/* Aligned like their elements, so that they load from anywhere in an array. */
typedef double vdouble __attribute__((vector_size(CM_VECTOR_BYTES), aligned(8), may_alias));
typedef float vfloat __attribute__((vector_size(CM_VECTOR_BYTES), aligned(4), may_alias));
typedef int64_t vlong __attribute__((vector_size(CM_VECTOR_BYTES), aligned(8), may_alias));
typedef int32_t vint __attribute__((vector_size(CM_VECTOR_BYTES), aligned(4), may_alias));

/* The vector that starts at an address, to read or to assign. */
#define VDOUBLE(address) (*(vdouble *)(address))
#define VFLOAT(address) (*(vfloat *)(address))

CM_INLINE double sum_lanes(vdouble v) {
    double sum = 0;
    for (int lane = 0; lane < DOUBLES; lane++) sum += v[lane];
    return sum;
}

/* Lane by lane, mask ? a : b, for a mask that a comparison gave. */
CM_INLINE vdouble choose(vlong mask, vdouble a, vdouble b) {
    return (vdouble)((mask & (vlong)a) | (~mask & (vlong)b));
}

/* Keeps a loaded vector in a register: GCC would otherwise load it again for each use. */
#if defined(CM_TARGET) && !defined(__clang__)
#define CM_IN_REGISTER(v) __asm__("" : "+v"(v))
#else
#define CM_IN_REGISTER(v) (void)(v)
#endif

CM_INLINE vdouble in_register(vdouble v) {
    CM_IN_REGISTER(v);
    return v;
}

/* The even lanes of a and then those of b or, if odd is 1, the odd ones. */
#ifdef __clang__
#define CM_DEINTERLEAVE(name, vector, indices, LANES)                                          \
    CM_INLINE vector name(vector a, vector b, int odd) {                                       \
        vector picked = a;                                                                     \
        CM_UNROLLED for (int lane = 0; lane < LANES; lane++)                                   \
            picked[lane] = (lane < LANES / 2 ? a : b)[(2 * lane + odd) % LANES];               \
        return picked;                                                                         \
    }
#else
#define CM_DEINTERLEAVE(name, vector, indices, LANES)                                          \
    CM_INLINE vector name(vector a, vector b, int odd) {                                       \
        indices order = {0};                                                                   \
        CM_UNROLLED for (int lane = 0; lane < LANES; lane++) order[lane] = 2 * lane + odd;     \
        return __builtin_shuffle(a, b, order);                                                 \
    }
#endif

/* transpose_double and transpose_float transpose a square block held as one vector a row. */
#define CM_TRANSPOSE(name, deinterleave, vector, LANES)                                        \
    CM_INLINE void name(vector rows[LANES]) {                                                  \
        CM_UNROLLED for (int round = 1; round < LANES; round *= 2) {                           \
            vector dealt[LANES];                                                               \
            CM_UNROLLED for (int r = 0; r < LANES; r++)                                        \
                dealt[r] = deinterleave(rows[2 * r % LANES], rows[2 * r % LANES + 1], 2 * r / LANES); \
            CM_UNROLLED for (int r = 0; r < LANES; r++) rows[r] = dealt[r];                    \
        }                                                                                      \
    }

CM_DEINTERLEAVE(deinterleave_double, vdouble, vlong, DOUBLES)
CM_DEINTERLEAVE(deinterleave_float, vfloat, vint, FLOATS)
CM_TRANSPOSE(transpose_double, deinterleave_double, vdouble, DOUBLES)
CM_TRANSPOSE(transpose_float, deinterleave_float, vfloat, FLOATS)

/* The first cache line within memory, which must have 63 bytes to spare. */
CM_INLINE void *line_aligned(char *memory) { return memory + (-(uintptr_t)memory & 63); }
