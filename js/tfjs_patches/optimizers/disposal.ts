// Disposing of `momentum` leaves its learning rate's tensor. Disposing of any optimizer or variable
// a second time frees data that other tensors may share.
import * as tf from '@tensorflow/tfjs-core';

export function freeMomentumRate(): void {
  const disposeMomentum = Reflect.get(tf.MomentumOptimizer.prototype, 'dispose');
  tf.MomentumOptimizer.prototype.dispose = function (this: tf.MomentumOptimizer) {
    disposeMomentum.call(this);
    this['c'].dispose();
  };
}

export function disposeVariablesOnce(): void {
  const disposeVariable = Reflect.get(tf.Variable.prototype, 'dispose');
  tf.Variable.prototype.dispose = function (this: tf.Variable) {
    if (!this.isDisposed) disposeVariable.call(this);
  };
}
