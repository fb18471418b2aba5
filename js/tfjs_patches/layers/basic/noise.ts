// With a seed, `dropout` drops the same elements at every step, and the other random layers ignore
// it. `alphaDropout` has a wrong sign, and all of them do nothing when their rate is out of range.
import * as tf from '@tensorflow/tfjs';
import {type CallOptions, type Class, type Layer, onlyInput, patch, type Tensors} from '../classes';
import {addOptions, beforeConstruction, refuse} from '../options';

interface Noise extends Layer {
  rate: number;
  stddev: number;
  seed?: number | null;
  noiseShape?: tf.Shape | null;
}

const draws = new WeakMap<object, number>();

/** The layer's seed at first, and then others that follow from it. tfjs reads any seed as text. */
export function nextSeed(layer: {seed?: number | null}): number | undefined {
  if (layer.seed === undefined || layer.seed === null) return undefined;
  const count = draws.get(layer) ?? 0;
  draws.set(layer, count + 1);
  return `${layer.seed}${count > 0 ? `/${count}` : ''}` as unknown as number;
}

export function checkRates(classNames: string, names: string[]): void {
  for (const className of classNames.split(' ')) {
    beforeConstruction(className, (options) => {
      for (const name of names) {
        const rate = options[name];
        const isValid =
          rate === undefined ? name !== 'rate' : Number(rate) >= 0 && Number(rate) <= 1;
        if (!isValid) refuse(className, name, rate, 'It must be from 0 to 1');
      }
    });
  }
}

function noiseShape(layer: Noise, x: tf.Tensor): number[] {
  return layer.noiseShape?.map((size, i) => size ?? x.shape[i]!) ?? x.shape;
}

/** Dropped elements get the value that selu tends to, and the mean and variance are then restored. */
function alphaDropout(layer: Noise, x: tf.Tensor): tf.Tensor {
  const {rate} = layer;
  const floor = -tf.backend_util.SELU_SCALEALPHA;
  const scale = 1 / Math.sqrt((1 - rate) * (1 + rate * floor ** 2));
  const draw = tf.randomUniform(noiseShape(layer, x), 0, 1, 'float32', nextSeed(layer));
  return tf.mul(tf.sub(tf.where(tf.less(draw, rate), floor, x), rate * floor), scale);
}

const normal = (layer: Noise, x: tf.Tensor, mean: number, stddev: number) =>
  tf.randomNormal(x.shape, mean, stddev, 'float32', nextSeed(layer));

const NOISES: Record<string, (layer: Noise, x: tf.Tensor) => tf.Tensor> = {
  Dropout: (layer, x) => tf.dropout(x, layer.rate, noiseShape(layer, x), nextSeed(layer)),
  SpatialDropout1D: (layer, x) =>
    tf.dropout(x, layer.rate, [x.shape[0], 1, x.shape[2]!], nextSeed(layer)),
  GaussianNoise: (layer, x) => tf.add(x, normal(layer, x, 0, layer.stddev)),
  GaussianDropout: (layer, x) =>
    tf.mul(x, normal(layer, x, 1, Math.sqrt(layer.rate / (1 - layer.rate)))),
  AlphaDropout: alphaDropout,
};

export function mendNoise(): void {
  checkRates('Dropout SpatialDropout1D GaussianDropout AlphaDropout', ['rate']);
  addOptions('GaussianNoise GaussianDropout AlphaDropout', {seed: null});
  addOptions('AlphaDropout', {noiseShape: null});
  for (const [className, addNoise] of Object.entries(NOISES)) {
    patch(
      className,
      (Original: Class<Noise>) =>
        class extends Original {
          override call(inputs: Tensors, options?: CallOptions) {
            const training = options?.training;
            const x = onlyInput(this, inputs);
            if (!training || this.rate === 0) return x;
            return this.rate === 1 ? tf.zerosLike(x) : tf.tidy(() => addNoise(this, x));
          }
        },
    );
  }
}
