// tfjs's orthogonal initializer builds a square matrix on the longer side, one reflection at a time,
// so a large recurrent layer takes minutes and gigabytes to build.
import * as tf from '@tensorflow/tfjs';
import {type Class, type Initializer, patch} from '../classes';

/** Gram-Schmidt on the rows, by halves, so that nearly all its work is matrix products. */
function orthonormal(rows: tf.Tensor): tf.Tensor {
  return tf.tidy(() => {
    const half = rows.shape[0] >> 1;
    if (half === 0) return tf.div(rows, tf.norm(rows));
    const first = orthonormal(tf.slice(rows, 0, half));
    const rest = tf.slice(rows, half);
    const along = tf.matMul(tf.matMul(rest, first, false, true), first);
    return tf.concat([first, orthonormal(tf.sub(rest, along))]);
  });
}

export function mendOrthogonal(): void {
  patch(
    'Orthogonal',
    (Original: Class<Initializer & {gain: number; seed?: number}>) =>
      class extends Original {
        override apply(shape: number[], dtype?: tf.DataType) {
          if (shape.length < 2 || (dtype ?? 'float32') !== 'float32') return super.apply(shape, dtype);
          const [rows, columns] = [tf.util.sizeFromShape(shape.slice(0, -1)), shape.at(-1)!];
          const tall = [Math.max(rows, columns), Math.min(rows, columns)];
          return tf.tidy(() => {
            const noise = tf.transpose(tf.randomNormal(tall, 0, 1, 'float32', this.seed));
            // The second pass mends what the first lost to rounding.
            const wide = orthonormal(orthonormal(noise));
            return tf.mul(tf.reshape(rows < columns ? wide : tf.transpose(wide), shape), this.gain);
          });
        }
      },
  );
}
