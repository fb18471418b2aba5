// A step whose gradient the user wrote, for `registerGradient` or `customGrad`.
import * as tf from '@tensorflow/tfjs-core';
import type {GradFunc, NamedAttrMap, Tensor} from '@tensorflow/tfjs-core';
import {isContinuous, type NamedOperands, type Step} from './step';

export class UserStep implements Step {
  readonly inputs: (Tensor | undefined)[];

  constructor(
    private readonly kernelName: string,
    private readonly gradFunc: GradFunc | undefined,
    private readonly named: NamedOperands,
    readonly outputs: Tensor[],
    private readonly saved: Tensor[],
    private readonly attrs: NamedAttrMap = {},
  ) {
    this.inputs = Object.values(named);
  }

  /** A gradient of the user's may pass straight through integers. */
  links(input: tf.TensorInfo, output: tf.TensorInfo): boolean {
    return this.gradFunc !== undefined || isContinuous(output);
  }

  backward(dys: (Tensor | undefined)[], needed: boolean[]): (Tensor | undefined)[] {
    const {gradFunc, kernelName} = this;
    if (gradFunc === undefined) {
      throw new Error(`Cannot compute gradient: gradient function not found for ${kernelName}.`);
    }
    return tf.tidy(() => {
      const all = this.outputs.map((y, i) => dys[i] ?? tf.zeros(y.shape, y.dtype));
      const rules = gradFunc(all.length > 1 ? all : (all[0] as Tensor), this.saved, this.attrs);
      return Object.entries(this.named).map(([name, x], i) => {
        if (!needed[i]) return undefined;
        // It may be one that the user keeps, or gives for another input too.
        return tf.clone(this.#checked(name, x as Tensor, rules[name]?.()));
      });
    });
  }

  #checked(name: string, x: Tensor, gradient: Tensor | undefined): Tensor {
    const subject = `The gradient of ${this.kernelName} for its input '${name}'`;
    if (gradient == null) throw new Error(`Cannot backprop through input ${name}. ${subject} is missing.`);
    const dtype = x.dtype === 'complex64' ? x.dtype : 'float32';
    if (gradient.dtype !== dtype) {
      throw new Error(`${subject} must have '${dtype}' dtype, but has '${gradient.dtype}'`);
    }
    if (!tf.util.arraysEqual(gradient.shape, x.shape)) {
      throw new Error(`${subject} has shape [${gradient.shape.join()}], not [${x.shape.join()}]`);
    }
    return gradient;
  }

  release(): void {
    tf.dispose(this.saved);
  }
}
