/* The kernels for CPUs with AVX2 and FMA. */
#ifdef __x86_64__
#define CM_TABLE cm_avx2
#define CM_NAME "avx2"
#define CM_TARGET "avx2,fma"
#undef CM_VECTOR_BYTES
#define CM_VECTOR_BYTES 32
#include "table.h"
#endif
