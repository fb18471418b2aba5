// `dot` throws above rank 3 and on some pairs of ranks, and misreads negative axes in an array.
import * as tf from '@tensorflow/tfjs';
import {type Class, type Layer, patch} from '../classes';

interface Dot extends Layer {
  axes: number | number[];
  normalize: boolean;
  mergeFunction(inputs: tf.Tensor[]): tf.Tensor;
}

const SMALLEST_SQUARED_NORM = 1e-12;

function axesOf({axes, name}: Dot, shapes: tf.Shape[]): number[] {
  const found = shapes.map(({length}, i) => {
    const axis = typeof axes === 'number' ? axes : axes[i]!;
    return axis < 0 ? axis + length : axis;
  });
  const [a, b] = shapes.map((shape, i) => (found[i]! > 0 ? shape[found[i]!] : undefined));
  if (shapes.length === 2 && a !== undefined && b !== undefined && (a ?? b) === (b ?? a))
    return found;
  throw new Error(
    `${name} needs two inputs of one length on axes ${JSON.stringify(axes)}, neither of them the ` +
      `batch's, but got the shapes ${JSON.stringify(shapes)}`,
  );
}

export function mendDot(): void {
  patch(
    'Dot',
    (Original: Class<Dot>) =>
      class extends Original {
        override build(shapes: tf.Shape[]) {
          axesOf(this, shapes);
        }

        override computeOutputShape(shapes: tf.Shape[]) {
          const axes = axesOf(this, shapes);
          const rest = shapes.flatMap((shape, i) =>
            shape.filter((_, axis) => axis > 0 && axis !== axes[i]),
          );
          return [shapes[0]![0]!, ...(rest.length > 0 ? rest : [1])];
        }

        override mergeFunction(inputs: tf.Tensor[]) {
          const shapes = inputs.map((x) => x.shape);
          const [a, b] = axesOf(this, shapes).map((axis, i) => {
            const x = inputs[i]!;
            const order = [...[...x.shape.keys()].filter((other) => other !== axis), axis];
            const moved = axis === x.rank - 1 ? x : tf.transpose(x, order);
            const rows = tf.reshape(moved, [x.shape[0], -1, x.shape[axis]!]);
            if (!this.normalize) return rows;
            return tf.mul(
              rows,
              tf.rsqrt(tf.maximum(tf.sum(tf.square(rows), -1, true), SMALLEST_SQUARED_NORM)),
            );
          });
          return tf.reshape(
            tf.matMul(a!, b!, false, true),
            this.computeOutputShape(shapes) as number[],
          );
        }
      },
  );
}
