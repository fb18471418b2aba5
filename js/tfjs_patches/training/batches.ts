// Tensors and datasets as batches, with the weights of their samples. From a dataset, tfjs takes
// targets of shape [n] for outputs of shape [n, 1], and compares each with every other.
import * as tf from '@tensorflow/tfjs';
import {compilationOf} from './compile';
import {expectCount, type Model, perOutput, type Tensors} from './internals';
import {product} from './weighting';

/** Whoever is given one disposes of it. */
export type Batch = {xs: tf.Tensor[]; ys: tf.Tensor[]; weights: (tf.Tensor | undefined)[]};

export type Dataset = Pick<tf.data.Dataset<tf.TensorContainer>, 'iterator' | 'size'>;
export type DatasetIterator = {next(): Promise<IteratorResult<unknown>>};

export const sizeOf = ({xs}: Batch) => xs[0]?.shape[0] ?? 0;
const isTensor = (value: unknown): value is tf.Tensor => value instanceof tf.Tensor;
const isNumeric = (value: unknown) => typeof value !== 'object' && Number.isFinite(Number(value));
const isNumbers = (list: unknown) =>
  Object.values(list as object).length > 0 && Object.values(list as object).every(isNumeric);

function mapBatch({xs, ys, weights}: Batch, f: (x: tf.Tensor) => tf.Tensor): Batch {
  return {xs: xs.map(f), ys: ys.map(f), weights: weights.map((w) => w && f(w))};
}

function listed(what: string, given: unknown, names: string[]): tf.Tensor[] {
  if (isTensor(given) && names.length === 1) return [given];
  const isList = Array.isArray(given);
  if (isList && given.length !== names.length) {
    throw new Error(
      `There are ${given.length} tensors for the model's ${what}s, ${names.join(', ')}`,
    );
  }
  return names.map((name, i) => {
    const tensor = (given as Record<string, unknown> | undefined)?.[isList ? i : name];
    if (isTensor(tensor)) return tensor;
    throw new Error(`No data provided for "${name}", which is one of the model's ${what}s`);
  });
}

/** One for each output that has a loss, with the last axis of 1 that it may have left out. */
function targetsOf(model: Model, given: unknown): tf.Tensor[] {
  const {goals} = compilationOf(model);
  if (goals.length === 0) throw new Error('No output has a loss: compile the model with one');
  const isFull = Array.isArray(given) && given.length === model.outputs.length;
  const fed = isFull ? goals.map(({output}) => given[output] as unknown) : given;
  return listed('output', fed, model.feedOutputNames).map((y, i) => {
    const shape = model.feedOutputShapes[i] ?? [];
    const isShort = y.rank === shape.length - 1 && (goals[i]?.isSparse || shape.at(-1) === 1);
    return isShort ? tf.expandDims(y, -1) : y;
  });
}

function forGoals<T>(model: Model, option: string, value: unknown, isOne: (x: unknown) => boolean) {
  const all = perOutput<T>(option, value, model.outputNames, isOne);
  return compilationOf(model).goals.map(({output}) => all[output]);
}

function sampleWeightsOf(model: Model, given: unknown, count: number): (tf.Tensor | undefined)[] {
  const isOne = (x: unknown) => isTensor(x) || isNumbers(x);
  return forGoals<tf.Tensor | number[]>(model, 'sampleWeight', given, isOne).map((each) => {
    if (each === undefined) return undefined;
    const weights = tf.cast(each, 'float32');
    if (weights.shape[0] === count) return weights;
    throw new Error(
      `sampleWeight has shape [${weights.shape.join()}], but there are ${count} samples`,
    );
  });
}

function weightsOfClasses(y: tf.Tensor, table: tf.ClassWeight): tf.Tensor {
  const isOneHot = y.rank > 1 && y.shape.at(-1) !== 1;
  const labels = isOneHot ? tf.argMax(y, -1) : y;
  const weights = Float32Array.from(labels.dataSync(), (label) => {
    const weight = table[Math.round(label)];
    if (weight != null) return weight;
    throw new Error(
      `classWeight must contain all classes in the training data, but lacks ${label}`,
    );
  });
  return tf.tensor(weights, y.rank > 1 ? y.shape.slice(0, -1) : y.shape);
}

export function withClassWeights(model: Model, batch: Batch, classWeight: unknown): Batch {
  const tables = forGoals<tf.ClassWeight>(model, 'classWeight', classWeight, isNumbers);
  const weights = tables.map((table, i) =>
    product(batch.weights[i], table && weightsOfClasses(batch.ys[i] as tf.Tensor, table)),
  );
  return {...batch, weights};
}

/** All the samples, checked, as one batch. */
export function gather(model: Model, [x, y, sampleWeight]: unknown[], batchSize?: number): Batch {
  expectCount('batchSize', batchSize);
  return tf.tidy(() => {
    const targets = targetsOf(model, y);
    const [xs = [], ys = []] = model.standardizeUserDataXY(x as Tensors, targets, true, batchSize);
    const weights = sampleWeightsOf(model, sampleWeight, xs[0]?.shape[0] ?? 0);
    return mapBatch({xs, ys, weights}, tf.clone);
  });
}

export function slice(all: Batch, start: number, end: number): Batch {
  return mapBatch(all, (x) => tf.slice(x, start, Math.min(end, sizeOf(all)) - start));
}

/** If `shuffle` is 'batch', the batches come in any order, but each keeps its samples. */
export function* split(all: Batch, batchSize: number, shuffle?: unknown): Generator<Batch> {
  const count = sizeOf(all);
  const starts = Array.from({length: Math.ceil(count / batchSize)}, (_, i) => i * batchSize);
  if (shuffle === 'batch') tf.util.shuffle(starts);
  const order = shuffle && shuffle !== 'batch' ? tf.util.createShuffledIndices(count) : undefined;
  for (const start of starts) {
    yield tf.tidy(() => {
      if (!order) return slice(all, start, start + batchSize);
      const indices = tf.tensor1d(
        Int32Array.from(order.subarray(start, start + batchSize)),
        'int32',
      );
      return mapBatch(all, (x) => tf.gather(x, indices));
    });
  }
}

function batchOf(model: Model, element: unknown, classWeight: unknown): Batch {
  const given = element as {xs?: unknown; ys?: unknown; sampleWeight?: unknown};
  if (given.xs == null || given.ys == null) {
    throw new Error(
      'A dataset must give objects of the form `{xs, ys}` or `{xs, ys, sampleWeight}`',
    );
  }
  const [xs, ys] = [listed('input', given.xs, model.inputNames), targetsOf(model, given.ys)];
  const sizes = [...xs, ...ys].map(({shape}) => shape[0]);
  if (new Set(sizes).size > 1) {
    throw new Error(`Batch size mismatch: the inputs and targets have ${sizes.join(', ')} samples`);
  }
  const weights = sampleWeightsOf(model, given.sampleWeight, sizes[0] ?? 0);
  return mapBatch(withClassWeights(model, {xs, ys, weights}, classWeight), tf.clone);
}

export async function* read(model: Model, data: Dataset | DatasetIterator, classWeight?: unknown) {
  const iterator = 'next' in data ? data : await data.iterator();
  for (let isDone = false; !isDone;) {
    const next = await iterator.next();
    const element = next.value as Record<string, tf.TensorContainer> | null;
    isDone = Boolean(next.done);
    if (element == null) continue;
    let batch;
    try {
      batch = tf.tidy(() => batchOf(model, element, classWeight));
    } finally {
      tf.dispose([element.xs, element.ys, element.sampleWeight]);
    }
    yield batch;
  }
}
