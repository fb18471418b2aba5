// Given a file with no weights, tfjs makes all that it describes, so 200 bytes can take gigabytes.
import * as tf from '@tensorflow/tfjs';
import {type Class, type Layer, patch} from '../classes';

/** The bytes of weights that such a file may ask for, by the length of its topology. */
const [SMALL_FILE, FOR_SMALL_FILE, FOR_EACH_FURTHER_BYTE] = [1024, 10e6, 1e6];

/** What the model that is being loaded may take, and has taken. */
let budget: {limit: number; spent: number} | undefined;

/** The loader reads the topology, and then builds the model before anything else can run. */
export function withWeightBudget(artifacts: tf.io.ModelArtifacts): tf.io.ModelArtifacts {
  const {modelTopology, weightData} = artifacts;
  if (weightData != null || modelTopology == null) return artifacts;
  const further = Math.max(0, JSON.stringify(modelTopology).length - SMALL_FILE);
  return {
    ...artifacts,
    get modelTopology() {
      budget = {limit: FOR_SMALL_FILE + FOR_EACH_FURTHER_BYTE * further, spent: 0};
      queueMicrotask(() => (budget = undefined));
      return modelTopology;
    },
  };
}

function spend(layer: Layer, shape: tf.Shape): void {
  if (budget === undefined) return;
  budget.spent += 4 * tf.util.sizeFromShape(shape as number[]);
  if (budget.spent <= budget.limit) return;
  throw new Error(
    `With layer '${layer.name}', the model's weights pass ${budget.limit / 1e6} MB, the limit for ` +
      'so small a file that has none. Build the model in code, or with tf.models.modelFromJSON',
  );
}

export function keepToWeightBudget(): void {
  patch(
    'Layer',
    (Original: Class) =>
      class extends Original {
        override addWeight(...args: Parameters<Layer['addWeight']>) {
          spend(this, args[1]);
          return super.addWeight(...args);
        }
      },
  );
}
