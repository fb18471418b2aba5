// The functions of `tf.node` that write logs for TensorBoard.
import {join, resolve} from 'node:path';
import {inspect} from 'node:util';
import {CustomCallback, type LayersModel, type Logs, type Scalar, Tensor} from '@tensorflow/tfjs';
import {addon, type Handle} from '../core/addon';
import {copyIn} from '../core/values';

interface Label {
  name: string;
  step: number;
  description: string;
}

/** `weft::SummaryWriter`, by way of bindings/node/summaries.cpp. */
interface Summaries {
  openSummaries(folder: string, suffix: string): object;
  writeScalar(writer: object, label: Label, value: number): void;
  writeHistogram(writer: object, label: Label, data: Handle, buckets: number): void;
  flushSummaries(writer: object): void;
}
const summaries = addon as typeof addon & Summaries;

function expect(holds: boolean, subject: string, wanted: string, given: unknown): void {
  if (holds) return;
  const x = given instanceof Tensor ? (given as Tensor) : undefined;
  const shown = x ? `${x.dtype} of shape [${x.shape.join()}]` : inspect(given);
  throw new Error(`${subject} must be ${wanted}, but is ${shown}`);
}

function labelOf(caller: string, name: string, step: number, description?: string): Label {
  description ??= '';
  expect(typeof name === 'string', `${caller}: the name`, 'a string', name);
  expect(Number.isSafeInteger(step), `${caller}: step`, 'an integer', step);
  expect(typeof description === 'string', `${caller}: description`, 'a string', description);
  return {name, step, description};
}

function isReal(x: unknown): x is Tensor {
  return x instanceof Tensor && x.dtype !== 'string' && x.dtype !== 'complex64';
}

function expectFolder(caller: string, logdir: unknown): void {
  const isName = typeof logdir === 'string' && logdir !== '';
  expect(isName, `${caller}: logdir`, 'a non-empty string', logdir);
}

/** Each event is in the file when its call returns. */
export class SummaryFileWriter {
  readonly #writer: object;

  constructor(folder: string, filenameSuffix: string) {
    this.#writer = summaries.openSummaries(folder, filenameSuffix);
  }

  /** One point of a curve. */
  scalar(name: string, value: Scalar | number, step: number, description?: string): void {
    const label = labelOf('scalar', name, step, description);
    const isNumber = typeof value === 'number';
    const isScalar = isNumber || (isReal(value) && value.rank === 0);
    expect(isScalar, 'scalar: the value', 'a number or a real scalar', value);
    summaries.writeScalar(this.#writer, label, isNumber ? value : value.dataSync()[0]!);
  }

  /** How a tensor's finite values are distributed. */
  histogram(name: string, data: Tensor, step: number, buckets = 30, description?: string): void {
    const label = labelOf('histogram', name, step, description);
    expect(isReal(data), 'histogram: the data', 'a real tensor', data);
    expect(Number.isSafeInteger(buckets), 'histogram: buckets', 'an integer', buckets);
    const {handle} = copyIn(data.dataSync(), data.dtype);
    try {
      summaries.writeHistogram(this.#writer, label, handle, buckets);
    } finally {
      addon.release(handle);
    }
  }

  /** Waits until the events are on the disk. */
  flush(): void {
    summaries.flushSummaries(this.#writer);
  }
}

const writers = new Map<string, SummaryFileWriter>();

/** The one writer of a folder. It holds nothing back, so the queue's limits have no effect. */
export function summaryFileWriter(
  logdir: string,
  _maxQueue?: number,
  _flushMillis?: number,
  filenameSuffix?: string,
): SummaryFileWriter {
  expectFolder('summaryFileWriter', logdir);
  const [folder, suffix] = [resolve(logdir), filenameSuffix ?? '.v2'];
  expect(typeof suffix === 'string', 'summaryFileWriter: filenameSuffix', 'a string', suffix);
  const writer = writers.get(folder) ?? new SummaryFileWriter(folder, suffix);
  writers.set(folder, writer);
  return writer;
}

export interface TensorBoardCallbackArgs {
  /** With `'batch'`, each batch is logged as well as each epoch. */
  updateFreq?: 'batch' | 'epoch';
  /** The epochs from one histogram of each weight to the next. With 0 there are none. */
  histogramFreq?: number;
}

const NOT_METRICS = ['batch', 'size', 'num_steps'];

/** Logs the losses and metrics of `fit` as two runs, `train` and `val`. */
export class TensorBoardCallback extends CustomCallback {
  readonly #used = new Set<SummaryFileWriter>();
  #model: LayersModel | undefined;
  #batches = 0;

  constructor(
    readonly logdir = './logs',
    args?: TensorBoardCallbackArgs,
  ) {
    const [frequency, epochs] = [args?.updateFreq ?? 'epoch', args?.histogramFreq ?? 0];
    expectFolder('tensorBoard', logdir);
    const isKnown = ['batch', 'epoch'].includes(frequency);
    expect(isKnown, 'tensorBoard: updateFreq', "'batch' or 'epoch'", frequency);
    const isCount = Number.isInteger(epochs) && epochs >= 0;
    expect(isCount, 'tensorBoard: histogramFreq', 'a whole number', epochs);
    super({
      // A folder that can't be written is found before an epoch is spent.
      onTrainBegin: () => void this.#writer('train'),
      // Without this, `fit` needn't wait for each batch's values.
      ...(frequency === 'batch' && {
        onBatchEnd: (_: number, logs?: Logs) => this.#logMetrics('batch', ++this.#batches, logs),
      }),
      onEpochEnd: (epoch, logs) => {
        this.#logMetrics('epoch', epoch + 1, logs);
        if (epochs > 0 && epoch % epochs === 0) this.#logWeights(epoch);
      },
      onTrainEnd: () => this.#used.forEach((writer) => writer.flush()),
    });
  }

  override setModel(model: LayersModel): void {
    this.#model = model;
  }

  #writer(run: 'train' | 'val'): SummaryFileWriter {
    const writer = summaryFileWriter(join(this.logdir, run));
    this.#used.add(writer);
    return writer;
  }

  #logMetrics(period: string, step: number, logs: Logs = {}): void {
    for (const [key, value] of Object.entries(logs)) {
      // Another callback may have added a note of its own.
      if (NOT_METRICS.includes(key) || typeof value !== 'number') continue;
      const name = key.replace(/^val_/, '');
      this.#writer(name === key ? 'train' : 'val').scalar(`${period}_${name}`, value, step);
    }
  }

  #logWeights(step: number): void {
    for (const weight of this.#model?.weights ?? []) {
      this.#writer('train').histogram(weight.name, weight.read(), step);
    }
  }
}

/** A callback for `fit` and `fitDataset`, whose logs `tensorboard --logdir` shows. */
export function tensorBoard(logdir?: string, args?: TensorBoardCallbackArgs): TensorBoardCallback {
  return new TensorBoardCallback(logdir, args);
}
