// The layers that merge give a mask of the wrong rank, from all inputs but the last, and
// `concatenate` reads every negative axis as -1.
import * as tf from '@tensorflow/tfjs';
import {type Class, type Layer, patch} from '../classes';
import {whenFromKeras} from '../files/keras_files';
import {addOptions} from '../options';

interface Merge extends Layer {
  axis: number;
  /** As in Keras 3: a step is masked only if it is in every input, and masked values take no part. */
  masksNeedAll: boolean;
  mergeFunction(inputs: tf.Tensor[]): tf.Tensor;
}

const ELEMENTWISE = 'Add Average Multiply Maximum Minimum';

const perElement = (mask: tf.Tensor, x: tf.Tensor) =>
  tf.broadcastTo(tf.cast(mask.rank < x.rank ? tf.expandDims(mask, -1) : mask, 'bool'), x.shape);

/** Merges with `neutral` in the place of masked values. A step that no input has gets `empty`. */
function mergeUnmasked(
  inputs: tf.Tensor[],
  merge: (inputs: tf.Tensor[]) => tf.Tensor,
  neutral: number,
  empty: tf.Tensor | number,
): tf.Tensor {
  const masks = inputs.map((x) => x.kerasMask && perElement(x.kerasMask, x));
  const y = merge(inputs.map((x, i) => (masks[i] ? tf.where(masks[i], x, neutral) : x)));
  return masks.every(Boolean)
    ? tf.where(
        masks.reduce((a, b) => tf.logicalOr(a!, b!))!,
        y,
        empty,
      )
    : y;
}

export function mendMerging(): void {
  addOptions(`${ELEMENTWISE} Concatenate`, {masksNeedAll: false});
  whenFromKeras(
    `${ELEMENTWISE} Concatenate`,
    ({config}, version) => (config.masks_need_all = version.isAtLeast(3)),
  );

  patch(
    ELEMENTWISE,
    (Original: Class<Merge>) =>
      class extends Original {
        override computeMask(_: tf.Tensor[], masks?: tf.Tensor[]) {
          const given = (masks ?? []).filter((mask) => mask instanceof tf.Tensor);
          if (given.length === 0 || (this.masksNeedAll && given.length < masks!.length))
            return null as never;
          const join = this.masksNeedAll ? tf.logicalOr : tf.logicalAnd;
          return tf.tidy(() =>
            given.map((mask) => tf.cast(mask, 'bool')).reduce((a, b) => join(a, b)),
          );
        }
      },
  );

  for (const [className, neutral] of Object.entries({
    Multiply: 1,
    Maximum: -Infinity,
    Minimum: Infinity,
  })) {
    patch(
      className,
      (Original: Class<Merge>) =>
        class extends Original {
          override mergeFunction(inputs: tf.Tensor[]) {
            if (!this.masksNeedAll) return super.mergeFunction(inputs);
            const empty = className === 'Multiply' ? 0 : inputs[0]!;
            return mergeUnmasked(inputs, (kept) => super.mergeFunction(kept), neutral, empty);
          }
        },
    );
  }

  patch(
    'Concatenate',
    (Original: Class<Merge>) =>
      class extends Original {
        override mergeFunction(inputs: tf.Tensor[]) {
          return tf.concat(inputs, this.axis);
        }

        override computeMask(inputs: tf.Tensor[], masks?: tf.Tensor[]) {
          if (!masks?.some(Boolean)) return null as never;
          return tf.tidy(() => {
            const parts = inputs.map((x, i) =>
              masks[i] ? perElement(masks[i], x) : tf.ones(x.shape, 'bool'),
            );
            return (this.masksNeedAll ? tf.any : tf.all)(tf.concat(parts, this.axis), -1);
          });
        }
      },
  );
}
