/* The kernels for CPUs with AVX-512. */
#ifdef __x86_64__
#define CM_TABLE cm_avx512
#define CM_NAME "avx512"
#define CM_TARGET "avx2,fma,avx512f,avx512dq,avx512vl,avx512bw"
#undef CM_VECTOR_BYTES
#define CM_VECTOR_BYTES 64
#include "table.h"
#endif
