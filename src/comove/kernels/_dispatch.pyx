"""Chooses the instruction set whose kernels run."""

import os

cdef extern from "comove.h":
    ctypedef struct cm_kernels:
        const char *name
    const cm_kernels *cm_supported(int position)

cdef const cm_kernels *table = cm_supported(0)


cdef const void *active() noexcept nogil:
    return table


def instruction_sets():
    """The instruction sets that this CPU can run, narrowest first."""
    names = []
    while cm_supported(len(names)) != NULL:
        names.append(cm_supported(len(names)).name.decode())
    return tuple(names)


def instruction_set():
    """The instruction set in use."""
    return table.name.decode()


def use_instruction_set(name):
    """Switch the whole process to another instruction set, while no kernel is running."""
    global table
    names = instruction_sets()
    if name not in names:
        raise ValueError(
            f"this CPU has no instruction set {name!r}; COMOVE_ISA may be {', '.join(names)}"
        )
    table = cm_supported(names.index(name))


use_instruction_set(os.environ.get("COMOVE_ISA") or list(instruction_sets()).pop())
