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
    """The instruction sets whose kernels this CPU can run.

    Returns
    -------
    tuple of str
        Narrowest first: "baseline", which is SSE2 or NEON, then any of "avx2" and "avx512".

    Examples
    --------
    >>> import comove as cm
    >>> cm.kernels.instruction_sets()[0]
    'baseline'
    """
    names = []
    while cm_supported(len(names)) != NULL:
        names.append(cm_supported(len(names)).name.decode())
    return tuple(names)


def instruction_set():
    """The instruction set in use: the widest, unless ``COMOVE_ISA`` names another.

    Returns
    -------
    str

    Examples
    --------
    >>> import comove as cm
    >>> cm.kernels.instruction_set() in cm.kernels.instruction_sets()
    True
    """
    return table.name.decode()


def use_instruction_set(name) -> None:
    """Switch the whole process to another instruction set, while no kernel is running.

    Sets can differ in the last bits of a result.

    Parameters
    ----------
    name : str
        One of :func:`instruction_sets`.

    Examples
    --------
    >>> import comove as cm
    >>> before = cm.kernels.instruction_set()
    >>> cm.kernels.use_instruction_set("baseline")
    >>> cm.kernels.instruction_set()
    'baseline'
    >>> cm.kernels.use_instruction_set(before)
    """
    global table
    names = instruction_sets()
    if name not in names:
        raise ValueError(
            f"this CPU has no instruction set {name!r}; COMOVE_ISA may be {', '.join(names)}"
        )
    table = cm_supported(names.index(name))


use_instruction_set(os.environ.get("COMOVE_ISA") or list(instruction_sets()).pop())
