// `layerNormalization` throws above rank 4, ignores its constraints, and changes its `axis` array.
import * as tf from '@tensorflow/tfjs';
import {
  type Class,
  type Layer,
  onlyInput,
  patch,
  resolve,
  serialize,
  type Tensors,
  toList,
} from '../classes';
import {whenFromKeras} from '../files/keras_files';
import {afterConstruction} from '../options';
import {type Normalization, normalize} from './batch_normalization';

interface LayerNormalization extends Normalization {
  constraints: Record<string, ReturnType<typeof resolve>['kernelConstraint']>;
}

export function mendLayerNormalization(): void {
  whenFromKeras('LayerNormalization', ({config: {axis}}, version) => {
    // The order of the axes is that of the weights'.
    if (version.isAtLeast(3) && Array.isArray(axis)) axis.sort((a, b) => a - b);
  });
  afterConstruction('LayerNormalization', (layer: LayerNormalization, options) => {
    if (Array.isArray(layer.axis)) layer.axis = [...layer.axis];
    layer.constraints = {
      gamma: resolve({kernelConstraint: options.gammaConstraint}).kernelConstraint,
      beta: resolve({kernelConstraint: options.betaConstraint}).kernelConstraint,
    };
  });

  patch(
    'LayerNormalization',
    (Original: Class<LayerNormalization>) =>
      class extends Original {
        override addWeight(...args: Parameters<Layer['addWeight']>) {
          args[6] = this.constraints?.[args[0]] ?? undefined;
          return super.addWeight(...args);
        }

        override call(inputs: Tensors) {
          return tf.tidy(() => {
            const x = onlyInput(this, inputs);
            const {mean, variance} = tf.moments(x, toList(this.axis), true);
            return normalize(this, x, mean, variance);
          });
        }

        override getConfig() {
          const {gamma, beta} = this.constraints ?? {};
          return {
            ...super.getConfig(),
            gammaConstraint: serialize(gamma),
            betaConstraint: serialize(beta),
          };
        }
      },
  );
}
