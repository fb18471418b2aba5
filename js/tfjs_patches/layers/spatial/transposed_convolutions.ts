// The transposed convolutions ignore `dilationRate` and `outputPadding`.
import * as tf from '@tensorflow/tfjs';
import {
  type Class,
  firstShape,
  onlyInput,
  patch,
  type Shapes,
  type Tensors,
  toList,
} from '../classes';
import {addOptions, afterConstruction, refuse} from '../options';
import {type Convolution, convolve, reach, shapeWithChannelsLast} from './channels';

interface Transposed extends Convolution {
  outputPadding: number | number[] | null;
}

const CLASSES = 'Conv2DTranspose Conv3DTranspose';

function outputPaddingOn({outputPadding}: Transposed, axis: number): number | undefined {
  return Array.isArray(outputPadding) ? outputPadding[axis] : (outputPadding ?? undefined);
}

/** What the last step adds to the output's length. Each of the others adds a stride. */
function lastStep(layer: Transposed, axis: number): number {
  const [stride, size, extra] = [
    layer.strides[axis]!,
    reach(layer, axis),
    outputPaddingOn(layer, axis),
  ];
  if (layer.padding === 'same') return extra === undefined ? stride : (size % 2) + extra;
  return extra === undefined ? Math.max(size, stride) : size + extra;
}

function checkOutputPadding(layer: Transposed): void {
  const {outputPadding, strides, padding} = layer;
  if (outputPadding === null) return;
  const fits = (stride: number, axis: number) => {
    const extra = outputPaddingOn(layer, axis) ?? -1;
    const isWhole = Number.isInteger(extra) && extra >= 0 && extra < stride;
    return isWhole && (padding === 'valid' || lastStep(layer, axis) > 0);
  };
  if (toList(outputPadding).length <= strides.length && strides.every(fits)) return;
  const advice = `It must be less than the stride on each axis, and above 0 for an even kernel with 'same'`;
  refuse(layer.name, 'outputPadding', outputPadding, advice);
}

function outputShape(layer: Transposed, [batch = null, ...sizes]: tf.Shape): tf.Shape {
  const lengths = layer.strides.map((stride, axis) => {
    const size = sizes[axis];
    return typeof size === 'number' ? (size - 1) * stride + lastStep(layer, axis) : null;
  });
  return [batch, ...lengths, layer.filters];
}

/** Puts zeros between the kernel's taps, since tfjs's ops take no dilations on any backend. */
function dilatedKernel(layer: Transposed): tf.Tensor {
  return layer.dilationRate.reduce((kernel: tf.Tensor, rate, axis) => {
    if (rate === 1) return kernel;
    const withLength = (length: number) => kernel.shape.map((n, i) => (i === axis ? length : n));
    const taps = tf.reshape(kernel, [
      tf.util.sizeFromShape(kernel.shape.slice(0, axis + 1)),
      1,
      -1,
    ]);
    const spread = tf.reshape(
      tf.pad(taps, [
        [0, 0],
        [0, rate - 1],
        [0, 0],
      ]),
      withLength(-1),
    );
    return tf.slice(spread, 0, withLength(reach(layer, axis)));
  }, layer.kernel.read());
}

export function mendTransposedConvolutions(): void {
  addOptions(CLASSES, {outputPadding: null});
  afterConstruction(CLASSES, checkOutputPadding);
  patch(
    CLASSES,
    (Original: Class<Transposed>) =>
      class extends Original {
        override call(inputs: Tensors) {
          const op = this.strides.length === 2 ? tf.conv2dTranspose : tf.conv3dTranspose;
          const f = op as (...args: unknown[]) => tf.Tensor;
          return convolve(this, onlyInput(this, inputs), (x) =>
            f(x, dilatedKernel(this), outputShape(this, x.shape), this.strides, this.padding),
          );
        }

        override computeOutputShape(shapes: Shapes) {
          return shapeWithChannelsLast(this, firstShape(shapes), (shape) =>
            outputShape(this, shape),
          );
        }

        override getConfig() {
          return {...super.getConfig(), dilationRate: this.dilationRate};
        }
      },
  );
}
