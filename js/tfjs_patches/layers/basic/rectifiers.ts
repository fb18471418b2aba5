// `reLU` ignores `negativeSlope` and `threshold`, `leakyReLU` ignores Keras 3's name for its slope,
// and `elu` throws on any `alpha` but 1.
import * as tf from '@tensorflow/tfjs';
import {type CallOptions, type Class, type Layer, onlyInput, patch, type Tensors} from '../classes';
import {acceptOptions, addOptions, beforeConstruction} from '../options';

interface Rectifier extends Layer {
  alpha: number;
  maxValue?: number | null;
  negativeSlope: number;
  threshold: number;
}

export function mendRectifiers(): void {
  addOptions('ReLU', {negativeSlope: 0, threshold: 0});
  patch(
    'ReLU',
    (Original: Class<Rectifier>) =>
      class extends Original {
        override call(inputs: Tensors, options: CallOptions) {
          const {negativeSlope, threshold, maxValue} = this;
          if (negativeSlope === 0 && threshold === 0)
            return tf.tidy(() => super.call(inputs, options));
          return tf.tidy(() => {
            const x = onlyInput(this, inputs);
            const above = typeof maxValue === 'number' ? tf.clipByValue(x, 0, maxValue) : x;
            return tf.where(
              tf.greater(x, threshold),
              above,
              tf.mul(tf.sub(x, threshold), negativeSlope),
            );
          });
        }
      },
  );

  acceptOptions('LeakyReLU', 'negativeSlope');
  beforeConstruction('LeakyReLU', (options) => (options.alpha ??= options.negativeSlope));

  addOptions('ELU', {alpha: 1});
  patch(
    'ELU',
    (Original: Class<Rectifier>) =>
      class extends Original {
        override call(inputs: Tensors) {
          return tf.tidy(() => {
            const y = tf.elu(onlyInput(this, inputs));
            return this.alpha === 1 ? y : tf.leakyRelu(y, this.alpha);
          });
        }
      },
  );

  patch(
    'ThresholdedReLU',
    (Original: Class) =>
      class extends Original {
        /** tfjs's leaks its intermediate tensors. */
        override call(inputs: Tensors, options: CallOptions) {
          return tf.tidy(() => super.call(inputs, options));
        }
      },
  );
}
