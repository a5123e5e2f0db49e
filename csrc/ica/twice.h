/* The bodies that are compiled once for each precision, given real, vreal and NAMED. */
#define LANES ((ptrdiff_t)(CM_VECTOR_BYTES / sizeof(real)))
#define AT(address) (*(vreal *)(address))

#include "products.c"
#include "blocks.c"
#include "cumulants.c"
#include "scores.c"
#include "day_gram.c"
#include "slices.c"

#undef LANES
#undef AT
#undef real
#undef vreal
#undef NAMED
