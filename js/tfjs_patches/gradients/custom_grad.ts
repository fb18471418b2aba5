// `customGrad` hides its function's ops from the tape, so a second derivative misses whatever the
// gradient takes from them. And a function that returns its argument gets both gradients, added.
import {clone, engine, type Tensor, tidy} from '@tensorflow/tfjs-core';
import type {CustomOp, Forward} from './intercept';

/** The same function, but its value is never one of its arguments. */
function withOwnValue(f: Forward): Forward {
  return (...inputsAndSave) => {
    const result = f(...inputsAndSave);
    return inputsAndSave.includes(result.value) ? {...result, value: clone(result.value)} : result;
  };
}

/** Runs `f` in sight of the tape, and returns a function that repeats what it did. */
function recorded(f: Forward, inputs: Tensor[]): Forward {
  let saved: Tensor[] = [];
  const result = f(...inputs, (tensors) => void (saved = tensors));
  return (...inputsAndSave) => {
    const value = clone(result.value);
    const save = inputsAndSave.at(-1) as (tensors: Tensor[]) => void;
    save(saved.map((x) => (x === result.value ? value : x)));
    return {...result, value};
  };
}

export function recordWithinCustomGrad(): void {
  const self = engine();
  const customGrad: (f: Forward) => CustomOp = self.customGrad.bind(self);
  self.customGrad = ((f: Forward): CustomOp => {
    const plain = customGrad(f);
    return (...inputs) => {
      if (!self.isTapeOn()) return plain(...inputs);
      // Under one tape alone, nothing would read the record.
      if (self.state.gradientDepth === 1) return customGrad(withOwnValue(f))(...inputs);
      return tidy(() => customGrad(recorded(f, inputs))(...inputs));
    };
  }) as typeof self.customGrad;
}
