/* Finds out which instruction sets the CPU and the operating system support. */
#include "comove.h"

extern const cm_kernels cm_baseline, cm_avx2, cm_avx512;

const cm_kernels *cm_supported(int position) {
    if (position == 0) return &cm_baseline;
#ifdef __x86_64__
    int avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    int avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                 __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    if (position == 1 && avx2) return &cm_avx2;
    if (position == 2 && avx2 && avx512) return &cm_avx512;
#endif
    return NULL;
}
