/* Compiles every kernel body for one instruction set and gathers them in CM_TABLE. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "comove.h"

#define CM_PRAGMA_TEXT(text) _Pragma(#text)
#define CM_PRAGMA(text) CM_PRAGMA_TEXT(text)
#if defined(CM_TARGET) && defined(__clang__)
CM_PRAGMA(clang attribute push(__attribute__((target(CM_TARGET))), apply_to = function))
#elif defined(CM_TARGET)
CM_PRAGMA(GCC target(CM_TARGET))
#endif

#include "simd.h"

#include "panel/bodies.h"
#include "ica/bodies.h"
#include "graph/bodies.h"
#include "risk/bodies.h"

#if defined(CM_TARGET) && defined(__clang__)
#pragma clang attribute pop
#endif

#define CM_ENTRY(type, name, parameters) name,
const cm_kernels CM_TABLE = {CM_NAME, CM_KERNELS(CM_ENTRY)};
