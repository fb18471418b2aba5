// Scaled dot-product attention of tensors that are [batch, length, heads, size].
import * as tf from '@tensorflow/tfjs';

export interface Sight {
  /** Whether a query sees a key. It broadcasts to [batch, heads, queries, keys]. */
  masks: tf.Tensor[];
  /** Whether a query sees no key that has a later place. */
  isCausal: boolean;
  /** A query sees only the keys that are fewer than so many places away. */
  window: number | null;
  /** Whether a query that sees no key gives zeros, or the mean of all the values. */
  blindGivesZeros: boolean;
}

type Heads = [query: tf.Tensor, key: tf.Tensor, value: tf.Tensor];

/** All that hides a key, as one mask of rank 4. */
function maskOf([query, key]: Heads, {masks, isCausal, window}: Sight): tf.Tensor | undefined {
  const all = [...masks];
  if (isCausal || window) {
    const places = (x: tf.Tensor) => tf.range(0, x.shape[1]!, 1, 'int32');
    const lag = tf.sub(tf.reshape(places(query), [1, 1, query.shape[1]!, 1]), places(key));
    if (isCausal) all.push(tf.greaterEqual(lag, 0));
    if (window) all.push(tf.less(tf.abs(lag), window));
  }
  return all.length > 0 ? all.reduce((a, b) => tf.logicalAnd(a, b)) : undefined;
}

const swap = (x: tf.Tensor) => tf.transpose(x, [0, 2, 1, 3]);

/** Gives the result, and the weights before `drop`, which are [batch, heads, queries, keys]. */
export function attendInSteps(heads: Heads, sight: Sight, drop = (x: tf.Tensor) => x) {
  const HIDDEN = -1e9;
  const [query, key, value] = heads;
  const mask = maskOf(heads, sight);
  const scores = tf.matMul(swap(tf.mul(query, query.shape[3]! ** -0.5)), swap(key), false, true);
  let weights = tf.softmax(mask ? tf.where(mask, scores, HIDDEN) : scores);
  if (mask && sight.blindGivesZeros) weights = tf.where(mask, weights, 0);
  return {result: swap(tf.matMul(drop(weights), swap(value))), weights};
}

function runKernel([query, key, value]: Heads, causal: boolean, mask?: tf.Tensor): tf.Tensor {
  const layout = {swapsQuery: true, swapsKey: true, swapsValue: true, swapsResult: true};
  const inputs = {query, key, value, ...(mask && {mask})};
  return tf.engine().runKernel<tf.Tensor>('Attention', inputs, {causal, ...layout});
}

/** On Weft's backends this is one kernel, which never holds all the weights. */
export function attend(heads: Heads, sight: Sight): tf.Tensor {
  if (!tf.getKernel('Attention', tf.getBackend())) return attendInSteps(heads, sight).result;
  const [query, key, value] = heads;
  // The kernel lines up the last query with the last key, where Keras lines up the first two.
  const isAligned = !sight.isCausal || query.shape[1] === key.shape[1];
  if (sight.masks.length === 0 && !sight.window && isAligned) {
    return runKernel(heads, sight.isCausal);
  }
  // The kernel gives NaN for a query that sees no key. One of zeros that sees all gives their mean.
  const mask = maskOf(heads, sight)!;
  const sees = tf.any(mask, -1, true);
  const opened = tf.logicalOr(mask, tf.logicalNot(sees));
  const ifSeeing = (x: tf.Tensor) => tf.where(swap(sees), x, 0);
  const result = runKernel([ifSeeing(query), key, value], false, opened);
  return sight.blindGivesZeros ? ifSeeing(result) : result;
}
