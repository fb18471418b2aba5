// How a metric is gathered over batches. tfjs averages the batches' values, which is wrong for
// `precision`, `recall` and `r2Score`. Its first two count only outputs of exactly 0 or 1, and its
// last takes one mean for all columns.
import * as tf from '@tensorflow/tfjs';
import type {Formula} from './internals';
import {maskFor, product, spread, valuesFor} from './weighting';

type Sums = (tf.Tensor | number)[];

/** A batch's own value, and what it adds to the epoch's. */
export type Reading = {value: tf.Scalar; sums: Sums};

export interface Measure {
  read(y: tf.Tensor, p: tf.Tensor, weights?: tf.Tensor, mask?: tf.Tensor): Reading;
  finish(sums: Sums): tf.Scalar;
  /** If it isn't addition. */
  merge?(a: Sums, b: Sums): Sums;
}

const ratio = ([part = 0, whole = 0]: Sums) => tf.divNoNan<tf.Scalar>(part, whole);

export function readMean(value: tf.Scalar, count: number): Reading {
  return {value, sums: [tf.mul(value, count), count]};
}

export function meanOf(formula: Formula): Measure {
  return {
    read(y, p, given, mask) {
      const values = tf.cast(valuesFor(formula, y, p, given), 'float32');
      const weights = product(given && spread(given, values.shape), maskFor(values, mask));
      if (!weights) return readMean(tf.mean(values), values.rank ? values.size : (p.shape[0] ?? 1));
      const sums = [tf.sum(tf.mul(values, weights)), tf.sum(weights)];
      return {value: ratio(sums), sums};
    },
    finish: ratio,
  };
}

function weightsOver(p: tf.Tensor, given?: tf.Tensor, mask?: tf.Tensor): tf.Tensor {
  return product(given && spread(given, p.shape), maskFor(p, mask)) ?? tf.ones(p.shape);
}

/** The share of true positives among the positive outputs, or among the positive targets. */
function truePositivesAmong(side: 'outputs' | 'targets'): Measure {
  return {
    read(y, p, given, mask) {
      const positive = {targets: tf.notEqual(y, 0), outputs: tf.greater(p, 0.5)};
      const weights = weightsOver(p, given, mask);
      const count = (which: tf.Tensor) => tf.sum(tf.where(which, weights, 0));
      const sums = [tf.logicalAnd(positive.targets, positive.outputs), positive[side]].map(count);
      return {value: ratio(sums), sums};
    },
    finish: ratio,
  };
}

/** For each column: its weight, its mean, and the squares of its deviations and of its errors. */
type Columns = [tf.Tensor, tf.Tensor, tf.Tensor, tf.Tensor];

const R2_SCORE: Measure = {
  read(y, p, given, mask) {
    const table = (x: tf.Tensor) => tf.reshape(x, [-1, p.rank > 1 ? (p.shape.at(-1) ?? 1) : 1]);
    const [targets, weights] = [table(y), table(weightsOver(p, given, mask))];
    const total = (x: tf.Tensor) => tf.sum(tf.mul(x, weights), 0);
    const count = tf.sum(weights, 0);
    const mean = tf.divNoNan(total(targets), count);
    const squares = [mean, table(p)].map((x) => total(tf.square(tf.sub(targets, x))));
    const sums = [count, mean, ...squares];
    return {value: this.finish(sums), sums};
  },
  // Sums of plain squares would cancel when the mean is far from 0.
  merge(a, b) {
    const [countA, meanA, squaresA, errorsA] = a as Columns;
    const [countB, meanB, squaresB, errorsB] = b as Columns;
    const [count, gap] = [tf.add(countA, countB), tf.sub(meanB, meanA)];
    const shift = tf.mul(gap, tf.divNoNan(countB, count));
    const squares = tf.addN([squaresA, squaresB, tf.mul(tf.mul(gap, shift), countA)]);
    return [count, tf.add(meanA, shift), squares, tf.add(errorsA, errorsB)];
  },
  finish([, , squares = 0, errors = 0]) {
    const scores = tf.sub(1, tf.where(tf.equal(errors, 0), 0, tf.div(errors, squares)));
    return tf.mean(tf.where(tf.isInf(scores), 0, scores));
  },
};

/** The metrics that are no mean of a formula. */
export const MEASURES = new Map([
  ['precision', truePositivesAmong('outputs')],
  ['recall', truePositivesAmong('targets')],
  ['r2Score', R2_SCORE],
]);

/** The sums of an epoch so far. */
export class Totals {
  #sums: Sums[] = [];

  constructor(readonly measures: Measure[]) {}

  /** Takes over the readings' sums. */
  add(readings: Reading[]): void {
    const [old, latest] = [this.#sums, readings.map(({sums}) => sums)];
    const add = (a: Sums, b: Sums) =>
      a.map((x, i) => {
        const y = b[i] ?? 0;
        return typeof x === 'number' && typeof y === 'number' ? x + y : tf.add(x, y);
      });
    const merged = (sums: Sums, i: number) => {
      const other = latest[i] ?? [];
      return this.measures[i]?.merge?.(sums, other) ?? add(sums, other);
    };
    this.#sums = old.length === 0 ? latest : tf.tidy(() => old.map(merged));
    if (old.length > 0) tf.dispose([old, latest]);
  }

  /** None, if there was no batch. */
  values(): tf.Scalar[] {
    return tf.tidy(() => this.#sums.map((sums, i) => (this.measures[i] as Measure).finish(sums)));
  }

  clear(): void {
    tf.dispose(this.#sums);
    this.#sums = [];
  }
}
