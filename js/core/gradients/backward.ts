// The backward pass over the steps of a tape.
import * as tf from '@tensorflow/tfjs-core';
import type {Tensor} from '@tensorflow/tfjs-core';
import type {Operand, Step} from './step';

/** The ids of `xs`, and of the tensors from which a gradient can pass back to them. */
function differentiableIds(steps: readonly Step[], xs: readonly Tensor[]): Set<number> {
  const ids = new Set(xs.map(({id}) => id));
  for (const step of steps) {
    for (const y of step.outputs) {
      if (step.inputs.some((x) => x && ids.has(x.id) && step.links(x, y))) ids.add(y.id);
    }
  }
  return ids;
}

/** The ids of `y`, and of every tensor that went into it, if only as an index or a condition. */
function sourceIds(steps: readonly Step[], y: Tensor): Set<number> {
  const ids = new Set([y.id]);
  for (let i = steps.length - 1; i >= 0; i--) {
    const {inputs, outputs} = steps[i] as Step;
    if (outputs.some(({id}) => ids.has(id))) for (const x of inputs) if (x) ids.add(x.id);
  }
  return ids;
}

function gradientDType({dtype}: Operand): 'float32' | 'complex64' {
  return dtype === 'complex64' ? dtype : 'float32';
}

function seedOf(y: Tensor, dy: Tensor | undefined): Tensor {
  return tf.cast(dy ?? tf.fill(y.shape, 1, 'float32'), gradientDType(y));
}

/**
 * The gradient of `y` for each of `xs`, or nothing for one that had no part in it. It tells `done`
 * of each step, last to first, once it has no more use for it.
 */
export function backward(
  steps: readonly Step[],
  xs: readonly Tensor[],
  y: Tensor,
  dy: Tensor | undefined,
  done: () => void,
): (Tensor | undefined)[] {
  const differentiable = differentiableIds(steps, xs);
  const sources = sourceIds(steps, y);
  const gradients = new Map<number, Tensor>();
  if (differentiable.has(y.id)) gradients.set(y.id, seedOf(y, dy));

  const take = ({id}: Operand) => {
    const gradient = gradients.get(id);
    gradients.delete(id);
    return gradient;
  };
  const accumulate = ({id}: Operand, gradient: Tensor) => {
    const earlier = gradients.get(id);
    if (earlier === undefined) return void gradients.set(id, gradient);
    gradients.set(id, tf.engine().runKernel<Tensor>('Add', {a: earlier, b: gradient}));
    earlier.dispose();
    gradient.dispose();
  };
  const stepBack = (step: Step) => {
    const reached = step.outputs.filter(({id}) => gradients.has(id));
    const needed = step.inputs.map(
      (x) => x != null && differentiable.has(x.id) && reached.some((y) => step.links(x, y)),
    );
    if (!needed.includes(true)) return;
    const dys = step.outputs.map(take);
    step.backward(dys, needed).forEach((dx, i) => dx && accumulate(step.inputs[i] as Operand, dx));
    for (const used of dys) used?.dispose();
  };

  for (let i = steps.length - 1; i >= 0; i--) {
    stepBack(steps[i] as Step);
    done();
  }
  return xs.map((x) => {
    if (!sources.has(x.id)) return undefined;
    return gradients.get(x.id) ?? tf.zeros(x.shape, gradientDType(x));
  });
}
