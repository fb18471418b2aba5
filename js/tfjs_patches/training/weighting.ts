// tfjs has no weights for samples, counts the steps that a mask hides, and loses the weights of
// classes when a loss, such as those of `tf.losses`, gives one number for the whole batch.
import * as tf from '@tensorflow/tfjs';
import type {Formula} from './internals';

/** The weights, stretched over the later axes of a shape. */
export function spread(weights: tf.Tensor, shape: number[]): tf.Tensor {
  const sizes = shape.map((_, axis) => weights.shape[axis] ?? 1);
  const fits = sizes.every((size, axis) => size === 1 || size === shape[axis]);
  if (!fits || tf.util.sizeFromShape(sizes) !== weights.size) {
    throw new Error(
      `sampleWeight of shape [${weights.shape.join()}] does not fit values of shape [${shape.join()}]`,
    );
  }
  return tf.broadcastTo(tf.reshape(weights, sizes), shape);
}

export function product(a?: tf.Tensor, b?: tf.Tensor): tf.Tensor | undefined {
  if (!a || !b) return a ?? b;
  const {shape} = a.rank > b.rank || (a.rank === b.rank && a.size > b.size) ? a : b;
  return tf.mul(spread(a, shape), spread(b, shape));
}

/** A formula's values: at least one for each weight. */
export function valuesFor(formula: Formula, y: tf.Tensor, p: tf.Tensor, weights?: tf.Tensor) {
  const values = formula(y, p);
  if (!weights || values.rank > 0) return values;
  const axes = Math.max(Math.min(weights.rank, p.rank - 1), 1);
  const split = (x: tf.Tensor) =>
    tf.unstack(tf.reshape(x, [-1, ...x.shape.map((size, axis) => (axis < axes ? 1 : size))]));
  const outputs = split(p);
  const each = split(y).map((target, i) => formula(target, outputs[i] as tf.Tensor));
  return tf.reshape(tf.stack(each), p.shape.slice(0, axes));
}

/** The mask as weights, if the values have its axes. */
export function maskFor(values: tf.Tensor, mask?: tf.Tensor): tf.Tensor | undefined {
  if (!mask || mask.rank > values.rank) return undefined;
  return spread(tf.cast(mask, 'float32'), values.shape);
}

/** Keras's mean: over the values that aren't masked, whatever their weights add up to. */
export function meanLoss(values: tf.Tensor, weights?: tf.Tensor, mask?: tf.Tensor): tf.Scalar {
  const weighted = weights ? tf.mul(values, spread(weights, values.shape)) : values;
  const shown = maskFor(values, mask);
  if (!shown) return tf.mean(weighted);
  return tf.div(tf.sum(tf.mul(weighted, shown)), tf.maximum(tf.sum(shown), 1));
}
