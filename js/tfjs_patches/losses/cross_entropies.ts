// The cross-entropies are NaN for an infinite logit, even that of a masked class. The sigmoid's
// gradient is wrong at a logit of 0, and the softmax smooths labels by the length of axis 1.
import * as tf from '@tensorflow/tfjs-core';
import {comparable, offTape, replaceLoss, timesLabel} from './arguments';

const LOWEST_FLOAT = -3.4028234e38;

function smoothed(labels: tf.Tensor, share: number | undefined, classes: number): tf.Tensor {
  return share ? tf.add(tf.mul(labels, 1 - share), share / classes) : labels;
}

function logProbabilities(labels: tf.Tensor, logits: tf.Tensor): tf.Tensor {
  // A row of padding, with no label and every logit masked, would have no softmax.
  const isMasked = offTape(() => tf.logicalAnd(tf.equal(labels, 0), tf.equal(logits, -Infinity)));
  const x = tf.where(isMasked, LOWEST_FLOAT, logits);
  const largest = offTape(() => tf.max<tf.Tensor>(x, -1, true));
  const isCertain = offTape(() => tf.equal<tf.Tensor>(x, Infinity));
  const shifted = tf.where(isCertain, 0, tf.sub(x, largest));
  return tf.sub(shifted, tf.log(tf.sum(tf.exp(shifted), -1, true)));
}

export function mendCrossEntropies(): void {
  replaceLoss('sigmoidCrossEntropy', (multiClassLabels, logits, weights, smoothing, reduction) => {
    const [given, x] = comparable('sigmoidCrossEntropy', {multiClassLabels, logits});
    const y = smoothed(given, smoothing, 2);
    // The loss is softplus(x) - x * y, and the same for -x and 1 - y. For a negative logit its terms
    // don't cancel.
    const isPositive = offTape(() => tf.greater(x, 0));
    const negative = tf.where(isPositive, tf.neg(x), x);
    const label = tf.where(isPositive, tf.sub(1, y), y);
    const losses = tf.sub(tf.softplus(negative), timesLabel(label, negative));
    return tf.losses.computeWeightedLoss(losses, weights, reduction);
  });

  replaceLoss('softmaxCrossEntropy', (onehotLabels, logits, weights, smoothing, reduction) => {
    const [given, x] = comparable('softmaxCrossEntropy', {onehotLabels, logits});
    const y = smoothed(given, smoothing, x.shape.at(-1) ?? 1);
    const losses = tf.neg(tf.sum(timesLabel(y, logProbabilities(y, x)), -1));
    return tf.losses.computeWeightedLoss(losses, weights, reduction);
  });
}
