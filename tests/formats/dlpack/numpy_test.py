"""NumPy's arrays go into Weft through DLPack, and come back."""

import ctypes
import sys
import unittest
import weakref

import numpy as np

BRIDGE = ctypes.PyDLL(sys.argv.pop(1))
NAME, USED = b"dltensor", b"used_dltensor"


def declared(function, result, *arguments):
    function.restype, function.argtypes = result, arguments
    return function


through = declared(BRIDGE.throughWeft, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_bool, ctypes.c_char_p, ctypes.c_size_t)
bytes_in_use = declared(BRIDGE.bytesInUse, ctypes.c_int64)
opened = declared(ctypes.pythonapi.PyCapsule_GetPointer, ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
rename = declared(ctypes.pythonapi.PyCapsule_SetName, ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
wrapped = declared(ctypes.pythonapi.PyCapsule_New, ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)


class ThroughWeft:
    def __init__(self, array, is_reversed=False):
        capsule, error = array.__dlpack__(), ctypes.create_string_buffer(200)
        self.address = through(opened(capsule, NAME), is_reversed, error, len(error))
        if not self.address:
            raise ValueError(error.value.decode())
        rename(capsule, USED)

    def __dlpack__(self, **_):
        return wrapped(self.address, NAME, None)

    def __dlpack_device__(self):
        return 1, 0


class NumPy(unittest.TestCase):
    def test_dtypes_and_layouts(self):
        for dtype in "uint8", "int8", "int16", "uint16", "int32", "int64", "float16", "float32", "float64", "complex64":
            a = (np.arange(120) / 3).astype(dtype).reshape(4, 5, 6)
            for view in a, a.T, a[::-1, 1:4, ::2], a[2], a[1, 2, 3, ...], a[:0]:
                for is_reversed in False, True:
                    back = np.from_dlpack(ThroughWeft(view, is_reversed))
                    self.assertEqual((back.dtype, back.shape), (view.dtype, view.shape))
                    np.testing.assert_array_equal(back, np.flip(view) if is_reversed else view)

    def test_memory_is_shared_and_given_back(self):
        a = np.arange(5000, dtype="float32")
        alive = weakref.ref(a)
        same, flipped = np.from_dlpack(ThroughWeft(a)), np.from_dlpack(ThroughWeft(a, True))
        self.assertEqual(same.ctypes.data, a.ctypes.data)
        self.assertEqual(bytes_in_use(), flipped.nbytes)
        del a, flipped
        self.assertIsNotNone(alive())
        del same
        self.assertIsNone(alive())
        self.assertEqual(bytes_in_use(), 0)

    def test_other_dtypes_are_refused_by_name(self):
        for dtype in "uint32", "uint64", "complex128":
            with self.assertRaisesRegex(ValueError, f"fromDLPack: Weft has no dtype {dtype}"):
                ThroughWeft(np.zeros(3, dtype))


if __name__ == "__main__":
    unittest.main()
