// What Weft can do that tfjs has no function for.
import {backend, type Tensor} from '@tensorflow/tfjs-core';
import {addon, type Deferral, type Pass} from './addon';
import {WeftBackend} from './weft_backend';
import {evaluateNative} from './wire';

export type {Deferral, NativeMemory, Pass} from './addon';

/**
 * Computes these tensors now, together where they share work, without copying them out.
 * Nothing depends on calling it: a tensor is computed when it is read.
 */
export function evaluate(...tensors: Tensor[]): void {
  const current = backend();
  if (current instanceof WeftBackend) evaluateNative(current, tensors);
}

/** Calls `f`, and lists the passes over memory that Weft made meanwhile for this thread. */
export function passes(f: () => void): Pass[] {
  return addon.passes(f);
}

/** For testing and measuring: every setting gives the same bits. It holds for the whole process. */
export function setDeferral(deferral: Deferral): void {
  addon.setDeferral(deferral);
}

/** The number of threads that a kernel may use: at first WEFT_NUM_THREADS, or one for each CPU. */
export function numThreads(): number {
  return addon.numThreads();
}

/** Sets the number of threads that a kernel may use, for the whole process. */
export function setNumThreads(count: number): void {
  if (count !== (count | 0)) throw new Error(`setNumThreads: ${count} is not a number of threads`);
  addon.setNumThreads(count);
}
