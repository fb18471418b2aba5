// What the layers with a `dataFormat` share: tfjs's ops mostly want the channels last.
import * as tf from '@tensorflow/tfjs';
import type {Activation, Layer} from '../classes';

export interface Formatted extends Layer {
  dataFormat: 'channelsFirst' | 'channelsLast';
}

export interface Convolution extends Formatted {
  kernelSize: number[];
  strides: number[];
  dilationRate: number[];
  padding: 'valid' | 'same' | 'causal';
  filters: number;
  kernel: tf.LayerVariable;
  bias: tf.LayerVariable | null;
  activation: Activation;
}

/** Moves an item of a shape, or of a list of axes. */
function move<T>(items: T[], from: number, to: number): T[] {
  const moved = [...items];
  const item = moved.splice(from, 1);
  moved.splice(to < 0 ? items.length + to : to, 0, ...item);
  return moved;
}

/** Runs `f` with the channels last. If they come first, they are on `axis`. */
export function withChannelsLast(
  {dataFormat}: Formatted,
  x: tf.Tensor,
  f: (x: tf.Tensor) => tf.Tensor,
  axis = 1,
): tf.Tensor {
  if (dataFormat !== 'channelsFirst') return f(x);
  const axes = [...x.shape.keys()];
  return tf.transpose(f(tf.transpose(x, move(axes, axis, -1))), move(axes, -1, axis));
}

/** The same for a shape. */
export function shapeWithChannelsLast(
  {dataFormat}: Formatted,
  shape: tf.Shape,
  f: (shape: tf.Shape) => tf.Shape,
  axis = 1,
): tf.Shape {
  return dataFormat === 'channelsFirst' ? move(f(move(shape, axis, -1)), -1, axis) : f(shape);
}

/** Gives a convolution, which gets the channels last, the layer's format, bias and activation. */
export function convolve(
  layer: Convolution,
  x: tf.Tensor,
  f: (x: tf.Tensor) => tf.Tensor,
): tf.Tensor {
  const {bias, activation} = layer;
  return tf.tidy(() =>
    activation.apply(
      withChannelsLast(layer, x, (last) => (bias ? tf.add(f(last), bias.read()) : f(last))),
    ),
  );
}

/** The length that a dilated kernel covers on one axis. */
export function reach({kernelSize, dilationRate}: Convolution, axis: number): number {
  return (kernelSize[axis]! - 1) * dilationRate[axis]! + 1;
}
