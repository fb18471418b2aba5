// `fit` throws for `sampleWeight`. It ignores `stepsPerEpoch`, `validationSteps`, `validationFreq`,
// `validationBatchSize`, a dataset for validation, and a `validationSplit` that is out of range.
import * as tf from '@tensorflow/tfjs';
import {
  type Batch,
  type Dataset,
  gather,
  read,
  sizeOf,
  slice,
  split,
  withClassWeights,
} from './batches';
import {type Plan, train} from './epochs';
import {DEFAULT_BATCH_SIZE, evaluateDataset, evaluateTensors} from './evaluate';
import {expectCount, layersModel, type Model, replaceMethods} from './internals';

interface FitArgs extends tf.ModelFitArgs {
  batchesPerEpoch?: number;
  validationBatches?: number;
  validationBatchSize?: number;
  /** Every so many epochs, or these epochs, counted from 1. */
  validationFreq?: number | number[];
}

type StepsOption = 'batchesPerEpoch' | 'stepsPerEpoch' | 'validationBatches' | 'validationSteps';

const isDataset = (data: unknown): data is Dataset =>
  typeof (data as Partial<Dataset> | undefined)?.iterator === 'function';

/** A dataset, or tensors that the caller disposes of. */
function validationDataOf(
  model: Model,
  args: FitArgs,
  batchSize: number,
): Dataset | Batch | undefined {
  const data: unknown = args.validationData || [];
  if (isDataset(data)) return data;
  if (!Array.isArray(data) || data.length === 1 || data.length > 3) {
    throw new Error('validationData must be [x, y], [x, y, sampleWeight] or a dataset');
  }
  return data.length > 0 ? gather(model, data, args.validationBatchSize ?? batchSize) : undefined;
}

/** The count of batches under either of its names. Programs divide to find it, so it is rounded up. */
function stepsOf(args: FitArgs, ...names: [StepsOption, StepsOption]): number | undefined {
  const option = names.find((name) => args[name] != null);
  if (option === undefined) return undefined;
  const steps = Math.ceil(args[option] as number);
  expectCount(option, steps);
  return steps;
}

const validationStepsOf = (args: FitArgs) => stepsOf(args, 'validationBatches', 'validationSteps');

function validation(model: Model, args: FitArgs, data: Dataset | Batch, batchSize: number) {
  const steps = validationStepsOf(args);
  const often = args.validationFreq ?? 1;
  return (epoch: number) => {
    if (Array.isArray(often) ? !often.includes(epoch + 1) : (epoch + 1) % often !== 0) return [];
    if (isDataset(data)) return evaluateDataset(model, data, steps);
    return evaluateTensors(model, data, args.validationBatchSize ?? batchSize, steps);
  };
}

function stepsPerEpochOf(args: FitArgs): number | undefined {
  expectCount('validationBatchSize', args.validationBatchSize);
  for (const each of [args.validationFreq].flat()) expectCount('validationFreq', each);
  if (args.validationData || args.validationSplit) validationStepsOf(args);
  return stepsOf(args, 'batchesPerEpoch', 'stepsPerEpoch');
}

/** The samples to train on, and the last ones. */
function holdOut(all: Batch, share: number): [Batch, Batch] {
  const count = sizeOf(all);
  const kept = Math.floor(count * (1 - share));
  if (kept > 0 && kept < count) return [slice(all, 0, kept), slice(all, kept, count)];
  throw new Error(`A validationSplit of ${share} can't divide ${count} samples in two`);
}

export function mendFit(): void {
  replaceMethods(layersModel, {
    async fit(x: unknown, y: unknown, args: FitArgs = {}) {
      const batchSize = args.batchSize ?? DEFAULT_BATCH_SIZE;
      const stepsPerEpoch = stepsPerEpochOf(args);
      let held: Dataset | Batch | undefined;
      const tensors = tf.tidy(() => {
        let all = gather(this, [x, y, args.sampleWeight], batchSize);
        held = validationDataOf(this, args, batchSize);
        if (!held && args.validationSplit) [all, held] = holdOut(all, args.validationSplit);
        return {
          all: withClassWeights(this, all, args.classWeight),
          held: isDataset(held) ? [] : held,
        };
      });
      const plan: Plan = {
        pass: () => split(tensors.all, batchSize, args.shuffle ?? true),
        stepsPerEpoch,
        validate: held && validation(this, args, held, batchSize),
        params: {
          samples: stepsPerEpoch ? null : sizeOf(tensors.all),
          steps: stepsPerEpoch ?? null,
          batchSize,
        },
      };
      return train(this, plan, args).finally(() => tf.dispose(tensors));
    },

    async fitDataset(dataset: Dataset, args: FitArgs = {}) {
      for (const option of ['validationSplit', 'sampleWeight'] as const) {
        if (args[option] != null)
          throw new Error(`\`${option}\` is not supported by \`fitDataset()\``);
      }
      expectCount('epochs', args.epochs);
      const stepsPerEpoch = stepsPerEpochOf(args);
      const held = validationDataOf(this, args, DEFAULT_BATCH_SIZE);
      const steps = stepsPerEpoch ?? (Number.isFinite(dataset.size) ? dataset.size : null);
      const plan: Plan = {
        pass: () => read(this, dataset, args.classWeight),
        stepsPerEpoch,
        validate: held && validation(this, args, held, DEFAULT_BATCH_SIZE),
        params: {samples: null, steps, batchSize: null},
      };
      return train(this, plan, args).finally(() => tf.dispose(isDataset(held) ? [] : held));
    },
  });
}
