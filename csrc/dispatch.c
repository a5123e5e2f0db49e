/* Finds out which instruction sets the CPU and the operating system support.
 *
 * It asks the CPU itself: __builtin_cpu_supports relies on start-up code that some Windows
 * toolchains leave out, and then denies everything without a word. */
#include "comove.h"

extern const cm_kernels cm_baseline, cm_avx2, cm_avx512;

#ifdef __x86_64__
#include <cpuid.h>

/* The registers that the operating system must save, as bits of XCR0. */
enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe0 };

static int has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/* 0 for the baseline, 1 for AVX2 with FMA, and 2 for AVX-512 as well. */
static int widest_position(void) {
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return 0;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return 0;
    if (!has_all(saved, SAVES_YMM) || !has_all(b, bit_AVX2)) return 0;
    unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512VL | bit_AVX512BW;
    return has_all(saved, SAVES_ZMM) && has_all(b, avx512) ? 2 : 1;
}
#endif

const cm_kernels *cm_supported(int position) {
#ifdef __x86_64__
    if (position == 1 && widest_position() >= 1) return &cm_avx2;
    if (position == 2 && widest_position() >= 2) return &cm_avx512;
#endif
    return position == 0 ? &cm_baseline : NULL;
}
