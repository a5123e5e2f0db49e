/* The bodies of the kernels in api.h. */
#include "pairs.h"

#include "cumulants.c"
#include "jacobi.c"
#include "orient.c"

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
#include "coasting.c"

#include "square.h"

#include "newton.c"
#include "turn.c"
