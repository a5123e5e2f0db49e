# The cm_kernels table in use. Each binding module declares the fields that it calls.
cdef const void *active() noexcept nogil
