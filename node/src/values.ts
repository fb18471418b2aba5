// Copying a tensor's values into and out of the addon.
import {type backend_util, type DataType, util} from '@tensorflow/tfjs-core';
import {addon, DTYPES, type Handle} from './addon';

type Values = backend_util.BackendValues;

const ARRAY_TYPES = {
  bool: Uint8Array,
  int32: Int32Array,
  float32: Float32Array,
  complex64: Float32Array,
};

/** From this size on, it pays not to zero an array that is about to be filled. */
const LARGE_BYTES = 16384;

/** A new native tensor with a copy of these values. */
export function copyIn(values: Values, dtype: DataType): Handle {
  const code = DTYPES.indexOf(dtype);
  if (dtype === 'string') {
    // A TensorBuffer has holes where nothing was set, and may hold strings.
    const items = values as (Uint8Array | string | undefined)[];
    const encode = (item: Uint8Array | string = '') =>
      typeof item === 'string' ? util.encodeString(item) : item;
    return addon.write(Array.from(items, encode), code);
  }
  const Type = ARRAY_TYPES[dtype];
  return addon.write(values instanceof Type ? values : new Type(values as ArrayLike<number>), code);
}

/** A copy of the values of a native tensor that has `size` elements. */
export function copyOut(handle: Handle, size: number, dtype: DataType): Values {
  if (dtype === 'string') return addon.readStrings(handle);
  const Type = ARRAY_TYPES[dtype];
  const length = dtype === 'complex64' ? 2 * size : size;
  const bytes = length * Type.BYTES_PER_ELEMENT;
  const values =
    bytes < LARGE_BYTES ? new Type(length) : new Type(Buffer.allocUnsafeSlow(bytes).buffer);
  addon.read(handle, values);
  return values;
}
