/* The kernel table. Every kernel is compiled once per instruction set and called through it.
 * Kernels are single-threaded, hold no state and trust their arguments: Python checks those. */
#ifndef COMOVE_H
#define COMOVE_H

#include <stddef.h>
#include <stdint.h>

#include "graph/api.h"
#include "ica/api.h"
#include "panel/api.h"
#include "risk/api.h"

#define CM_KERNELS(X) CM_PANEL_KERNELS(X) CM_ICA_KERNELS(X) CM_GRAPH_KERNELS(X) CM_RISK_KERNELS(X)

#define CM_FIELD(type, name, parameters) type(*name) parameters;
typedef struct {
    const char *name;
    CM_KERNELS(CM_FIELD)
} cm_kernels;

/* The tables this CPU can run, narrowest first; NULL past the last. */
const cm_kernels *cm_supported(int position);

#endif
