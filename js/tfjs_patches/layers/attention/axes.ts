// Attention over any axes, as attention over one. The axes that are not attended join the batch.
import * as tf from '@tensorflow/tfjs';

const {sizeFromShape} = tf.util;

export class Axes {
  readonly attended: number[];
  readonly #batch: number[];

  /** `rank` is that of the inputs, whose first axis is the batch and whose last is the features. */
  constructor(who: string, rank: number, given: number[] | null) {
    const leading = [...Array(rank - 1).keys()];
    this.attended = given?.map((axis) => (axis < 0 ? axis + rank : axis)) ?? leading.slice(1);
    this.#batch = leading.filter((axis) => !this.attended.includes(axis));
    const isValid = this.#batch[0] === 0 && this.#batch.length + this.attended.length === rank - 1;
    if (isValid && this.attended.length > 0) return;
    throw new Error(
      `${who}: attentionAxes must be distinct axes between the first and the last of ${rank}, ` +
        `but are [${this.attended.join()}]`,
    );
  }

  /** The lengths of the batch's axes, and those of the attended ones. */
  lengths<T>(shape: T[]): [T[], T[]] {
    return [this.#batch.map((axis) => shape[axis]!), this.attended.map((axis) => shape[axis]!)];
  }

  /** The shape of the weights with which queries attend to keys. */
  scoresShape<T>(query: T[], key: T[], heads: T): T[] {
    const [batch, queries] = this.lengths(query);
    return [...batch, heads, ...queries, ...this.lengths(key)[1]];
  }

  /** Makes an input, or its mask, [batch, length, ...rest]. */
  fold(x: tf.Tensor): tf.Tensor {
    const order = [...this.#batch, ...this.attended];
    const rest = [...x.shape.keys()].slice(order.length);
    const shape = [...this.lengths(x.shape).map(sizeFromShape), ...x.shape.slice(order.length)];
    return tf.reshape(transposed(x, [...order, ...rest]), shape);
  }

  /** Undoes that, for a result of a query of this shape. */
  unfold(y: tf.Tensor, query: number[]): tf.Tensor {
    const order = [...this.#batch, ...this.attended];
    const apart = tf.reshape(y, [...this.lengths(query).flat(), ...y.shape.slice(2)]);
    const back = apart.shape.map((_, axis) => (axis < order.length ? order.indexOf(axis) : axis));
    return transposed(apart, back);
  }

  /** Makes a mask of scores [batch, heads, queries, keys], or 1 where it broadcasts. */
  foldMask(who: string, mask: tf.Tensor, scores: number[]): tf.Tensor {
    const [batch, count] = [this.#batch.length, this.attended.length];
    // As in Keras, the axes that it lacks come just before those of the queries.
    const own = [...mask.shape];
    while (own.length < scores.length) own.splice(Math.max(0, own.length - 2 * count), 0, 1);
    if (own.length > scores.length || own.some((size, i) => size !== 1 && size !== scores[i])) {
      throw new Error(
        `${who}: an attentionMask of shape [${mask.shape.join()}] does not broadcast to the ` +
          `scores, which are [${scores.join()}]`,
      );
    }
    const groups = [0, batch, batch + 1, batch + 1 + count].map((start, i, starts) => {
      const part = own.slice(start, starts[i + 1]);
      return part.every((size) => size === 1) ? part : scores.slice(start, starts[i + 1]);
    });
    const spread = tf.broadcastTo(tf.reshape(mask, own), groups.flat());
    return tf.reshape(spread, groups.map(sizeFromShape));
  }
}

function transposed(x: tf.Tensor, order: number[]): tf.Tensor {
  return order.every((axis, i) => axis === i) ? x : tf.transpose(x, order);
}
