// `cropping2D` gives a negative length for an unknown one, `reshape` leaves a length unknown that it
// could tell, and `flatten` refuses an input that is flat already.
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
import {afterConstruction} from '../options';

export function mendOutputShapes(): void {
  patch(
    'Cropping2D',
    (Original: Class) =>
      class extends Original {
        override computeOutputShape(shapes: Shapes) {
          const shape = firstShape(shapes);
          const cropped = super.computeOutputShape(shape) as tf.Shape;
          return cropped.map((size, i) => (shape[i] === null ? null : size));
        }
      },
  );

  patch(
    'Reshape',
    (Original: Class) =>
      class extends Original {
        override computeOutputShape(shapes: Shapes) {
          const [batch = null, ...sizes] = firstShape(shapes);
          return [batch, ...(super.computeOutputShape([1, ...sizes]) as tf.Shape).slice(1)];
        }
      },
  );

  afterConstruction('Flatten', (layer) => (layer.inputSpec = [{minNDim: 1}]));
  patch(
    'Flatten',
    (Original: Class) =>
      class extends Original {
        override call(inputs: Tensors, options: CallOptions) {
          const x = onlyInput(this, inputs);
          return x.rank === 1 ? tf.expandDims(x, 1) : super.call(x, options);
        }
      },
  );
}
