// tfjs's Adadelta leaves the latest gradient out of its divisor. Its two running means then stay
// equal, so it is plain gradient descent whatever `rho` and `epsilon` are.
import * as tf from '@tensorflow/tfjs-core';
import {runningMean, stepBy} from './slots';
import {keepStateByVariable} from './state_by_variable';

export function mendAdadelta(): void {
  tf.AdadeltaOptimizer.prototype.applyGradients = function (this: tf.AdadeltaOptimizer, gradients) {
    const [rate, rho, epsilon] = [this['learningRate'], this['rho'], this['epsilon']];
    const rule = (value: tf.Tensor, gradient: tf.Tensor, slots: tf.Tensor[]) => {
      const [ofGradients, ofMoves] = slots as [tf.Tensor, tf.Tensor];
      const meanSquare = runningMean(ofGradients, tf.square(gradient), rho);
      const ratio = tf.div(tf.add(ofMoves, epsilon), tf.add(meanSquare, epsilon));
      const move = tf.mul(tf.sqrt(ratio), gradient);
      const moved = tf.sub(value, tf.mul(move, rate));
      return [moved, meanSquare, runningMean(ofMoves, tf.square(move), rho)];
    };
    stepBy(rule, this, gradients);
  };
  keepStateByVariable(tf.AdadeltaOptimizer.prototype);
}
