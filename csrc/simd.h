/* Vectors as wide as the instruction set being compiled, in GCC and Clang vector extensions. */
#define CM_INLINE static inline __attribute__((always_inline))
#define CM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CM_MAX(a, b) ((a) > (b) ? (a) : (b))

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
CM_INLINE vdouble in_register(vdouble v) {
#if defined(CM_TARGET) && !defined(__clang__)
    __asm__("" : "+v"(v));
#endif
    return v;
}
