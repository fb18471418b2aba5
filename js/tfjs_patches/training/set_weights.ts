// tfjs applies a weight's constraint, and leaks the result, whenever the weight is set or loaded. So
// a model could change by being saved and loaded. In Keras, only an optimizer's step applies it.
import * as tf from '@tensorflow/tfjs';

export function setWeightsAsGiven(): void {
  const write = Reflect.get(tf.LayerVariable.prototype, 'write');
  tf.LayerVariable.prototype.write = function (this: tf.LayerVariable, value) {
    write.call(Object.create(this, {constraint: {value: null}}), value);
    return this;
  };
}
