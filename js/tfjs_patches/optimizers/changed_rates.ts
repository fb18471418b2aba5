// `sgd` and `momentum` copy their rates into tensors once. So `setMomentum` has no effect, nor has
// assigning `learningRate`, which the other optimizers follow; and a `momentum` that was made
// inside `tidy` dies with it.
import * as tf from '@tensorflow/tfjs-core';
import type {Gradients} from './slots';

interface Rates {
  learningRate: number;
  momentum?: number;
  m?: tf.Scalar;
}

export function followChangedRates(): void {
  const copied = new WeakMap<tf.Optimizer, Rates>();
  const prototypes: tf.Optimizer[] = [tf.SGDOptimizer.prototype, tf.MomentumOptimizer.prototype];
  for (const prototype of prototypes) {
    const step = Reflect.get(prototype, 'applyGradients');
    prototype.applyGradients = function (this: tf.SGDOptimizer, gradients: Gradients) {
      const own = this as unknown as Rates;
      const {learningRate, momentum} = own;
      const last = copied.get(this);
      const isStale = last?.learningRate !== learningRate || last.momentum !== momentum;
      // One that has been disposed of must still fail.
      if (isStale && !this['c'].isDisposed) {
        this.setLearningRate(learningRate);
        if (own.m && momentum !== undefined) {
          own.m.dispose();
          own.m = tf.keep(tf.scalar(momentum));
        }
        copied.set(this, {learningRate, momentum});
      }
      step.call(this, gradients);
    };
  }
}
