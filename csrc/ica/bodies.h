/* The bodies of the kernels in api.h. */
CM_INLINE ptrdiff_t pair_index(ptrdiff_t i, ptrdiff_t j) {
    return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}

#include "cumulants.c"
#include "jacobi.c"

#define real float
#define NAMED(name) name##_float
#include "contrast.c"
#undef real
#undef NAMED

#define real double
#define NAMED(name) name##_double
#include "contrast.c"
#undef real
#undef NAMED

#include "symmetrize.c"
