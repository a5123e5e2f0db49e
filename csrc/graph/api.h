/* The graph kernels, as X(return type, name, (parameters)). */
#define CM_GRAPH_KERNELS(X)
