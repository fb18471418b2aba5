// A weight of 0 does not hide a loss that is infinite or NaN, a mean over no weight is NaN, and
// `Reduction.MEAN` miscounts weights that stretch the losses.
import * as tf from '@tensorflow/tfjs-core';
import {asFloat, offTape, replaceLoss, tensorArgument} from './arguments';

const {NONE, MEAN, SUM, SUM_BY_NONZERO_WEIGHTS} = tf.Reduction;

/** The names of each loss's tensors, and the places of `weights` and `reduction`. */
const SIGNATURES: [keyof typeof tf.losses, string[], number, number][] = [
  ['computeWeightedLoss', ['losses'], 1, 2],
  ['absoluteDifference', ['labels', 'predictions'], 2, 3],
  ['cosineDistance', ['labels', 'predictions'], 3, 4],
  ['hingeLoss', ['labels', 'predictions'], 2, 3],
  ['huberLoss', ['labels', 'predictions'], 2, 4],
  ['logLoss', ['labels', 'predictions'], 2, 4],
  ['meanSquaredError', ['labels', 'predictions'], 2, 3],
  ['sigmoidCrossEntropy', ['multiClassLabels', 'logits'], 2, 4],
  ['softmaxCrossEntropy', ['onehotLabels', 'logits'], 2, 4],
];

/** An input for which every loss and its gradient are finite. */
const HARMLESS = 0.5;

type Formula = (inputs: tf.Tensor[]) => tf.Tensor;

/** The inputs of a hidden loss are replaced, so that its gradient is 0 too. */
function weightedLosses(formula: Formula, inputs: tf.Tensor[], weights: tf.Tensor): tf.Tensor {
  const hidden = offTape(() => {
    const losses = asFloat(formula(inputs));
    const isReduced = inputs.some(({rank}) => rank > losses.rank);
    const perInput = (x: tf.Tensor) => (isReduced ? tf.expandDims(x, -1) : x);
    const isFinite = tf.logicalAnd(
      perInput(tf.isFinite(losses)),
      tf.isFinite(asFloat(inputs[0] ?? losses)),
    );
    return tf.logicalAnd(perInput(tf.equal(weights, 0)), tf.logicalNot(isFinite));
  });
  const replace = (x: tf.Tensor) => (x.dtype === 'float32' ? tf.where(hidden, HARMLESS, x) : x);
  return tf.mul(formula(inputs.map(replace)), weights);
}

function reduce(weighted: tf.Tensor, weights: tf.Tensor, reduction: tf.Reduction): tf.Tensor {
  if (reduction === NONE) return weighted;
  if (reduction === SUM) return tf.sum(weighted);
  if (reduction !== MEAN && reduction !== SUM_BY_NONZERO_WEIGHTS) {
    throw new Error(`Unknown reduction: ${String(reduction)}`);
  }
  const shares = reduction === MEAN ? weights : offTape(() => tf.notEqual(weights, 0));
  const total = tf.mul(tf.sum(asFloat(shares)), weighted.size / Math.max(weights.size, 1));
  const divisor = tf.where(
    offTape(() => tf.equal(total, 0)),
    Infinity,
    total,
  );
  return tf.div(tf.sum(weighted), divisor);
}

export function mendWeights(): void {
  for (const [name, tensorNames, weightsAt, reductionAt] of SIGNATURES) {
    const loss = tf.losses[name] as (...args: unknown[]) => tf.Tensor;
    replaceLoss(name, (...args: unknown[]) => {
      if (args[weightsAt] == null) return loss(...args);
      const inputs = tensorNames.map((each, i) => tensorArgument(name, each, args[i]));
      const weights = tensorArgument(name, 'weights', args[weightsAt]);
      const unweighted: unknown[] = Object.assign([...args], {
        [weightsAt]: undefined,
        [reductionAt]: NONE,
      });
      if (name === 'cosineDistance' && args[2] != null) {
        // From the end, since weights may add axes in front.
        const fromEnd = (axis: number) => (axis < 0 ? axis : axis - (inputs[0]?.rank ?? 0));
        unweighted[2] = [args[2] as number].flat().map(fromEnd);
      }
      const formula: Formula = (tensors) => loss(...tensors, ...unweighted.slice(tensors.length));
      const reduction = (args[reductionAt] ?? SUM_BY_NONZERO_WEIGHTS) as tf.Reduction;
      return reduce(weightedLosses(formula, inputs, weights), weights, reduction);
    });
  }
}
