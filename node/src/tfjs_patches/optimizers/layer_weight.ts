// What a variable is to the layer that it belongs to, which tfjs's optimizers can't tell.
import * as tf from '@tensorflow/tfjs';

const weights = new WeakMap<tf.Tensor, tf.LayerVariable>();

export function layerWeightOf(variable: tf.Variable): tf.LayerVariable | undefined {
  return weights.get(variable);
}

/** `read` is the only way to a weight's variable. */
export function noteLayerWeights(): void {
  const read = Reflect.get(tf.LayerVariable.prototype, 'read');
  tf.LayerVariable.prototype.read = function (this: tf.LayerVariable) {
    const variable = read.call(this);
    weights.set(variable, this);
    return variable;
  };
}
