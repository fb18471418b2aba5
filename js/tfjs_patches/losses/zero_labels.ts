// `logLoss` with an `epsilon` of 0, and `cosineDistance`, are NaN where a label of 0 meets an
// infinity.
import * as tf from '@tensorflow/tfjs-core';
import {comparable, offTape, replaceLoss, timesLabel} from './arguments';

function timesLog(label: tf.Tensor, x: tf.Tensor): tf.Tensor {
  const isCancelled = offTape(() => tf.logicalAnd(tf.equal(label, 0), tf.equal(x, 0)));
  return tf.mul(label, tf.log(tf.where(isCancelled, 1, x)));
}

export function cancelInfinities(): void {
  const {logLoss} = tf.losses;
  replaceLoss('logLoss', (labels, predictions, weights, epsilon, reduction) => {
    if (epsilon !== 0) return logLoss(labels, predictions, weights, epsilon, reduction);
    const [y, p] = comparable('logLoss', {labels, predictions});
    const losses = tf.sub(timesLog(tf.sub(y, 1), tf.sub(1, p)), timesLog(y, p));
    return tf.losses.computeWeightedLoss(losses, weights, reduction);
  });

  replaceLoss('cosineDistance', (labels, predictions, axis, weights, reduction) => {
    const [y, p] = comparable('cosineDistance', {labels, predictions});
    const losses = tf.sub(1, tf.sum(timesLabel(y, p), axis, true));
    return tf.losses.computeWeightedLoss(losses, weights, reduction);
  });
}
