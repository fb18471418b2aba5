// The losses and metrics that `compile` knows by name. In tfjs, the hinges misread labels of 0 and 1,
// the divergence clips only half of its targets, short vectors have the wrong cosine, and a sparse
// label is refused if it is int32, but costs nothing if it is out of range.
import * as tf from '@tensorflow/tfjs';
import type {Formula} from './internals';

const EPSILON = 1e-7;

const meanOf = (x: tf.Tensor) => tf.mean(x, -1);
const safeLog1p = (x: tf.Tensor) => tf.log1p(tf.maximum(x, EPSILON));

function margins(targets: tf.Tensor, outputs: tf.Tensor): tf.Tensor {
  const areBits = tf.all(tf.equal(tf.square(targets), targets));
  const signs = tf.where(areBits, tf.sub(tf.mul(targets, 2), 1), targets);
  return tf.relu(tf.sub(1, tf.mul(signs, outputs)));
}

function cosineSimilarity(a: tf.Tensor, b: tf.Tensor): tf.Tensor {
  const unit = (x: tf.Tensor) =>
    tf.mul(x, tf.rsqrt(tf.maximum(tf.sum(tf.square(x), -1, true), 1e-12)));
  return tf.sum(tf.mul(unit(a), unit(b)), -1);
}

export function cosineProximity(a: tf.Tensor, b: tf.Tensor): tf.Tensor {
  return tf.tidy(() => tf.neg(cosineSimilarity(tf.cast(a, 'float32'), tf.cast(b, 'float32'))));
}

function sparseCategoricalCrossentropy(labels: tf.Tensor, outputs: tf.Tensor): tf.Tensor {
  const classes = outputs.shape.at(-1) ?? 0;
  const values = labels.dataSync() as Float32Array;
  const stray = values.find((label) => !(label >= 0 && label < classes));
  if (stray !== undefined) {
    throw new Error(`sparseCategoricalCrossentropy: ${stray} is no label of ${classes} classes`);
  }
  const targets = tf.oneHot(Int32Array.from(values), classes, 1, 0, 'float32');
  const clipped = tf.clipByValue(outputs, EPSILON, 1 - EPSILON);
  return tf.metrics.categoricalCrossentropy(tf.reshape(targets, outputs.shape), clipped);
}

const FORMULAS = {
  meanSquaredError: tf.metrics.meanSquaredError,
  meanAbsoluteError: tf.metrics.meanAbsoluteError,
  meanAbsolutePercentageError: tf.metrics.meanAbsolutePercentageError,
  meanSquaredLogarithmicError: (y, p) => meanOf(tf.squaredDifference(safeLog1p(y), safeLog1p(p))),
  hinge: (y, p) => meanOf(margins(y, p)),
  squaredHinge: (y, p) => meanOf(tf.square(margins(y, p))),
  categoricalHinge: (y, p) => {
    const [right, wrong] = [tf.sum(tf.mul(y, p), -1), tf.max(tf.mul(tf.sub(1, y), p), -1)];
    return tf.relu(tf.add(tf.sub(wrong, right), 1));
  },
  logcosh: (y, p) => {
    const error = tf.sub(p, y);
    return tf.sub(meanOf(tf.add(error, tf.softplus(tf.mul(error, -2)))), Math.LN2);
  },
  huber: (y, p) => meanOf(tf.losses.huberLoss(y, p, undefined, 1, tf.Reduction.NONE)),
  poisson: (y, p) => meanOf(tf.sub(p, tf.mul(y, tf.log(tf.add(p, EPSILON))))),
  kullbackLeiblerDivergence: (y, p) => {
    const [target, output] = [tf.clipByValue(y, EPSILON, 1), tf.clipByValue(p, EPSILON, 1)];
    return tf.sum(tf.mul(target, tf.log(tf.div(target, output))), -1);
  },
  cosineProximity,
  cosineSimilarity,
  binaryCrossentropy: tf.metrics.binaryCrossentropy,
  categoricalCrossentropy: tf.metrics.categoricalCrossentropy,
  sparseCategoricalCrossentropy,
  binaryAccuracy: tf.metrics.binaryAccuracy,
  categoricalAccuracy: tf.metrics.categoricalAccuracy,
  sparseCategoricalAccuracy: tf.metrics.sparseCategoricalAccuracy,
} satisfies Record<string, Formula>;

export type FormulaName = keyof typeof FORMULAS;

const ALIASES = new Map<string, FormulaName>([
  ['mse', 'meanSquaredError'],
  ['mae', 'meanAbsoluteError'],
  ['mape', 'meanAbsolutePercentageError'],
  ['msle', 'meanSquaredLogarithmicError'],
  ['kld', 'kullbackLeiblerDivergence'],
  ['kldivergence', 'kullbackLeiblerDivergence'],
  ['logcosh', 'logcosh'],
  ['cosine', 'cosineProximity'],
]);

export function formulaName(name: string): FormulaName | undefined {
  return Object.hasOwn(FORMULAS, name) ? (name as FormulaName) : ALIASES.get(name.toLowerCase());
}

export function formulaNamed(name: FormulaName): Formula {
  const formula: Formula = FORMULAS[name];
  return (y, p) => formula(y.dtype === 'float32' ? y : tf.cast(y, 'float32'), p);
}

export function lossName(name: string): FormulaName {
  const found = formulaName(name);
  // As a loss, Keras negates it.
  if (found === 'cosineSimilarity') return 'cosineProximity';
  if (found && !found.endsWith('Accuracy')) return found;
  const hint = /softmaxCrossEntropy/i.test(name) ? ". Use 'categoricalCrossentropy'" : '';
  throw new Error(`Unknown loss ${name}${hint}`);
}
