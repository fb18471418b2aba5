// `evaluate` ignores `sampleWeight`, and throws for `steps` and `verbose`. `trainOnBatch` has no
// weights, and leaks when it throws.
import * as tf from '@tensorflow/tfjs';
import {describe} from '../../node/progress';
import {type Batch, type Dataset, gather, read, sizeOf, split, withClassWeights} from './batches';
import {expectCount, layersModel, type Model, replaceMethods, sequential} from './internals';
import type {Totals} from './measures';
import {newTotals, testStep, trainStep} from './step';

export const DEFAULT_BATCH_SIZE = 32;

function addBatch(model: Model, totals: Totals, batch: Batch): void {
  try {
    const readings = testStep(model, batch);
    tf.dispose(readings.map(({value}) => value));
    totals.add(readings);
  } finally {
    tf.dispose(batch);
  }
}

export function evaluateTensors(model: Model, all: Batch, batchSize: number, steps?: number) {
  return tf.tidy(() => {
    const totals = newTotals(model);
    let done = 0;
    for (const batch of split(all, batchSize)) {
      addBatch(model, totals, batch);
      if (++done === steps) break;
    }
    return totals.values();
  });
}

export async function evaluateDataset(model: Model, dataset: Dataset, steps?: number) {
  const totals = newTotals(model);
  let done = 0;
  try {
    for await (const batch of read(model, dataset)) {
      addBatch(model, totals, batch);
      if (++done === steps) break;
    }
    if (done < (steps ?? 0)) console.warn(`The dataset ran out after ${done} of ${steps} batches.`);
    return totals.values();
  } finally {
    totals.clear();
  }
}

const oneOrAll = <T>(list: T[]) => (list.length === 1 ? list[0] : list);

function report(model: Model, values: tf.Scalar[], verbose?: number) {
  if (verbose) {
    const names = model.getDedupedMetricsNames();
    console.log(
      describe(Object.fromEntries(values.map((x, i) => [names[i] ?? '', x.arraySync()]))),
    );
  }
  return oneOrAll(values);
}

export function mendEvaluate(): void {
  replaceMethods(layersModel, {
    evaluate(x: unknown, y: unknown, args: tf.ModelEvaluateArgs = {}) {
      const batchSize = args.batchSize ?? DEFAULT_BATCH_SIZE;
      expectCount('steps', args.steps);
      const evaluate = () =>
        evaluateTensors(
          this,
          gather(this, [x, y, args.sampleWeight], batchSize),
          batchSize,
          args.steps,
        );
      return report(this, tf.tidy(evaluate), args.verbose);
    },

    async evaluateDataset(
      dataset: Dataset,
      args?: Record<'batches' | 'steps' | 'verbose', number>,
    ) {
      const steps = args?.batches ?? args?.steps;
      expectCount('batches', steps);
      return report(this, await evaluateDataset(this, dataset, steps), args?.verbose);
    },

    async trainOnBatch(x: unknown, y: unknown, sampleWeight?: unknown, classWeight?: unknown) {
      const readings = tf.tidy(() => {
        const batch = withClassWeights(this, gather(this, [x, y, sampleWeight]), classWeight);
        if (sizeOf(batch) === 0) throw new Error('trainOnBatch: there are no samples');
        return trainStep(this, batch);
      });
      try {
        return oneOrAll(await Promise.all(readings.map(({value}) => value.array())));
      } finally {
        tf.dispose(readings);
      }
    },
  });

  replaceMethods(sequential, {
    async trainOnBatch(...args: Parameters<Model['trainOnBatch']>) {
      return layersModel.trainOnBatch.apply(this.model ?? this, args);
    },
  });
}
