// The record of the kernels that a function runs, from which its gradients are worked out.
import {engine, type Tensor, tidy, util} from '@tensorflow/tfjs-core';
import {backward} from './backward';
import type {NamedOperands, Step} from './step';

/** Calls of `gradients` within one another share a tape, so the outer see the inner's work. */
class Tape {
  readonly steps: Step[] = [];
  /** The ids of the tensors that are being differentiated for, and of all that came from them. */
  readonly watched = new Set<number>();
}

let tape: Tape | undefined;

/** Whether a kernel of these inputs has to be recorded. */
export function watches(inputs: NamedOperands): boolean {
  const watches = (x: Tensor | Tensor[] | undefined): boolean =>
    Array.isArray(x) ? x.some(watches) : x != null && tape?.watched.has(x.id) === true;
  for (const name in inputs) if (watches(inputs[name])) return true;
  return false;
}

export function record(step: Step): void {
  tape?.steps.push(step);
  for (const {id} of step.outputs) tape?.watched.add(id);
}

function runOn(current: Tape, f: () => Tensor): Tensor {
  const {state} = engine();
  const enclosing = tape;
  tape = current;
  state.gradientDepth++;
  try {
    return tidy('forward', f);
  } finally {
    state.gradientDepth--;
    tape = enclosing;
  }
}

/** Says that gradients are functions of `xs`, so that even a constant one has a derivative: 0. */
function mention(xs: Tensor[], grads: (Tensor | undefined)[]): Step {
  const outputs = grads.filter((gradient) => gradient !== undefined);
  return {inputs: xs, outputs, links: () => false, backward: () => [], release: () => {}};
}

function checkResult(y: Tensor | undefined, dy: Tensor | undefined): void {
  if (y?.dataId === undefined) throw new Error('The result y returned by f() must be a tensor.');
  if (dy && !util.arraysEqual(dy.shape, y.shape)) {
    throw new Error(`dy has shape [${dy.shape.join()}], but f's result has [${y.shape.join()}]`);
  }
}

/** What `grad`, `variableGrads` and their kin ask of tfjs's engine. */
export function gradients(f: () => Tensor, xs: Tensor[], dy?: Tensor | null) {
  if (xs.length === 0) throw new Error('gradients() received an empty list of xs.');
  if (dy && dy.dtype !== 'float32' && dy.dtype !== 'complex64') {
    throw new Error(`dy must have 'float32' dtype, but has '${dy.dtype}'`);
  }
  const isOutermost = tape === undefined;
  const current = tape ?? new Tape();
  const {steps, watched} = current;
  const start = steps.length;
  for (const {id} of xs) watched.add(id);
  // An enclosing call will go over the same steps.
  const done = isOutermost ? () => steps.pop()?.release() : () => {};
  try {
    return tidy('gradients', () => {
      const value = runOn(current, f);
      checkResult(value, dy ?? undefined);
      const grads = backward(steps.slice(start), xs, value, dy ?? undefined, done);
      if (!isOutermost) record(mention(xs, grads));
      return {value, grads};
    });
  } finally {
    if (isOutermost) for (const step of steps) step.release();
  }
}
