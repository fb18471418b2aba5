// A step that only gives values another name, shape or dtype. It needs none of them to go back.
import {engine, type Tensor} from '@tensorflow/tfjs-core';
import {isContinuous, type Step} from './step';

/** tfjs takes the integers that `grad` is given for real numbers, so a cast of them loses nothing. */
export function isView(kernelName: string, x: Tensor, y: Tensor): boolean {
  if (kernelName !== 'Cast') return kernelName === 'Identity' || kernelName === 'Reshape';
  return !isContinuous(x) && (y.dtype === 'int32' || y.dtype === 'float32');
}

export class ViewStep implements Step {
  readonly inputs: [Tensor];
  readonly outputs: [Tensor];

  constructor(x: Tensor, y: Tensor) {
    this.inputs = [x];
    this.outputs = [y];
  }

  links(): boolean {
    return true;
  }

  backward([dy]: (Tensor | undefined)[]): Tensor[] {
    return [engine().runKernel<Tensor>('Reshape', {x: dy as Tensor}, {shape: this.inputs[0].shape})];
  }

  release(): void {}
}
