// The softmax layer throws on any axis but the last, and so by default on any input but a matrix.
import * as tf from '@tensorflow/tfjs';
import {
  type CallOptions,
  type Class,
  type Layer,
  onlyInput,
  patch,
  type Tensors,
  toList,
} from '../classes';
import {whenFromKeras} from '../files/keras_files';
import {addOptions, beforeConstruction} from '../options';

interface Softmax extends Layer {
  axis: number | number[];
  zeroOutputForMask: boolean;
}

const MASKED_LOGIT = -1e9;

export function mendSoftmax(): void {
  beforeConstruction('Softmax', (options) => (options.axis ??= -1));
  addOptions('Softmax', {zeroOutputForMask: false});
  whenFromKeras(
    'Softmax',
    ({config}, version) => (config.zero_output_for_mask = version.isAtLeast(3)),
  );

  patch(
    'Softmax',
    (Original: Class<Softmax>) =>
      class extends Original {
        override call(inputs: Tensors, options?: CallOptions) {
          const mask = options?.mask;
          return tf.tidy(() => {
            let x = onlyInput(this, inputs);
            const kept = mask && tf.cast(mask, 'float32');
            if (kept) x = tf.add(x, tf.mul(tf.sub(1, kept), MASKED_LOGIT));
            const axes = tf.util.parseAxisParam(toList(this.axis), x.shape);
            let y;
            if (axes.length === 1 && axes[0] === x.rank - 1) {
              y = tf.softmax(x);
            } else {
              const powers = tf.exp(tf.sub(x, tf.max(x, axes, true)));
              y = tf.div(powers, tf.sum(powers, axes, true));
            }
            return kept && this.zeroOutputForMask ? tf.mul(y, kept) : y;
          });
        }
      },
  );
}
