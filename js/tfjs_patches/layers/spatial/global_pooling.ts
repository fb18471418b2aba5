// Global pooling ignores `keepdims`. In one dimension it ignores `dataFormat`, and averages masked steps.
import * as tf from '@tensorflow/tfjs';
import {
  type CallOptions,
  type Class,
  firstShape,
  onlyInput,
  patch,
  type Shapes,
  type Tensors,
} from '../classes';
import {addOptions, beforeConstruction} from '../options';
import type {Formatted} from './channels';

interface GlobalPooling extends Formatted {
  keepdims: boolean;
}

const ONE_AXIS = 'GlobalMaxPooling1D GlobalAveragePooling1D';
const CLASSES = `${ONE_AXIS} GlobalMaxPooling2D GlobalAveragePooling2D`;

function pooledAxes({dataFormat}: GlobalPooling, shape: tf.Shape): number[] {
  const axes = [...shape.keys()];
  return dataFormat === 'channelsFirst' ? axes.slice(2) : axes.slice(1, -1);
}

export function mendGlobalPooling(): void {
  addOptions(ONE_AXIS, {dataFormat: 'channelsLast'});
  addOptions(CLASSES, {keepdims: false});
  beforeConstruction(CLASSES, (options) => (options.keepdims ??= options.keepDims));
  patch(
    CLASSES,
    (Original: Class<GlobalPooling>) =>
      class extends Original {
        override call(inputs: Tensors, options?: CallOptions) {
          const mask = options?.mask;
          const x = onlyInput(this, inputs);
          const axes = pooledAxes(this, x.shape);
          if (this.getClassName().includes('Max')) return tf.max(x, axes, this.keepdims);
          if (!mask || x.rank !== 3) return tf.mean(x, axes, this.keepdims);
          return tf.tidy(() => {
            const kept = tf.expandDims(tf.cast(mask, 'float32'), axes[0] === 1 ? 2 : 1);
            const count = tf.maximum(tf.sum(kept, axes, this.keepdims), 1);
            return tf.div(tf.sum(tf.mul(x, kept), axes, this.keepdims), count);
          });
        }

        override computeOutputShape(shapes: Shapes) {
          const shape = firstShape(shapes);
          const axes = pooledAxes(this, shape);
          return shape.flatMap((size, i) =>
            axes.includes(i) ? (this.keepdims ? [1] : []) : [size],
          );
        }
      },
  );
}
