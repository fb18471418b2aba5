// `setWeights` takes another kind of optimizer's state for its own.
import * as tf from '@tensorflow/tfjs-core';
import {type NamedTensor, slotLists, STATEFUL_OPTIMIZERS} from './slots';

const ALL_KINDS = new Set(STATEFUL_OPTIMIZERS.flatMap(([, fields]) => Object.keys(fields)));

function expectStateOf(optimizer: tf.Optimizer, weights: NamedTensor[]): void {
  const [steps, ...slots] = weights;
  if (steps?.tensor.size !== 1) {
    throw new Error('setWeights: the first tensor must be the count of steps');
  }
  const kinds = [...slotLists(optimizer).keys()];
  const count = slots.length / kinds.length;
  const state = `${optimizer.getClassName()} keeps ${kinds.join(' and ')} for each variable`;
  if (!Number.isInteger(count)) {
    throw new Error(`setWeights: ${state}, but there are ${slots.length} tensors`);
  }
  slots.forEach(({name = '', tensor}, i) => {
    const kind = name.slice(name.lastIndexOf('/') + 1);
    const isOtherKind = ALL_KINDS.has(kind) && kind !== kinds[Math.floor(i / count)];
    if (isOtherKind || !tf.util.arraysEqual(tensor.shape, slots[i % count]?.tensor.shape ?? [])) {
      throw new Error(`setWeights: ${state}, and '${name}' does not fit that`);
    }
  });
}

export function refuseForeignState(): void {
  for (const [prototype] of STATEFUL_OPTIMIZERS) {
    const setWeights = Reflect.get(prototype, 'setWeights');
    prototype.setWeights = async function (this: tf.Optimizer, weights) {
      expectStateOf(this, weights);
      await setWeights.call(this, weights);
    };
  }
}
