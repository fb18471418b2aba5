// While tfjs loads a model, it fills every weight with zeros before it looks at the saved ones. That
// takes the model's size again, and gigabytes for a tiny file whose topology and weights disagree.
import * as tf from '@tensorflow/tfjs';
import {type Class, type Layer, patch} from '../layers/classes';

/** Weft works out a `fill` only when it is read, and these are replaced before that. */
const unstoredZeros = () => ({
  apply: (shape: number[], dtype: tf.DataType) =>
    dtype === 'float32' ? tf.fill(shape, 0, dtype) : tf.zeros(shape, dtype),
});

export function leavePlaceholdersUnstored(): void {
  patch(
    'Layer',
    (Original: Class) =>
      class extends Original {
        override addWeight(...args: Parameters<Layer['addWeight']>) {
          // The last argument is what `addWeight` uses in place of the initializer during a load.
          args[7] ??= unstoredZeros;
          return super.addWeight(...args);
        }
      },
  );
}
