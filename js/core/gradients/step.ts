import type {Tensor, TensorInfo} from '@tensorflow/tfjs-core';

/** A tensor as the tape knows it. It stays valid when the tensor is disposed of or assigned to. */
export interface Operand extends TensorInfo {
  id: number;
}

/** A kernel's tensors, by name or in a list. An optional one may be missing. */
export type NamedOperands = Record<string, Tensor | undefined>;

/** One entry of the tape: a call of a kernel, or of a function from `customGrad`. */
export interface Step {
  readonly inputs: readonly (Operand | undefined)[];
  readonly outputs: readonly Operand[];
  /** Whether a gradient can pass from this output to this input. */
  links(input: Operand, output: Operand): boolean;
  /** The gradient of each input that is needed, as new tensors. A missing gradient is zero. */
  backward(dys: (Tensor | undefined)[], needed: boolean[]): (Tensor | undefined)[];
  /** Lets go of the values that it keeps for `backward`. */
  release(): void;
}

export function isContinuous({dtype}: TensorInfo): boolean {
  return dtype === 'float32' || dtype === 'complex64';
}
