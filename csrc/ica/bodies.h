/* The bodies of the kernels in api.h. */
#include "pairs.h"

#define real double
#define NAMED(name) name##_double
#define vreal vdouble
#include "twice.h"

#define real float
#define NAMED(name) name##_float
#define vreal vfloat
#include "twice.h"

#include "jacobi.c"
#include "quartic.c"
#include "histograms.c"
#include "rotations.c"
#include "hessian.c"
#include "series.c"
