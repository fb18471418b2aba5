// The parts of a model that tfjs's types keep to themselves.
import * as tf from '@tensorflow/tfjs';

export type Tensors = tf.Tensor | tf.Tensor[] | Record<string, tf.Tensor>;
export type Formula = (targets: tf.Tensor, outputs: tf.Tensor) => tf.Tensor;

export interface Model extends Omit<tf.LayersModel, never> {
  optimizer_?: tf.Optimizer;
  isOptimizerOwned: boolean;
  isTraining: boolean;
  collectedTrainableWeights: tf.LayerVariable[];
  feedOutputNames: string[];
  feedOutputShapes: tf.Shape[];
  feedLossFns: Formula[];
  /** The graph that does a `Sequential`'s work. */
  model?: Model;
  checkTrainableWeightsConsistency(): void;
  getDedupedMetricsNames(): string[];
  getTrainingConfig(): Record<string, unknown>;
  getMetricIdentifiers(): unknown;
  standardizeUserDataXY(x: Tensors, y: Tensors, _: boolean, batchSize?: number): tf.Tensor[][];
}

export const layersModel = tf.LayersModel.prototype as unknown as Model;
export const sequential = tf.Sequential.prototype as unknown as Model;

export function replaceMethods(prototype: Model, methods: object & ThisType<Model>): void {
  Object.assign(prototype, methods);
}

/** An option's value for each output. It is given as one for all, as a list, or by their names. */
export function perOutput<T>(
  option: string,
  value: unknown,
  names: string[],
  isOne: (value: unknown) => boolean,
): (T | undefined)[] {
  if (value == null || isOne(value)) return names.map(() => (value ?? undefined) as T);
  const given = value as Record<string, T | null>;
  if (Array.isArray(value) && value.length > 0) {
    if (value.length === names.length) return names.map((_, i) => given[i] ?? undefined);
    throw new Error(
      `${option} has ${value.length} entries, but the outputs are ${names.join(', ')}`,
    );
  }
  const unknown = Object.keys(value).find((name) => !names.includes(name));
  if (typeof value === 'object' && unknown === undefined) {
    return names.map((name) => given[name] ?? undefined);
  }
  const entry = JSON.stringify(unknown ?? value);
  throw new Error(`Unknown entry in ${option}: ${entry}. The outputs are ${names.join(', ')}`);
}

export function expectCount(option: string, value: number | undefined): void {
  if (value == null || (Number.isInteger(value) && value > 0)) return;
  throw new Error(`${option} is required to be a positive integer, but got ${value}`);
}
