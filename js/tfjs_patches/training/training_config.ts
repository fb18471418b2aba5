// How `compile`'s options are saved and loaded. tfjs refuses the weights of losses and weighted
// metrics, and saves a metric that is the user's own function in a file that it can't load.
import type * as tf from '@tensorflow/tfjs';
import {camelCase, isRecord} from '../registry';
import {compilationOf, type CompileArgs, knownName} from './compile';
import {type Formula, layersModel, replaceMethods} from './internals';
import {own} from './own_optimizer';

/** Applies `f` to the names or functions within lists and dictionaries, and drops what it refuses. */
function mapNames(value: unknown, f: (name: string | Formula) => string | undefined): unknown {
  if (typeof value === 'string' || typeof value === 'function') return f(value as string | Formula);
  if (Array.isArray(value)) return value.map((x) => mapNames(x, f)).filter((x) => x !== undefined);
  if (!isRecord(value)) return value;
  if (typeof value.class_name === 'string') {
    throw new Error(`Unknown loss or metric ${value.class_name}: only names can be loaded`);
  }
  return Object.fromEntries(Object.entries(value).map(([key, x]) => [key, mapNames(x, f)]));
}

function savedName(metric: string | Formula): string | undefined {
  const name = knownName(metric);
  if (name === undefined) console.warn(`The metric '${(metric as Formula).name}' is not saved.`);
  return name?.replace(/([a-z\d])([A-Z])/g, '$1_$2').toLowerCase();
}

function saved(metrics: unknown): unknown {
  return mapNames(typeof metrics === 'object' ? metrics : [metrics ?? []].flat(), savedName);
}

export function mendTrainingConfig(): void {
  const getTrainingConfig = Reflect.get(layersModel, 'getTrainingConfig');
  const loadTrainingConfig = Reflect.get(layersModel, 'loadTrainingConfig');
  replaceMethods(layersModel, {
    getMetricIdentifiers() {
      return saved(this.metrics ?? {});
    },

    getTrainingConfig() {
      const {lossWeights, weightedMetrics} = compilationOf(this).args;
      return {
        ...getTrainingConfig.call(this),
        ...(lossWeights != null && {loss_weights: lossWeights}),
        ...(weightedMetrics != null && {weighted_metrics: saved(weightedMetrics)}),
      };
    },

    loadTrainingConfig(config: tf.io.TrainingConfig) {
      const [loss, metrics, weightedMetrics] = [
        config.loss,
        config.metrics,
        config.weighted_metrics,
      ].map((names) => mapNames(names, (name) => camelCase(name as string)));
      // tfjs is left to make the optimizer.
      const compile = ({optimizer}: CompileArgs) => {
        const args = {optimizer, loss, metrics, weightedMetrics, lossWeights: config.loss_weights};
        try {
          this.compile(args as CompileArgs);
        } catch (error) {
          (optimizer as tf.Optimizer).dispose();
          throw error;
        }
        own(this);
      };
      loadTrainingConfig.call({compile}, {optimizer_config: config.optimizer_config} as never);
    },
  });
}
