// The bridge from the tape to the engine's rules. The backward step of any of tfjs's kernels is one
// call of the kernel `Gradient`, which bindings/node/gradient.cpp describes. An enclosing tape records
// that call like any other, and so has the next derivative.
import {engine, type NamedAttrMap, type Tensor, util} from '@tensorflow/tfjs-core';
import {CONVENTIONS, type Convention} from '../conventions';
import {ensureGradientKernel} from './other_backends';
import {isContinuous, type NamedOperands, type Operand, type Step} from './step';

const ORDERS = new Map(CONVENTIONS.map(({kernelName, order}) => [kernelName, order]));
// tfjs has no kernel of this name, but `divNoNan` is recorded under it.
ORDERS.set('DivNoNan', Object.values);

/** The inputs that hold quantities, as against indices, sizes and conditions. */
const QUANTITY = /^(\d+|[abetx]|filter|images?|input|params|tensor|updates|value)$/;

/** Whether the engine has this kernel, and so its gradient. */
export function isBridged(kernelName: string): boolean {
  return ORDERS.has(kernelName);
}

/** Keeps a tensor's present values, without the cost of a second tensor. */
function hold({id, dataId, shape, dtype}: Operand): Operand {
  engine().state.tensorInfo.get(dataId)?.backend.incRef(dataId);
  return {id, dataId, shape, dtype};
}

function letGo({dataId}: Operand): void {
  const backend = engine().state.tensorInfo.get(dataId)?.backend;
  if (backend?.disposeData(dataId)) engine().removeDataId(dataId, backend);
}

function run<Result extends Tensor | Tensor[]>(name: string, inputs: object, attrs: object) {
  return engine().runKernel<Result>(name, inputs as Record<string, Tensor>, attrs as NamedAttrMap);
}

export class BridgedStep implements Step {
  readonly inputs: (Operand | undefined)[];
  readonly outputs: Operand[];

  constructor(
    private readonly kernelName: string,
    private readonly named: NamedOperands,
    outputs: Tensor[],
    private readonly attrs: NamedAttrMap = {},
  ) {
    const order = ORDERS.get(kernelName) as Convention['order'];
    this.inputs = order(named).map((x) => x && hold(x as Operand));
    this.outputs = outputs.map(hold);
  }

  /** tfjs lets the arguments of `grad` be integers, and takes them for real numbers. */
  links(input: Operand, output: Operand): boolean {
    if (isContinuous(input)) return isContinuous(output);
    const isResult = isContinuous(output) || (output.dtype === 'int32' && output === this.outputs[0]);
    return isResult && this.#isWholeQuantity(input);
  }

  #isWholeQuantity(input: Operand): boolean {
    if (input.dtype !== 'int32' && input.dtype !== 'bool') return false;
    return Object.entries(this.named).some(([name, x]) => x?.id === input.id && QUANTITY.test(name));
  }

  /** Its inputs and outputs, as float32 where a gradient is wanted for integers. */
  #operands(needed: boolean[]): (Operand | undefined)[] {
    const operands = [...this.inputs, ...this.outputs];
    if (this.inputs.every((x, i) => !needed[i] || isContinuous(x as Operand))) return operands;
    return operands.map((x) => {
      const isWhole = x && (x === this.outputs[0] ? !isContinuous(x) : this.#isWholeQuantity(x));
      return isWhole ? run<Tensor>('Cast', {x}, {dtype: 'float32'}) : x;
    });
  }

  backward(dys: (Tensor | undefined)[], needed: boolean[]): (Tensor | undefined)[] {
    let flags = '';
    for (const isNeeded of needed) flags += isNeeded ? '1' : '0';
    const attrs =
      this.kernelName === 'Gradient'
        ? {...this.attrs, needed: `${this.attrs.needed as string},${flags}`}
        : {gradientOf: this.kernelName, needed: flags, ...this.attrs};
    const operands = this.#operands(needed);
    ensureGradientKernel();
    const gradients = run<Tensor[]>('Gradient', [...operands, ...dys], attrs);
    let next = 0;
    return needed.map((isNeeded, i) => {
      if (!isNeeded) return undefined;
      const [gradient, x] = [gradients[next++] as Tensor, operands[i] as Operand];
      const isAbsent = gradient.dtype !== x.dtype || !util.arraysEqual(gradient.shape, x.shape);
      return isAbsent ? undefined : gradient;
    });
  }

  release(): void {
    for (const x of this.inputs) if (x) letGo(x);
    for (const y of this.outputs) letGo(y);
  }
}
