// tfjs lacks several of Keras's activations, reads Keras 3's `hard_sigmoid` as its own steeper one,
// and can't read back `gelu_new` or a layer that serves as an activation.
import * as tf from '@tensorflow/tfjs';
import {registry} from '../../registry';
import {type Class, patch, serialize} from '../classes';
import {whenFromKeras} from '../files/keras_files';

const hardSigmoid6 = (x: tf.Tensor) => tf.div(tf.relu6(tf.add(x, 3)), 6);
const hardSilu = (x: tf.Tensor) => tf.mul(x, hardSigmoid6(x));

const ADDED: Record<string, (x: tf.Tensor) => tf.Tensor> = {
  exponential: tf.exp,
  hardSigmoid6,
  hardSilu,
  hardSwish: hardSilu,
  hardTanh: (x) => tf.clipByValue(x, -1, 1),
  leakyRelu: (x) => tf.leakyRelu(x, 0.2),
  logSigmoid: tf.logSigmoid,
};

const WITH_ACTIVATIONS =
  'Activation Dense Conv1D Conv2D Conv3D DepthwiseConv2D SeparableConv2D SimpleRNNCell GRUCell LSTMCell';

export function mendActivations(): void {
  const Linear = registry.linear![0] as Class<object>;
  for (const [name, f] of Object.entries(ADDED)) {
    if (name in registry) continue;
    class Added extends Linear {
      static readonly className = name;
      apply(x: tf.Tensor) {
        return tf.tidy(() => f(x));
      }
    }
    tf.serialization.registerClass(Added as never);
  }
  registry.silu ??= registry.swish!;
  registry.geluNew ??= registry.gelu_new!;

  whenFromKeras(undefined, ({config}, version) => {
    for (const key of ['activation', 'recurrent_activation']) {
      if (config[key] === 'hard_sigmoid' && version.isAtLeast(3)) config[key] = 'hard_sigmoid6';
    }
  });

  patch(
    WITH_ACTIVATIONS,
    (Original: Class) =>
      class extends Original {
        override getConfig() {
          const config = super.getConfig();
          for (const key of ['activation', 'recurrentActivation']) {
            const activation: unknown = Reflect.get(this, key);
            if (activation instanceof tf.layers.Layer) config[key] = serialize(activation);
          }
          return config;
        }
      },
  );
}
