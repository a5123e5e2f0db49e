/* The ica kernels, as X(return type, name, (parameters)). */
#define CM_ICA_KERNELS(X)
