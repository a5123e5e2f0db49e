/* The bodies of the kernels in api.h. */
#include "primitives.c"

#include "adjacency.c"
#include "entries.c"
#include "lanczos.c"
#include "louvain.c"
#include "ranks.c"
#include "select.c"
#include "symmetry.c"
#include "threshold.c"
