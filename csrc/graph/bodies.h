/* The bodies of the kernels in api.h, after the small pieces that several of them use. */

CM_INLINE vdouble magnitudes(vdouble v) { return (vdouble)((vlong)v & INT64_MAX); }

/* A number from 0 to bound - 1, from Steele, Lea and Flood's SplitMix64. */
CM_INLINE ptrdiff_t random_below(uint64_t *state, ptrdiff_t bound) {
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return (ptrdiff_t)(((unsigned __int128)(z ^ (z >> 31)) * (uint64_t)bound) >> 64);
}

#include "adjacency.c"
#include "lanczos.c"
#include "louvain.c"
#include "ranks.c"
#include "select.c"
#include "symmetry.c"
#include "threshold.c"
