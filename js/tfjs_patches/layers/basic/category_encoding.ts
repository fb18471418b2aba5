// `categoryEncoding` overwrites the shape of its input in a model, and throws on `oneHot` of a matrix.
import * as tf from '@tensorflow/tfjs';
import {
  type CallOptions,
  type Class,
  firstShape,
  type Layer,
  onlyInput,
  patch,
  type Shapes,
  type Tensors,
} from '../classes';

interface CategoryEncoding extends Layer {
  outputMode: string;
}

export function mendCategoryEncoding(): void {
  patch(
    'CategoryEncoding',
    (Original: Class<CategoryEncoding>) =>
      class extends Original {
        override call(inputs: Tensors, options: CallOptions) {
          const x = onlyInput(this, inputs);
          if (this.outputMode !== 'oneHot' || x.rank < 2) return super.call(x, options);
          return tf.tidy(() => {
            const rows = super.call(tf.reshape(x, [-1, 1]), options) as tf.Tensor;
            return tf.reshape(rows, this.computeOutputShape(x.shape) as number[]);
          });
        }

        override computeOutputShape(shapes: Shapes) {
          return super.computeOutputShape([...firstShape(shapes)]);
        }
      },
  );
}
