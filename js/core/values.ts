// Copying a tensor's values into and out of the addon.
import {constants} from 'node:buffer';
import {inspect, types} from 'node:util';
import {type backend_util, type DataType, util} from '@tensorflow/tfjs-core';
import {addon, dtypeCode, type Handle} from './addon';
import {type Device, devices} from './device';
import {readPreview} from './wire';

type Values = backend_util.BackendValues;

/**
 * V8 keeps a typed array of up to this many bytes in its heap, and showing it to the addon would
 * move it out at great cost. Its values go by way of `scratch` instead.
 */
const SMALL_BYTES = 64;
/** From this size on, it pays not to zero an array that is about to be filled. */
const LARGE_BYTES = 16384;

const scratch = new ArrayBuffer(SMALL_BYTES);
const ARRAYS = {
  bool: {Type: Uint8Array, small: new Uint8Array(scratch)},
  int32: {Type: Int32Array, small: new Int32Array(scratch)},
  float32: {Type: Float32Array, small: new Float32Array(scratch)},
  complex64: {Type: Float32Array, small: new Float32Array(scratch)},
};

/** A tensor that the addon holds. */
export interface Stored {
  handle: Handle;
  size: number;
  dtype: DataType;
  /** The strings that a TensorBuffer never set. Kernels see them as empty; a read has holes. */
  holes?: number[];
}

/** Strings cross end to end, since each array that crosses is costly. */
function copyStringsIn(items: unknown[]): Stored {
  const holes: number[] = [];
  const strings = Array.from(items, (item, index) => {
    if (types.isUint8Array(item)) return item;
    if (item == null) holes.push(index);
    if (item == null || typeof item === 'string') return util.encodeString(item ?? '');
    throw new Error(`tensor: a string must be a text or a Uint8Array, but one is ${inspect(item)}`);
  });
  const lengths = new Float64Array(strings.map(({length}) => length));
  const handle = addon.writeStrings(Buffer.concat(strings), lengths);
  return {handle, size: strings.length, dtype: 'string', holes};
}

function copyStringsOut({handle, size, holes = []}: Stored): Uint8Array[] {
  const lengths = new Float64Array(size);
  const joined = addon.readStrings(handle, lengths);
  let end = 0;
  const strings = Array.from(lengths, (length) => joined.slice(end, (end += length)));
  for (const index of holes) Reflect.deleteProperty(strings, index);
  return strings;
}

/** Gives the addon a copy of these values. */
export function copyIn(values: Values, dtype: DataType): Stored {
  if (dtype === 'string') return copyStringsIn(values as Uint8Array[]);
  const {Type, small} = ARRAYS[dtype];
  const typed = values instanceof Type ? values : new Type(values as ArrayLike<number>);
  const size = dtype === 'complex64' ? Math.floor(typed.length / 2) : typed.length;
  const isSmall = typed.length <= small.length;
  if (isSmall) small.set(typed);
  return {handle: addon.write(isSmall ? scratch : typed, dtypeCode(dtype), size), size, dtype};
}

/** If JavaScript finds no memory, that may be because the addon is keeping it for reuse. */
function withRoom<T>(allocate: () => T): T {
  try {
    return allocate();
  } catch {
    addon.releaseCache();
    return allocate();
  }
}

/** A copy of a tensor's values, which are computed now if they were deferred. */
export function copyOut(stored: Stored, isPreviewed: boolean): Values {
  const {handle, size, dtype} = stored;
  if (dtype === 'string') return copyStringsOut(stored);
  const {Type, small} = ARRAYS[dtype];
  const length = dtype === 'complex64' ? 2 * size : size;
  if (isPreviewed) return readPreview(new Type(length));
  if (length <= small.length) {
    addon.read(handle, scratch);
    const values = new Type(length);
    for (let i = 0; i < length; i++) values[i] = small[i] as number;
    return values;
  }
  const bytes = length * Type.BYTES_PER_ELEMENT;
  // Before Node 22, a Buffer holds fewer bytes than an array of floats can.
  const isUnzeroed = bytes >= LARGE_BYTES && bytes <= constants.MAX_LENGTH;
  const values = withRoom(() =>
    isUnzeroed ? new Type(Buffer.allocUnsafeSlow(bytes).buffer) : new Type(length),
  );
  addon.read(handle, values);
  return values;
}

/**
 * The same, but the event loop runs while a model or the GPU works. The tensor may be released
 * meanwhile.
 */
export function copyOutLater(stored: Stored, device: Device): Promise<Values> {
  const wait = device === 'cpu' ? devices.whenComputed : devices.prefetch;
  return new Promise((resolve) => {
    const second = wait(stored.handle, (): void => {
      const handle = second as Handle;
      // The values are at hand only during this call. An error rejects the promise.
      resolve(new Promise((done) => done(copyOut({...stored, handle}, false))));
      addon.release(handle);
    });
    if (second === undefined) resolve(copyOut(stored, false));
  });
}
