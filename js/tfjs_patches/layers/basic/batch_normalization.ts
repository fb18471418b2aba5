// `batchNormalization` throws in training without `scale` or `center`, and always above rank 4 or on
// several axes. It counts masked steps, and goes on learning its statistics when it is frozen.
import * as tf from '@tensorflow/tfjs';
import {
  type CallOptions,
  type Class,
  firstShape,
  type Layer,
  onlyInput,
  patch,
  type Shapes,
  type Tensors,
  toList,
} from '../classes';
import {whenFromKeras} from '../files/keras_files';
import {addOptions} from '../options';

export interface Normalization extends Layer {
  axis: number | number[];
  epsilon: number;
  gamma?: tf.LayerVariable | null;
  beta?: tf.LayerVariable | null;
}

interface BatchNormalization extends Normalization {
  momentum: number;
  movingMean: tf.LayerVariable;
  movingVariance: tf.LayerVariable;
  /** As in Keras 2, whose fused kernel for images ignores masks and learns an unbiased variance. */
  fused: boolean;
}

function axesOf(layer: Normalization, shape: tf.Shape): number[] {
  return tf.util.parseAxisParam(toList(layer.axis), shape as number[]);
}

/** The shape in which the layer's weights broadcast to its input. */
export function weightShape(layer: Normalization, shape: tf.Shape): number[] {
  const axes = axesOf(layer, shape);
  return shape.map((size, i) => (axes.includes(i) ? size! : 1));
}

/** The statistics must broadcast to `x`. */
export function normalize(
  layer: Normalization,
  x: tf.Tensor,
  mean: tf.Tensor,
  variance: tf.Tensor,
) {
  const [gamma, beta] = [layer.gamma, layer.beta].map(
    (weight) => weight && tf.reshape(weight.read(), weightShape(layer, x.shape)),
  );
  const inverse = tf.rsqrt(tf.add(variance, layer.epsilon));
  const scaled = tf.mul(tf.sub(x, mean), inverse);
  const y = gamma ? tf.mul(scaled, gamma) : scaled;
  return beta ? tf.add(y, beta) : y;
}

function maskedMoments(x: tf.Tensor, axes: number[], mask: tf.Tensor) {
  const kept = tf.broadcastTo(tf.expandDims(tf.cast(mask, 'float32'), -1), x.shape);
  const count = tf.maximum(tf.sum(kept, axes, true), 1);
  const average = (values: tf.Tensor) => tf.div(tf.sum(tf.mul(values, kept), axes, true), count);
  const mean = average(x);
  return {mean, variance: average(tf.square(tf.sub(x, mean)))};
}

/** Returns the batch's mean and variance, and moves the layer's towards them. */
function learn(layer: BatchNormalization, x: tf.Tensor, mask?: tf.Tensor | null): tf.Tensor[] {
  const kept = axesOf(layer, x.shape);
  const axes = [...x.shape.keys()].filter((axis) => !kept.includes(axis));
  const moments = mask && !layer.fused ? maskedMoments(x, axes, mask) : tf.moments(x, axes);
  const [mean, variance] = [moments.mean, moments.variance].map((m) =>
    tf.reshape(m, layer.movingMean.shape as number[]),
  );
  const follow = (moving: tf.LayerVariable, value: tf.Tensor) =>
    moving.write(tf.sub(moving.read(), tf.mul(tf.sub(moving.read(), value), 1 - layer.momentum)));
  const count = x.size / mean!.size;
  follow(layer.movingMean, mean!);
  follow(
    layer.movingVariance,
    layer.fused && count > 1 ? tf.mul(variance!, count / (count - 1)) : variance!,
  );
  return [mean!, variance!];
}

export function mendBatchNormalization(): void {
  addOptions('BatchNormalization', {fused: false});
  whenFromKeras('BatchNormalization', ({config}, version) => {
    config.fused ??= version.isModern && !version.isAtLeast(3);
  });

  // tfjs's `build` knows only one axis, and passes `addWeight` nothing else of the input's shape.
  const shapesOfWeights = new WeakMap<Layer, number[]>();
  patch(
    'BatchNormalization',
    (Original: Class<BatchNormalization>) =>
      class extends Original {
        override build(shapes: Shapes) {
          const shape = firstShape(shapes);
          const {axis} = this;
          const axes = axesOf(this, shape);
          if (axes.length > 1) shapesOfWeights.set(this, weightShape(this, shape));
          const isImage = [4, 5].includes(shape.length) && [1, shape.length - 1].includes(axes[0]!);
          this.fused &&= isImage && axes.length === 1;
          this.axis = axes[0]!;
          super.build(shape);
          this.axis = axis;
        }

        override addWeight(...[name, shape, ...rest]: Parameters<Layer['addWeight']>) {
          return super.addWeight(name, shapesOfWeights.get(this) ?? shape, ...rest);
        }

        override call(inputs: Tensors, options?: CallOptions) {
          const {training, mask} = options ?? {};
          return tf.tidy(() => {
            const x = onlyInput(this, inputs);
            const moving = [this.movingMean.read(), this.movingVariance.read()];
            const [mean, variance] = (
              training && this.trainable ? learn(this, x, mask) : moving
            ) as [tf.Tensor, tf.Tensor];
            const isUsual =
              mean.rank === 1 && x.rank <= 4 && axesOf(this, x.shape)[0] === x.rank - 1;
            if (isUsual && this.beta && this.gamma) {
              return tf.batchNorm(
                x,
                mean,
                variance,
                this.beta.read(),
                this.gamma.read(),
                this.epsilon,
              );
            }
            const shape = weightShape(this, x.shape);
            return normalize(this, x, tf.reshape(mean, shape), tf.reshape(variance, shape));
          });
        }
      },
  );
}
