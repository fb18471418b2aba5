// The arguments of the losses, checked with tfjs's messages.
import * as tf from '@tensorflow/tfjs-core';

export function tensorArgument(op: string, name: string, value: unknown): tf.Tensor {
  if (value instanceof tf.Tensor) return value as tf.Tensor;
  const isTensorLike = Array.isArray(value) || ArrayBuffer.isView(value);
  if (isTensorLike || typeof value === 'number' || typeof value === 'boolean') {
    return tf.tensor(value as tf.TensorLike);
  }
  const type = value?.constructor?.name ?? String(value);
  throw new Error(
    `Argument '${name}' passed to '${op}' must be a Tensor or TensorLike, but got '${type}'`,
  );
}

export function asFloat(x: tf.Tensor): tf.Tensor {
  return x.dtype === 'float32' ? x : tf.cast(x, 'float32');
}

/** The labels and the predictions, given by their names, as float32 tensors of one shape. */
export function comparable(op: string, given: Record<string, unknown>): [tf.Tensor, tf.Tensor] {
  const [labels, predictions] = Object.entries(given).map(([name, value]) =>
    asFloat(tensorArgument(op, name, value)),
  ) as [tf.Tensor, tf.Tensor];
  tf.util.assertShapesMatch(labels.shape, predictions.shape, `Error in ${op}: `);
  return [labels, predictions];
}

/** Puts `loss` in `tf.losses`, as an op that frees what it makes on the way. */
export function replaceLoss<Name extends keyof typeof tf.losses>(
  name: Name,
  loss: (...args: Parameters<(typeof tf.losses)[Name]>) => tf.Tensor,
): void {
  Object.assign(tf.losses, {[name]: tf.op({[name]: loss})});
}

/** For conditions, which have no gradient and need not be recorded. */
export function offTape<T>(f: () => T): T {
  const {state} = tf.engine();
  state.kernelDepth++;
  try {
    return f();
  } finally {
    state.kernelDepth--;
  }
}

/** label * x, where a label of 0 cancels even an infinity. */
export function timesLabel(label: tf.Tensor, x: tf.Tensor): tf.Tensor {
  const isCancelled = offTape(() => tf.logicalAnd(tf.equal(label, 0), tf.isInf(x)));
  return tf.mul(label, tf.where(isCancelled, 0, x));
}
