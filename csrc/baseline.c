/* The kernels for any CPU: SSE2 on x86-64, NEON on Arm. */
#define CM_TABLE cm_baseline
#define CM_NAME "baseline"
/* A build may widen this, to run a wider set's code paths on a CPU that lacks the set. */
#ifndef CM_VECTOR_BYTES
#define CM_VECTOR_BYTES 16
#endif
#include "table.h"
