// The native half of the package, whose source is in bindings/node.
import type {DataType, TypedArray} from '@tensorflow/tfjs-core';

/** The addon's name for a tensor that it holds. */
export type Handle = number;

/** A dtype crosses as its place in this list, which is that of `weft::DType`. */
export const DTYPES: readonly DataType[] = ['bool', 'int32', 'float32', 'complex64', 'string'];

export function dtypeCode(dtype: DataType): number {
  return dtype === 'float32' ? 2 : DTYPES.indexOf(dtype);
}

/** Whether element-wise ops wait to be fused: unless they are small, never, or however small. */
export type Deferral = 'automatic' | 'never' | 'always';

/** One run over memory. */
export interface Pass {
  /** A fused pass joins its kernels' names: `SquaredDifference+Sum`. */
  name: string;
  /** Where it ran. */
  backend: 'cpu' | 'webgl';
  /** Elements, in all its outputs. */
  outputSize: number;
  kernelTimeMs: number;
}

/** What Weft has taken from the system, for all threads together. */
export interface NativeMemory {
  /** The bytes that live values take in main memory. Deferred ones take none. */
  numBytesStored: number;
  /** The bytes that live values take on the GPU. */
  numBytesInGPU: number;
  /** The bytes that were freed, and are kept for reuse. */
  numBytesCached: number;
}

interface Addon {
  /** Each kernel, with the inputs of its definition. Its place in this list is its id. */
  kernels(): {name: string; inputs: string}[];

  /** Later calls are on this wire. */
  useWire(wire: Float64Array): void;
  /** The wire that it was last given. Only JavaScript uses this. */
  wire?: Float64Array;
  /** Runs the call on the wire. If its result is too long for that, returns it on a new one. */
  run(): Float64Array | undefined;
  /** Computes the tensors on the wire. */
  evaluate(): void;
  /** Computes every tensor that this thread holds. */
  settle(): void;

  /** Copies the first `size` elements. */
  write(values: TypedArray | ArrayBuffer, dtype: number, size: number): Handle;
  /** Copies strings that lie end to end. */
  writeStrings(joined: Uint8Array, lengths: Float64Array): Handle;
  /** Fills the start of `into`. */
  read(handle: Handle, into: TypedArray | ArrayBuffer): void;
  /** Returns the strings end to end, and fills in their lengths. */
  readStrings(handle: Handle, lengths: Float64Array): Uint8Array;
  release(handle: Handle): void;
  /** The calls and releases that have returned ahead of their work, since it was last awaited. */
  queueLength(): number;

  memory(): NativeMemory;
  /** Gives the freed blocks that are kept for reuse back to the system. */
  releaseCache(): void;
  passes(f: () => void): Pass[];
  setDeferral(deferral: string): void;
  numThreads(): number;
  setNumThreads(count: number): void;

  /** The bytes of a regular file. */
  readFile(path: string): Promise<Uint8Array>;
  /** A manifest's text and the size of its weights, which are read if `into` has just that size. */
  readModel(path: string, into: ArrayBuffer): Promise<{text: Uint8Array; size: number}>;
  /**
   * Writes this text as model.json, and these tensors or bytes, end to end, as weights.bin, whose
   * size it gives. Like the two above, it works off the event loop.
   */
  writeModel(folder: string, text: string, weights: (Handle | Uint8Array)[]): Promise<number>;
}

function load(): Addon {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- An addon can't be imported.
    return require('../weft.node') as Addon;
  } catch (cause) {
    const [reason] = (cause as Error).message.split('\n');
    throw new Error(
      `weft-node has no addon that works on this ${process.platform}-${process.arch} machine: ` +
        `${reason}\nTo build one, run "npm ci && npm pack" here in a checkout of Weft, and ` +
        `install the tarball that it makes.`,
      {cause},
    );
  }
}

export const addon = load();
