// `separableConv2d` ignores `pointwiseInitializer`, doesn't save `depthMultiplier`, misplaces its bias
// when the channels are first, and throws on the unused `kernel_initializer` that Keras 2 writes.
import * as tf from '@tensorflow/tfjs';
import {type Class, type Initializer, onlyInput, patch, resolve, type Tensors} from '../classes';
import {whenFromKeras} from '../files/keras_files';
import {afterConstruction} from '../options';
import {convolve} from './channels';
import {convolveDepthwise, type Depthwise} from './depthwise_convolution';

interface Separable extends Depthwise {
  pointwiseKernel: tf.LayerVariable;
  pointwiseInitializer: Initializer;
}

export function mendSeparableConvolution(): void {
  whenFromKeras('SeparableConv2D', ({config}) => delete config.kernel_initializer);
  afterConstruction('SeparableConv2D', (layer: Separable, options) => {
    const kernelInitializer = options.pointwiseInitializer ?? 'glorotUniform';
    layer.pointwiseInitializer = resolve({kernelInitializer}).kernelInitializer;
  });
  patch(
    'SeparableConv2D',
    (Original: Class<Separable>) =>
      class extends Original {
        override call(inputs: Tensors) {
          return convolve(this, onlyInput(this, inputs), (x) =>
            tf.conv2d(
              convolveDepthwise(this, x),
              this.pointwiseKernel.read() as tf.Tensor4D,
              1,
              'valid',
            ),
          );
        }

        override getConfig() {
          return {...super.getConfig(), depthMultiplier: this.depthMultiplier};
        }
      },
  );
}
