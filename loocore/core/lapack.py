"""The few routines of LAPACK that take most of the time, called so that other threads may run.

The wrappers in ``scipy.linalg.lapack`` hold Python's interpreter lock, so two fits in two threads
would take turns. SciPy also exports the same routines as C functions, and ``ctypes`` calls those
without the lock.
"""

__all__ = ["call"]

import ctypes
from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy.linalg import cython_blas, cython_lapack

_EXPORTED = cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__
_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def call(name: str, *arguments: bytes | int | float | np.ndarray) -> int:
    """Call a routine with its Fortran arguments, less ``info``, and return that.

    Arrays are changed in place. A routine of BLAS has no ``info``, and returns 0.
    """
    pointers = [
        _to_array(each) if isinstance(each, np.ndarray) else _to_constant(each)
        for each in arguments
    ]
    info = ctypes.c_int()
    _routine(name)(*pointers, ctypes.byref(info))
    return info.value


@cache
def _routine(name: str) -> Any:
    capsule = _EXPORTED[name]
    return ctypes.CFUNCTYPE(None)(_address_of(capsule, _name_of(capsule)))


@lru_cache(typed=True)
def _to_constant(value: bytes | int | float) -> Any:
    if isinstance(value, bytes):
        return value
    return ctypes.byref(ctypes.c_int(value) if isinstance(value, int) else ctypes.c_double(value))


def _to_array(A: np.ndarray) -> ctypes.c_void_p:
    if A.dtype != np.float64 or not A.flags.f_contiguous:
        raise TypeError("LAPACK takes arrays of float64 in Fortran order.")
    return ctypes.c_void_p(A.ctypes.data)
