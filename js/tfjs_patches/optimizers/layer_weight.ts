// What a variable is to the layer that it belongs to, which tfjs's optimizers can't tell.
import type * as tf from '@tensorflow/tfjs';
import {shared} from '../once';

const weights = shared('layerWeights', new WeakMap<tf.Tensor, tf.LayerVariable>());

/** Known only where tfjs's layers are patched. */
export function layerWeightOf(variable: tf.Variable): tf.LayerVariable | undefined {
  return weights.get(variable);
}

/** `read` is the only way to a weight's variable. */
export function noteLayerWeights({prototype}: typeof tf.LayerVariable): void {
  const read = Reflect.get(prototype, 'read');
  prototype.read = function (this: tf.LayerVariable) {
    const variable = read.call(this);
    weights.set(variable, this);
    return variable;
  };
}
