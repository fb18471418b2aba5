// A model never frees the optimizer that it made from a name if it is compiled again, nor the one
// that it was loaded with.
import type * as tf from '@tensorflow/tfjs';
import {layersModel, type Model, replaceMethods, sequential} from './internals';

const owners = new WeakMap<tf.Optimizer, Model>();

export function own(model: Model): void {
  model.isOptimizerOwned = true;
  owners.set(model.optimizer, model);
}

export function freeOwnOptimizers(): void {
  for (const prototype of [layersModel, sequential]) {
    const compile = Reflect.get(prototype, 'compile');
    replaceMethods(prototype, {
      compile(args: tf.ModelCompileArgs) {
        const owned = this.isOptimizerOwned ? this.optimizer_ : undefined;
        const {isTraining} = this.model ?? this;
        compile.call(this, args);
        // One that is shared is the user's to free.
        const owner = typeof args.optimizer === 'string' ? undefined : owners.get(args.optimizer);
        if (owner && owner.optimizer_ === args.optimizer) owner.isOptimizerOwned = false;
        if (typeof args.optimizer === 'string' || args.optimizer === owned) own(this);
        if (args.optimizer !== owned && !isTraining) owned?.dispose();
      },
    });
  }
}
