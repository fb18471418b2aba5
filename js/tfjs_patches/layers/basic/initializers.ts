// The initializers read a bound, a deviation or a seed of 0 as none, and Keras's `truncatedNormal` as
// uniform. `identity` needs a square, Keras's `Lecun` names are unknown, and some leak when they run.
import * as tf from '@tensorflow/tfjs';
import {type Class, type Initializer, type Layer, patch} from '../classes';
import {whenFromKeras} from '../files/keras_files';
import {acceptOptions, addOptions, limitOption, refuseOptions} from '../options';

interface Random extends Initializer {
  seed?: number | string | null;
  gain: number;
  scale: number;
  mode: 'fanIn' | 'fanOut' | 'fanAvg';
  distribution: string;
}

/** Keras's names for kinds of variance scaling: the scale and the mode. */
const SCALINGS = {Glorot: [1, 'fan_avg'], He: [2, 'fan_in'], Lecun: [1, 'fan_in']} as const;

/** The deviation of a standard normal distribution that is cut off at 2. */
const TRUNCATED_DEVIATION = 0.8796256610342398;

function variance({scale, mode}: Random, shape: number[]): number {
  const [inputs = 1, outputs = inputs] = shape.slice(-2);
  const field = tf.util.sizeFromShape(shape.slice(0, -2));
  const fan = {fanIn: inputs, fanOut: outputs, fanAvg: (inputs + outputs) / 2}[mode];
  return scale / Math.max(1, fan * field);
}

/** tfjs reads any seed as text, but takes the number 0 for no seed. */
const seedOf = ({seed}: Random) => (seed === 0 ? '0' : (seed ?? undefined)) as number | undefined;

export function mendInitializers(): void {
  addOptions('RandomUniform', {minval: -0.05, maxval: 0.05});
  addOptions('RandomNormal TruncatedNormal', {stddev: 0.05});
  addOptions('VarianceScaling', {distribution: 'normal'});
  limitOption('VarianceScaling', 'distribution', [
    'normal',
    'uniform',
    'truncatedNormal',
    'untruncatedNormal',
  ]);
  refuseOptions('VarianceScaling', {inputAxes: null, outputAxes: null});
  acceptOptions('Constant', 'verifyShape');

  for (const [family, [scale, mode]] of Object.entries(SCALINGS)) {
    whenFromKeras(`${family}Normal ${family}Uniform`, (entry) => {
      const distribution = entry.class_name.endsWith('Normal') ? 'truncated_normal' : 'uniform';
      entry.class_name = 'VarianceScaling';
      Object.assign(entry.config, {scale, mode, distribution});
    });
  }
  whenFromKeras('OrthogonalInitializer', (entry) => (entry.class_name = 'Orthogonal'));

  patch(
    'VarianceScaling',
    (Original: Class<Random>) =>
      class extends Original {
        override apply(shape: number[], dtype?: 'float32') {
          const deviation = Math.sqrt(variance(this, shape));
          const seed = seedOf(this);
          const limit = Math.sqrt(3 * variance(this, shape));
          if (this.distribution === 'uniform')
            return tf.randomUniform(shape, -limit, limit, dtype, seed);
          if (this.distribution === 'untruncatedNormal')
            return tf.randomNormal(shape, 0, deviation, dtype, seed);
          // tfjs's `normal` doesn't make up for the tails that it cuts off.
          const loss = this.distribution === 'normal' ? 1 : TRUNCATED_DEVIATION;
          return tf.truncatedNormal(shape, 0, deviation / loss, dtype, seed);
        }
      },
  );

  patch(
    'RandomNormal TruncatedNormal Orthogonal',
    (Original: Class<Random>) =>
      class extends Original {
        override apply(shape: number[], dtype?: tf.DataType) {
          return super.apply.call(Object.create(this, {seed: {value: seedOf(this)}}), shape, dtype);
        }
      },
  );

  patch(
    'Identity',
    (Original: Class<Random>) =>
      class extends Original {
        override apply(shape: number[], dtype?: tf.DataType) {
          if (shape.length !== 2) return super.apply(shape, dtype);
          return tf.tidy(() => tf.mul(tf.eye(shape[0]!, shape[1]), this.gain));
        }
      },
  );

  patch(
    'Layer',
    (Original: Class) =>
      class extends Original {
        override addWeight(...args: Parameters<Layer['addWeight']>) {
          let weight!: tf.LayerVariable;
          tf.tidy(() => void (weight = super.addWeight(...args)));
          return weight;
        }
      },
  );
}
