// Pooling in one dimension ignores `dataFormat`.
import * as tf from '@tensorflow/tfjs';
import {
  type CallOptions,
  type Class,
  firstShape,
  onlyInput,
  patch,
  type Shapes,
  type Tensors,
} from '../classes';
import {addOptions} from '../options';
import {type Formatted, shapeWithChannelsLast, withChannelsLast} from './channels';

const CLASSES = 'MaxPooling1D AveragePooling1D';

export function mendPooling1d(): void {
  addOptions(CLASSES, {dataFormat: 'channelsLast'});
  patch(
    CLASSES,
    (Original: Class<Formatted>) =>
      class extends Original {
        override call(inputs: Tensors, options: CallOptions) {
          const pool = (x: tf.Tensor) => super.call(x, options) as tf.Tensor;
          return tf.tidy(() => withChannelsLast(this, onlyInput(this, inputs), pool));
        }

        override computeOutputShape(shapes: Shapes) {
          const pool = (shape: tf.Shape) => super.computeOutputShape(shape) as tf.Shape;
          return shapeWithChannelsLast(this, firstShape(shapes), pool);
        }
      },
  );
}
