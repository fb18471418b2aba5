// The loop of `fit` and `fitDataset`. tfjs's two skip the validation of an epoch that ends early, and
// leak when something throws. Once a dataset has run out, its remaining epochs train on nothing.
import * as tf from '@tensorflow/tfjs';
import {type Batch, sizeOf} from './batches';
import {listCallbacks} from './callback_list';
import type {Model} from './internals';
import {newTotals, trainStep} from './step';

type Logs = Record<string, tf.Scalar | number>;

export interface Plan {
  /** One pass over the data. */
  pass(): Iterator<Batch> | AsyncIterator<Batch>;
  /** If it is given, an epoch goes on where the last one ended. */
  stepsPerEpoch?: number;
  /** No values, for an epoch without validation. */
  validate?: (epoch: number) => tf.Scalar[] | Promise<tf.Scalar[]>;
  /** For the callbacks. */
  params: Record<'samples' | 'steps' | 'batchSize', number | null>;
}

/** Gives a function that lists the batches of one epoch. */
function epochsOf(plan: Plan): () => AsyncGenerator<Batch> {
  const {stepsPerEpoch} = plan;
  let unfinished: ReturnType<Plan['pass']> | undefined;
  return async function* () {
    for (let done = 0; done !== stepsPerEpoch;) {
      const isResumed = done === 0 && unfinished !== undefined;
      const next = await (unfinished ??= plan.pass()).next();
      if (next.done) {
        unfinished = undefined;
        if (isResumed) continue;
        if (stepsPerEpoch)
          console.warn(`The data ran out after ${done} of ${stepsPerEpoch} batches.`);
        return;
      }
      done++;
      yield next.value;
    }
  };
}

async function runEpochs(model: Model, plan: Plan, args: tf.ModelFitArgs): Promise<tf.History> {
  const [epochs, initialEpoch, verbose] = [
    args.epochs ?? 1,
    args.initialEpoch ?? 0,
    args.verbose ?? 1,
  ];
  const names = model.getDedupedMetricsNames();
  const validationNames = plan.validate ? names.map((name) => `val_${name}`) : [];
  const log = (logs: Logs, keys: string[], values: tf.Scalar[]) =>
    values.forEach((value, i) => (logs[keys[i] ?? i] = value));

  const history = new tf.History();
  const callbacks = new tf.CallbackList([...listCallbacks(args, verbose), history]);
  const metrics = [...names, ...validationNames];
  const params = {epochs, initialEpoch, verbose, doValidation: Boolean(plan.validate), metrics};
  callbacks.setParams({...plan.params, ...params} as tf.History['params']);
  callbacks.setModel(model as unknown as tf.LayersModel);
  model.history = history;

  const totals = newTotals(model);
  const runBatch = async (batch: Batch, index: number) => {
    const logs: Logs = {batch: index, size: sizeOf(batch)};
    try {
      await callbacks.onBatchBegin(index, logs);
      const readings = trainStep(model, batch);
      log(
        logs,
        names,
        readings.map(({value}) => value),
      );
      totals.add(readings);
      await callbacks.onBatchEnd(index, logs);
    } finally {
      tf.dispose([batch, logs]);
    }
  };

  const nextEpoch = epochsOf(plan);
  const allLogs: Logs[] = [];
  try {
    await callbacks.onTrainBegin();
    model.stopTraining = false;
    for (let epoch = initialEpoch; epoch < epochs && !model.stopTraining; epoch++) {
      await callbacks.onEpochBegin(epoch);
      let index = 0;
      for await (const batch of nextEpoch()) {
        await runBatch(batch, index++);
        if (model.stopTraining) break;
      }
      const logs: Logs = {};
      allLogs.push(logs);
      const values = totals.values();
      totals.clear();
      try {
        log(logs, validationNames, (await plan.validate?.(epoch)) ?? []);
      } finally {
        log(logs, names, values);
      }
      await callbacks.onEpochEnd(epoch, logs);
    }
    await callbacks.onTrainEnd();
    await history.syncData();
    return history;
  } finally {
    totals.clear();
    tf.dispose(allLogs);
  }
}

export async function train(model: Model, plan: Plan, args: tf.ModelFitArgs): Promise<tf.History> {
  if (model.isTraining)
    throw new Error('Cannot start training because another fit() call is ongoing.');
  model.isTraining = true;
  try {
    model.checkTrainableWeightsConsistency();
    return await runEpochs(model, plan, args);
  } finally {
    model.isTraining = false;
  }
}
