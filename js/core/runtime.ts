// What Weft can do that tfjs has no function for.
import {tensor_util, type TensorContainer} from '@tensorflow/tfjs-core';
import {addon, type Deferral, type Pass} from './addon';
import {currentStore} from './weft_backend';
import {withTensors} from './wire';

export type {Deferral, NativeMemory, Pass} from './addon';

/**
 * Computes these tensors now, together where they share work, without copying them out. As for
 * `tf.dispose`, they may be in arrays and objects. A tensor is in any case computed when it is read.
 */
export function evaluate(...tensors: TensorContainer[]): void {
  const store = currentStore();
  if (store) withTensors(store, tensor_util.getTensorsInContainer(tensors), () => addon.evaluate());
}

/** Calls `f`, and lists the passes over memory that Weft made for this thread until it returned. */
export function passes(f: () => void): Pass[] {
  if (typeof f !== 'function') throw new Error('passes: the argument must be a function');
  return addon.passes(f);
}

/** For testing and measuring: every setting gives the same bits. It holds for the whole process. */
export function setDeferral(deferral: Deferral): void {
  addon.setDeferral(String(deferral));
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
