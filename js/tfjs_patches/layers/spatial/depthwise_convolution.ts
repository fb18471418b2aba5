// `depthwiseConv2d` ignores `dilationRate`, and saves its regulariser in the place of its constraint.
import * as tf from '@tensorflow/tfjs';
import {
  type Class,
  firstShape,
  onlyInput,
  patch,
  serialize,
  type Shapes,
  type Tensors,
} from '../classes';
import {acceptOptions} from '../options';
import {type Convolution, convolve, reach, shapeWithChannelsLast} from './channels';

export interface Depthwise extends Convolution {
  depthMultiplier: number;
  depthwiseKernel: tf.LayerVariable;
  depthwiseConstraint: tf.serialization.Serializable | null;
}

/** `x` has its channels last. */
export function convolveDepthwise(layer: Depthwise, x: tf.Tensor): tf.Tensor4D {
  const kernel = layer.depthwiseKernel.read() as tf.Tensor4D;
  const [strides, rates] = [layer.strides, layer.dilationRate] as [number, number][];
  return tf.depthwiseConv2d(
    x as tf.Tensor4D,
    kernel,
    strides!,
    layer.padding as 'same',
    'NHWC',
    rates,
  );
}

export function mendDepthwiseConvolution(): void {
  // Some versions of Keras write these, and none reads them.
  acceptOptions('DepthwiseConv2D', 'kernelInitializer filters');
  patch(
    'DepthwiseConv2D',
    (Original: Class<Depthwise>) =>
      class extends Original {
        override call(inputs: Tensors) {
          return convolve(this, onlyInput(this, inputs), (x) => convolveDepthwise(this, x));
        }

        override computeOutputShape(shapes: Shapes) {
          return shapeWithChannelsLast(this, firstShape(shapes), ([batch = null, ...sizes]) => {
            const lengths = this.strides.map((stride, axis) => {
              const lost = this.padding === 'same' ? 0 : reach(this, axis) - 1;
              return sizes[axis] ? Math.ceil((sizes[axis] - lost) / stride) : null;
            });
            return [batch, ...lengths, sizes[2]! * this.depthMultiplier];
          });
        }

        override getConfig() {
          return {...super.getConfig(), depthwiseConstraint: serialize(this.depthwiseConstraint)};
        }
      },
  );
}
