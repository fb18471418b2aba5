// The Float64Array through which a kernel's arguments and results pass to and from the addon.
//
//   call       kernel id, tensors, attribute count, attributes
//   result     tensors; then for a lone one its values as a list, which is empty unless it is small
//   tensors    count, then for each: handle, dtype, shape as a list; or -1 for an absent one
//   attribute  name as a text, then: 0, number; or 1, list; or 2, text
//   list       count, numbers
//   text       a list of UTF-8 bytes
import type {DataType, TensorInfo, TypedArray} from '@tensorflow/tfjs-core';
import {addon, dtypeCode, DTYPES, type Handle} from './addon';
import {isNumeric, READERS, type ToNumber} from './attributes';

const ABSENT = -1;
const NUMBER = 0;
const LIST = 1;
const TEXT = 2;

/** Where the tensors on the wire come from and go to. */
export interface Store {
  handleOf(tensor: TensorInfo): Handle;
  adopt(handle: Handle, shape: number[], dtype: DataType): TensorInfo;
}

let wire: Float64Array = new Float64Array(1024);
let position = 0;
/** The data whose values are still on the wire, from `position` on. */
let previewed: object | undefined;

function beginCall(): void {
  position = 0;
  previewed = undefined;
}

/**
 * The addon may have a wire that this one has outgrown, or that of another copy of this file: test
 * runners and hot reloaders evaluate it again, but keep the addon.
 */
function endCall(): void {
  if (addon.wire === wire) return;
  addon.useWire(wire);
  addon.wire = wire;
}

function makeRoom(count: number): void {
  if (position + count <= wire.length) return;
  const written = wire;
  wire = new Float64Array(2 * (position + count));
  wire.set(written);
}

function put(value: number): void {
  makeRoom(1);
  wire[position++] = value;
}

/** A whole number. V8 is far quicker with one that it knows to be small. */
function take(): number {
  const value = wire[position++] as number;
  return value < 2 ** 31 ? value | 0 : value;
}

function putText(text: string): void {
  const start = position;
  put(text.length);
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code > 127) {
      position = start;
      putList(Buffer.from(text));
      return;
    }
    put(code);
  }
}

function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || ArrayBuffer.isView(value);
}

function putFlattened(list: ArrayLike<unknown>, toNumber: ToNumber): void {
  for (let i = 0; i < list.length; i++) {
    const item = list[i];
    if (isList(item)) putFlattened(item, toNumber);
    else put(toNumber(item));
  }
}

function putList(list: ArrayLike<unknown>, toNumber: ToNumber = Number): void {
  const start = position;
  put(0);
  putFlattened(list, toNumber);
  wire[start] = position - start - 1;
}

function putAttribute(name: string, value: unknown): void {
  putText(name);
  const toNumber = READERS.get(name);
  const first: unknown = Array.isArray(value) ? value[0] : value;
  const isText = typeof first === 'string' && !(toNumber && isNumeric(first));
  if (isText) {
    put(TEXT);
    putText(String(value));
  } else if (typeof value === 'number' || typeof value === 'boolean' || typeof value === 'string') {
    put(NUMBER);
    put((toNumber ?? Number)(value));
  } else if (value instanceof RegExp) {
    put(TEXT);
    putText(value.source);
  } else if (isList(value)) {
    put(LIST);
    putList(value, toNumber);
  } else {
    throw new Error(`runKernel: attribute '${name}' must be a number, a flag, a text or a list`);
  }
}

function putAttributes(attrs: Record<string, unknown> | undefined): void {
  const start = position;
  put(0);
  let count = 0;
  for (const name in attrs) {
    const value = attrs[name];
    if (value == null) continue;
    putAttribute(name, value);
    count++;
  }
  wire[start] = count;
}

function putTensor(handle: Handle, {dtype, shape}: TensorInfo): void {
  makeRoom(3 + shape.length);
  const out = wire;
  const start = position;
  out[start] = handle;
  out[start + 1] = dtypeCode(dtype);
  out[start + 2] = shape.length;
  for (let axis = 0; axis < shape.length; axis++) out[start + 3 + axis] = shape[axis] as number;
  position = start + 3 + shape.length;
}

function putTensors(store: Store, tensors: readonly (TensorInfo | undefined)[]): void {
  put(tensors.length);
  for (let i = 0; i < tensors.length; i++) {
    const tensor = tensors[i];
    if (tensor === undefined) put(ABSENT);
    else putTensor(store.handleOf(tensor), tensor);
  }
}

function takeTensor(store: Store): TensorInfo {
  const handle = take();
  const dtype = DTYPES[take()] as DataType;
  const shape = new Array<number>(take());
  for (let axis = 0; axis < shape.length; axis++) shape[axis] = take();
  return store.adopt(handle, shape, dtype);
}

/** Runs the kernel that has this id. A lone output is in a list only with `asList`. */
export function runNative(
  store: Store,
  kernel: number,
  inputs: readonly (TensorInfo | undefined)[],
  attrs: Record<string, unknown> | undefined,
  asList: boolean,
): TensorInfo | TensorInfo[] {
  beginCall();
  put(kernel);
  putTensors(store, inputs);
  putAttributes(attrs);
  endCall();
  wire = addon.run() ?? wire;
  position = 0;
  const length = take();
  if (length !== 1 || asList) return Array.from({length}, () => takeTensor(store));
  const result = takeTensor(store);
  if (take() > 0) previewed = result.dataId;
  return result;
}

/** Calls a function of the addon that reads these tensors from the wire. */
export function withTensors<T>(store: Store, tensors: readonly TensorInfo[], call: () => T): T {
  beginCall();
  putTensors(store, tensors);
  endCall();
  return call();
}

/** The same for one that leaves a result there, as `run` does. */
export function exchangeTensors(
  store: Store,
  tensors: readonly TensorInfo[],
  call: () => Float64Array | undefined,
): TensorInfo[] {
  wire = withTensors(store, tensors, call) ?? wire;
  position = 0;
  return Array.from({length: take()}, () => takeTensor(store));
}

/** A small result is often read at once, and then that needs no call into the addon. */
export function isPreviewed(dataId: object): boolean {
  return dataId === previewed;
}

/** Fills an array with the values that are previewed. */
export function readPreview<Values extends TypedArray>(into: Values): Values {
  for (let i = 0; i < into.length; i++) into[i] = wire[position + i] as number;
  return into;
}
