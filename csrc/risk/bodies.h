/* The bodies of the kernels in api.h. */
#include "variance.c"
