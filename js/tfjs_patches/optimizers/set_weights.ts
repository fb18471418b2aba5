// `setWeights` leaks the state that it replaces.
import * as tf from '@tensorflow/tfjs-core';
import {slotLists, STATEFUL_OPTIMIZERS} from './slots';

export function mendSetWeights(): void {
  for (const [prototype] of STATEFUL_OPTIMIZERS) {
    const setWeights = Reflect.get(prototype, 'setWeights');
    prototype.setWeights = async function (this: tf.Optimizer, weights) {
      const slots = () => [...slotLists(this).values()].flat();
      const replaced = new Set<tf.Tensor>(slots().map(({variable}) => variable));
      await setWeights.call(this, weights);
      // Its own variables, if it is given them back, are still the caller's to read.
      slots().forEach((slot, i) => {
        const given = weights[i + 1]?.tensor as tf.Variable;
        if (!replaced.delete(given)) return;
        slot.variable.dispose();
        slot.variable = given;
      });
      tf.dispose([...replaced]);
    };
  }
}
