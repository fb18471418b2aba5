// `timeDistributed` hands its layer the mask of all steps at each one, drops the mask that the layer
// makes, and ignores that layer's `weights`.
import * as tf from '@tensorflow/tfjs';
import {
  type CallOptions,
  type Class,
  type Layer,
  onlyInput,
  patch,
  type Shapes,
  type Tensors,
  toList,
} from '../classes';
import {entriesIn, isEntry, whenFromKeras} from '../files/keras_files';
import type {Mask} from '../models/masks';
import {addOptions} from '../options';

interface TimeDistributed extends Layer {
  layer: Layer;
  /** As in Keras 2, where all steps are one batch, and so share a batch normalization's statistics. */
  stepsAsBatch: boolean;
}

const fold = (x: tf.Tensor) => tf.reshape(x, [-1, ...x.shape.slice(2)]);
const unfold = (y: tf.Tensor, x: tf.Tensor) =>
  tf.reshape(y, [...x.shape.slice(0, 2), ...y.shape.slice(1)]);

/** A mask of the steps themselves says nothing about what is within one. */
const innerPart = (mask: Mask) => (mask && mask.rank > 2 ? mask : undefined);

export function mendTimeDistributed(): void {
  addOptions('TimeDistributed', {stepsAsBatch: false});
  whenFromKeras('TimeDistributed', ({config}, version) => {
    const normalizes = entriesIn(config).some((entry) => entry.class_name === 'BatchNormalization');
    config.steps_as_batch = normalizes && !version.isAtLeast(3);
    // Keras 3 takes no mask from the layer.
    if (version.isAtLeast(3) && isEntry(config.layer)) delete config.layer.config.mask_zero;
  });

  patch(
    'TimeDistributed',
    (Original: Class<TimeDistributed>) =>
      class extends Original {
        override build(shapes: Shapes) {
          const weights =
            !this.layer.built && (Reflect.get(this.layer, 'initialWeights') as tf.Tensor[] | null);
          super.build(shapes);
          if (weights) this.layer.setWeights(weights);
        }

        override call(inputs: Tensors, options?: CallOptions) {
          const run = (x: tf.Tensor, mask?: tf.Tensor) =>
            onlyInput(this, this.layer.call(x, {...options, mask}));
          return tf.tidy(() => {
            const [x, mask] = [onlyInput(this, inputs), innerPart(options?.mask)];
            if (this.stepsAsBatch) return unfold(run(fold(x), mask && fold(mask)), x);
            const masks = mask && tf.unstack(mask, 1);
            return tf.stack(
              tf.unstack(x, 1).map((step, t) => tf.tidy(() => run(step, masks?.[t]))),
              1,
            );
          });
        }

        override computeMask(inputs: Tensors, masks?: Tensors) {
          return tf.tidy(() => {
            const [x, [mask]] = [onlyInput(this, inputs), toList(masks)];
            const inner = innerPart(mask);
            const [made] = this.layer.supportsMasking
              ? toList(this.layer.computeMask(fold(x), inner && fold(inner)))
              : [];
            if (made) return unfold(made, x);
            return inner ? tf.any(tf.cast(inner, 'bool'), [...inner.shape.keys()].slice(2)) : mask!;
          });
        }
      },
  );
}
