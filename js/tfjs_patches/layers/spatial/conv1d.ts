// `conv1d` throws on causal padding. With the channels first, it returns them last and isn't saved so.
import * as tf from '@tensorflow/tfjs';
import {type Class, firstShape, onlyInput, patch, type Shapes, type Tensors} from '../classes';
import {addOptions} from '../options';
import {type Convolution, convolve, reach, shapeWithChannelsLast} from './channels';
import {inGroups} from './grouped_convolutions';

export function mendConv1d(): void {
  addOptions('Conv1D', {dataFormat: 'channelsLast'});
  patch(
    'Conv1D',
    (Original: Class<Convolution>) =>
      class extends Original {
        override call(inputs: Tensors) {
          const {strides, dilationRate, padding} = this;
          return convolve(this, onlyInput(this, inputs), (x) => {
            const padded =
              padding === 'causal'
                ? tf.pad(x, [
                    [0, 0],
                    [reach(this, 0) - 1, 0],
                    [0, 0],
                  ])
                : x;
            const pad = padding === 'same' ? 'same' : 'valid';
            return inGroups(this, padded, (part: tf.Tensor3D, kernel: tf.Tensor3D) =>
              tf.conv1d(part, kernel, strides[0]!, pad, 'NWC', dilationRate[0]),
            );
          });
        }

        override computeOutputShape(shapes: Shapes) {
          if (this.padding !== 'causal') return super.computeOutputShape(shapes);
          return shapeWithChannelsLast(this, firstShape(shapes), ([batch = null, steps]) => [
            batch,
            steps ? Math.ceil(steps / this.strides[0]!) : null,
            this.filters,
          ]);
        }
      },
  );
}
