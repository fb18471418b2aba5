// Derivatives by finite differences, which owe nothing to the rules that they check.
import assert from 'node:assert/strict';
import tf from '@tensorflow/tfjs-core';

const STEP = 1 / 256;

/**
 * Values from `low` to `high`, evenly spaced and shuffled, so that none is near another or near
 * zero, where ops have their kinks. Each `seed` shifts them by another part of the spacing.
 */
export function sample(shape, seed, [low, high] = [-1.5, 1.5]) {
  const size = tf.util.sizeFromShape(shape);
  const slots = size + (size % 2);
  const shift = 0.3 + ((seed * 0.17) % 0.4);
  const order = Array.from({length: slots}, (_, i) => i);
  const key = (i) => Math.sin(12.9 * (i + 1) * (seed + 1));
  order.sort((a, b) => key(a) - key(b));
  const values = order.slice(0, size).map((slot) => low + ((slot + shift) * (high - low)) / slots);
  return tf.tensor(values, shape);
}

/** Every float32 result of a call, and both parts of a complex one. */
function realResults(result) {
  return tf.tensor_util
    .getTensorsInContainer(result)
    .flatMap((y) => (y.dtype === 'complex64' ? [tf.real(y), tf.imag(y)] : [tf.cast(y, 'float32')]));
}

const weightsOf = (y, index) => sample(y.shape, 7 + index, [0.5, 1.5]);
const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

/** A central difference is off by STEP^2 times the third derivative, and by rounding over STEP. */
function expectClose(actual, wanted, what) {
  const scale = Math.max(1, ...wanted.map(Math.abs));
  const index = wanted.findIndex((value, i) => !(Math.abs(actual[i] - value) <= 2e-3 * scale));
  assert.ok(index < 0, `${what}, element ${index}: ${actual[index]}, not ${wanted[index]}`);
}

function weightedSum(ys) {
  return tf.addN(ys.map((y, i) => tf.sum(tf.mul(y, weightsOf(y, i)))));
}

/** Checks the gradient of a weighted sum of the results, an element at a time. */
export function checkGradients(f, inputs) {
  const results = (...xs) => realResults(f(...xs));
  const weights = results(...inputs).map((y, i) => weightsOf(y, i).dataSync());
  const gradients = tf.grads((...xs) => weightedSum(results(...xs)))(inputs);
  inputs.forEach((input, index) => {
    const values = input.dataSync();
    const lossWith = (element, change) => {
      const moved = tf.tensor(values.map((v, i) => (i === element ? v + change : v)), input.shape);
      const ys = results(...inputs.map((x) => (x === input ? moved : x)));
      return ys.reduce((sum, y, i) => sum + dot(y.dataSync(), weights[i]), 0);
    };
    const slope = (_, i) => tf.tidy(() => (lossWith(i, STEP) - lossWith(i, -STEP)) / (2 * STEP));
    assert.deepEqual(gradients[index].shape, input.shape);
    expectClose(gradients[index].dataSync(), Array.from(values, slope), `input ${index}`);
  });
}

/**
 * Checks a derivative of this `order` in one direction, against differences of the one below it.
 * The results pass through a curve, so that a linear op's backward step is differentiated too.
 */
export function checkHigherDerivatives(f, inputs, order) {
  const directions = inputs.map((x, i) => sample(x.shape, 3 + i, [-1, 1]));
  let lower = (...xs) => weightedSum(realResults(f(...xs)).map((y) => tf.sin(tf.div(y, 2))));
  const along = (g) => (...xs) =>
    tf.addN(tf.grads(g)(xs).map((dx, i) => tf.sum(tf.mul(dx, directions[i]))));
  for (let i = 2; i < order; i++) lower = along(lower);

  const moved = (step) => inputs.map((x, i) => tf.add(x, tf.mul(directions[i], step)));
  const [above, below] = [STEP / 2, -STEP / 2].map((step) => tf.grads(lower)(moved(step)));
  tf.grads(along(lower))(inputs).forEach((actual, i) => {
    const wanted = tf.div(tf.sub(above[i], below[i]), STEP).dataSync();
    expectClose(actual.dataSync(), Array.from(wanted), `input ${i}`);
  });
}
