// `save` with `includeOptimizer` leaks the tensor that holds the count of steps.
import * as tf from '@tensorflow/tfjs';
import {listFirst} from '../optimizers/owners';
import {layersModel, replaceMethods} from './internals';

/** For an optimizer that is being saved: by how many calls, and the counts that it has given. */
const saving = new WeakMap<tf.Optimizer, {calls: number; counts: tf.Tensor[]}>();

export function freeSavedCounts(): void {
  const saveIterations = Reflect.get(tf.Optimizer.prototype, 'saveIterations');
  tf.Optimizer.prototype.saveIterations = async function (this: tf.Optimizer) {
    const count = await saveIterations.call(this);
    saving.get(this)?.counts.push(count.tensor);
    return count;
  };

  const save = Reflect.get(layersModel, 'save');
  replaceMethods(layersModel, {
    async save(destination: tf.io.IOHandler | string, config?: tf.io.SaveConfig) {
      const {optimizer} = this;
      if (!config?.includeOptimizer || optimizer == null)
        return save.call(this, destination, config);
      // Plain tfjs will hand out the state by place, to the weights that are trainable.
      listFirst(
        optimizer,
        this.trainableWeights.map((weight) => weight.read() as tf.Variable),
      );
      const state = saving.get(optimizer) ?? {calls: 0, counts: []};
      saving.set(optimizer, state);
      state.calls++;
      try {
        return await save.call(this, destination, config);
      } finally {
        if (--state.calls === 0) {
          saving.delete(optimizer);
          tf.dispose(state.counts);
        }
      }
    },
  });
}
