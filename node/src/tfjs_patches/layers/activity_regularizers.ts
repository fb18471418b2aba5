// Some layers ignore `activityRegularizer`, and the rest throw on it even to predict, which it has no
// part in. Here every layer keeps it, and refuses it when a loss is computed.
import type * as tf from '@tensorflow/tfjs';
import {type Class, type Layer, patch, resolve, serialize} from './classes';
import {afterConstruction, refuse} from './options';

const regularizers = new WeakMap<object, tf.serialization.Serializable>();

export function refuseActivityRegularizers(everyClass: string): void {
  afterConstruction(everyClass, (layer: Layer, {activityRegularizer}) => {
    if (!activityRegularizer) return;
    regularizers.set(layer, resolve({kernelRegularizer: activityRegularizer}).kernelRegularizer);
    Reflect.set(layer, 'activityRegularizer', null);
    layer.addLoss(() =>
      refuse(layer.name, 'activityRegularizer', {}, 'The model can only predict'),
    );
  });
  patch(
    everyClass,
    (Original: Class) =>
      class extends Original {
        override getConfig() {
          const activityRegularizer = serialize(regularizers.get(this));
          return {...super.getConfig(), ...(activityRegularizer && {activityRegularizer})};
        }
      },
  );
}
