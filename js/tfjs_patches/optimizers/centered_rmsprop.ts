// Centered, tfjs's RMSProp subtracts `epsilon` from the variance, so a gradient of 0 gives NaN.
import * as tf from '@tensorflow/tfjs-core';
import {runningMean, stepBy} from './slots';

export function mendCenteredRmsprop(): void {
  const {prototype} = tf.RMSPropOptimizer;
  const uncentered = Reflect.get(prototype, 'applyGradients');
  prototype.applyGradients = function (this: tf.RMSPropOptimizer, gradients) {
    if (!this['centered']) return uncentered.call(this, gradients);
    const rule = (value: tf.Tensor, gradient: tf.Tensor, slots: tf.Tensor[]) => {
      const [ofSquares, lastMove, ofGradients] = slots as [tf.Tensor, tf.Tensor, tf.Tensor];
      const meanSquare = runningMean(ofSquares, tf.square(gradient), this['decay']);
      const mean = runningMean(ofGradients, gradient, this['decay']);
      // Rounding can take the variance of a steady gradient below 0.
      const variance = tf.relu(tf.sub(meanSquare, tf.square(mean)));
      const deviation = tf.sqrt(tf.add(variance, this['epsilon']));
      const push = tf.div(tf.mul(gradient, this['learningRate']), deviation);
      const move = tf.add(tf.mul(lastMove, this['momentum']), push);
      return [tf.sub(value, move), meanSquare, move, mean];
    };
    stepBy(rule, this, gradients);
  };
}
