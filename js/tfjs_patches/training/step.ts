// One batch's loss and metrics. tfjs adds the losses of several outputs before their means, which
// fails unless their shapes agree. When it evaluates, it leaves out the regularizers, and gives each
// output's loss as a running total, under the name of another.
import * as tf from '@tensorflow/tfjs';
import {watchingActivity} from '../layers/models/activity_regularizers';
import {offTape} from '../losses/arguments';
import {claimForModel} from '../optimizers/restored_state';
import type {Batch} from './batches';
import {compilationOf} from './compile';
import {asCompiled} from './frozen_after_compile';
import {layersModel, type Model} from './internals';
import {meanOf, type Reading, readMean, Totals} from './measures';
import {meanLoss, valuesFor} from './weighting';

/** For the readings of this model's batches. */
export function newTotals(model: Model): Totals {
  const {goals} = compilationOf(model);
  const mean = meanOf((_, p) => p);
  const losses = model.outputs.length > 1 ? goals.map(() => mean) : [];
  return new Totals([mean, ...losses, ...goals.flatMap((g) => g.metrics.map((m) => m.measure))]);
}

/** The loss, and a function that reads it and the metrics, in the order of `metricsNames`. */
function run(model: Model, {xs, ys, weights}: Batch, training: boolean) {
  const [outputs, penalties] = watchingActivity(() => [
    [layersModel.call.call(model, xs, {training})].flat(),
    model.calculateLosses(),
  ]);
  const parts = compilationOf(model).goals.map((goal, i) => {
    const [y, p] = [ys[i], outputs[goal.output]] as [tf.Tensor, tf.Tensor];
    const mask = p.kerasMask ?? undefined;
    const loss = meanLoss(valuesFor(goal.loss, y, p, weights[i]), weights[i], mask);
    const readMetrics = () =>
      goal.metrics.map((m) => m.measure.read(y, p, m.isWeighted ? weights[i] : undefined, mask));
    return {loss, share: goal.lossWeight === 1 ? loss : tf.mul(loss, goal.lossWeight), readMetrics};
  });
  const terms: tf.Tensor[] = [...parts.map(({share}) => share), ...penalties];
  const total = terms.reduce((sum, term) => tf.add(sum, term)) as tf.Scalar;
  const losses = [total, ...(outputs.length > 1 ? parts.map(({loss}) => loss) : [])];
  const read = () => [
    ...losses.map((loss) => readMean(tf.clone(loss), xs[0]?.shape[0] ?? 0)),
    ...parts.flatMap(({readMetrics}) => readMetrics()),
  ];
  return {total, read};
}

export function testStep(model: Model, batch: Batch): Reading[] {
  return tf.tidy(() => run(model, batch, false).read());
}

const variablesOf = (weights: tf.LayerVariable[]) => weights.map((w) => w.read() as tf.Variable);

export function trainStep(model: Model, batch: Batch): Reading[] {
  const optimizer = model.optimizer;
  claimForModel(optimizer, () => variablesOf(model.weights));
  let readings: Reading[] = [];
  const loss = () => {
    const {total, read} = run(model, batch, true);
    // An optimizer may ask for the loss more than once.
    if (readings.length === 0) readings = offTape(read);
    for (const {value, sums} of readings) {
      for (const x of [value, ...sums]) if (typeof x !== 'number') tf.keep(x);
    }
    return total;
  };
  try {
    const variables = variablesOf(model.collectedTrainableWeights);
    asCompiled(model, () => tf.tidy(() => void optimizer.minimize(loss, true, variables)));
    return readings;
  } catch (error) {
    tf.dispose(readings);
    throw error;
  }
}
