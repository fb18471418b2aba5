// Where tfjs's optimizers keep their state: one list of slots for each kind, such as Adam's `m`,
// in which a variable has the same place throughout.
import * as tf from '@tensorflow/tfjs-core';

export interface Slot {
  /** The variable's name, a slash, and the kind. */
  originalName: string;
  variable: tf.Variable;
}

export interface NamedTensor {
  name: string;
  tensor: tf.Tensor;
}

/** `tensor` is absent for a variable that is to be left alone. */
export interface Gradient {
  name: string;
  tensor?: tf.Tensor | null;
}

export type Gradients = Parameters<tf.Optimizer['applyGradients']>[0];

/** The field of each kind of slot, in the order of `getWeights`. */
export type SlotFields = Record<string, string>;

export const STATEFUL_OPTIMIZERS: [tf.Optimizer, SlotFields][] = [
  [
    tf.AdadeltaOptimizer.prototype,
    {accum_grad: 'accumulatedGrads', accum_var: 'accumulatedUpdates'},
  ],
  [tf.AdagradOptimizer.prototype, {accumulator: 'accumulatedGrads'}],
  [tf.AdamOptimizer.prototype, {m: 'accumulatedFirstMoment', v: 'accumulatedSecondMoment'}],
  [tf.AdamaxOptimizer.prototype, {m: 'accumulatedFirstMoment', v: 'accumulatedWeightedInfNorm'}],
  [tf.MomentumOptimizer.prototype, {momentum: 'accumulations'}],
  [
    tf.RMSPropOptimizer.prototype,
    {rms: 'accumulatedMeanSquares', momentum: 'accumulatedMoments', mg: 'accumulatedMeanGrads'},
  ],
];

/** The lists that this optimizer fills, by kind. They are its own, and may be changed in place. */
export function slotLists(optimizer: tf.Optimizer): Map<string, Slot[]> {
  const own = optimizer as unknown as Record<string, unknown>;
  const [, fields = {}] =
    STATEFUL_OPTIMIZERS.find(([type]) => Object.prototype.isPrototypeOf.call(type, own)) ?? [];
  const used = Object.entries(fields).filter(([kind]) => kind !== 'mg' || own.centered);
  return new Map(used.map(([kind, field]) => [kind, own[field] as Slot[]]));
}

export function listGradients(gradients: Gradients): Gradient[] {
  if (Array.isArray(gradients)) return gradients;
  return Object.entries(gradients).map(([name, tensor]) => ({name, tensor}));
}

export function variableNamed(name: string): tf.Variable {
  const variable = tf.engine().registeredVariables[name];
  if (!variable) throw new Error(`applyGradients: there is no variable named '${name}'`);
  return variable;
}

/** Gives a variable's new value and then its new slots, whose first values are zeros. */
type Rule = (value: tf.Tensor, gradient: tf.Tensor, slots: tf.Tensor[]) => tf.Tensor[];

/** One step of an optimizer whose arithmetic is ours. */
export function stepBy(rule: Rule, optimizer: tf.Optimizer, gradients: Gradients): void {
  const lists = [...slotLists(optimizer)];
  listGradients(gradients).forEach(({name, tensor}, place) =>
    tf.tidy(() => {
      const slots = lists.map(([kind, list]) => {
        list[place] ??= {
          originalName: `${name}/${kind}`,
          variable: tf.variable(tf.zerosLike(variableNamed(name)), false),
        };
        return list[place].variable;
      });
      if (!tensor) return;
      const value = variableNamed(name);
      const next = rule(value, tensor, slots);
      [value, ...slots].forEach((variable, i) => variable.assign(next[i] as tf.Tensor));
    }),
  );
  optimizer['incrementIterations']();
}

export function runningMean(mean: tf.Tensor, latest: tf.Tensor, decay: number): tf.Tensor {
  return tf.add(tf.mul(mean, decay), tf.mul(latest, 1 - decay));
}
