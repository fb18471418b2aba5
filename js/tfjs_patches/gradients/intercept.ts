// Some of tfjs's ops hand a function to `customGrad` at each call. That is where they can be reached.
import {engine, type Tensor} from '@tensorflow/tfjs-core';

type CustomGrad = ReturnType<typeof engine>['customGrad'];
export type Forward = Parameters<CustomGrad>[0];
export type CustomOp = (...inputs: Tensor[]) => Tensor;

/** While a tape is on, has these ops call what `replace` makes of their function. */
export function interceptCustomGrad(ops: {name: string}[], replace: (f: Forward) => CustomOp): void {
  const names = new Set(ops.map(({name}) => name));
  const self = engine();
  const customGrad: (f: Forward) => CustomOp = self.customGrad.bind(self);
  self.customGrad = ((f: Forward) =>
    self.isTapeOn() && names.has(self.state.activeScope?.name)
      ? replace(f)
      : customGrad(f)) as CustomGrad;
}

/** A function's value, with its ops on the tape and its gradient unused. */
export function valueOf(f: Forward): CustomOp {
  return (...inputs) => f(...inputs, () => {}).value;
}
