// The convolutions ignore `groups`.
import * as tf from '@tensorflow/tfjs';
import {type CallOptions, type Class, type Layer, onlyInput, patch, type Tensors} from '../classes';
import {addOptions} from '../options';
import {type Convolution, convolve} from './channels';

type Grouped = Convolution & {groups?: number};

/** Convolves each group of channels, which are last, with its share of the filters. */
export function inGroups<T extends tf.Tensor>(
  {groups = 1, kernel}: Grouped,
  x: tf.Tensor,
  f: (x: T, kernel: T) => tf.Tensor,
): tf.Tensor {
  if (groups === 1) return f(x as T, kernel.read() as T);
  const kernels = tf.split<T>(kernel.read(), groups, -1);
  return tf.concat(
    tf.split<T>(x, groups, -1).map((part, i) => f(part, kernels[i]!)),
    -1,
  );
}

export function addGroups(): void {
  addOptions('Conv1D Conv2D Conv3D', {groups: 1});
  patch(
    'Conv1D Conv2D Conv3D',
    (Original: Class<Grouped>) =>
      class extends Original {
        override addWeight(...[name, shape, ...rest]: Parameters<Layer['addWeight']>) {
          const {groups = 1} = this;
          if (name !== 'kernel' || groups === 1) return super.addWeight(name, shape, ...rest);
          const [channels, filters] = shape.slice(-2) as [number, number];
          if (!Number.isInteger(groups) || groups < 1 || channels % groups || filters % groups) {
            throw new Error(
              `${this.name}: groups is ${groups}, but must divide ${channels} channels and ${filters} filters`,
            );
          }
          return super.addWeight(
            name,
            [...shape.slice(0, -2), channels / groups, filters],
            ...rest,
          );
        }
      },
  );

  patch(
    'Conv2D Conv3D',
    (Original: Class<Grouped>) =>
      class extends Original {
        override call(inputs: Tensors, options: CallOptions) {
          if (this.groups === 1) return super.call(inputs, options);
          const {strides, padding, dilationRate} = this;
          const [conv, format] = strides.length === 2 ? [tf.conv2d, 'NHWC'] : [tf.conv3d, 'NDHWC'];
          const f = conv as (...args: unknown[]) => tf.Tensor;
          return convolve(this, onlyInput(this, inputs), (x) =>
            inGroups(this, x, (part, kernel) =>
              f(part, kernel, strides, padding, format, dilationRate),
            ),
          );
        }
      },
  );
}
