// A layers model's `save` copies every weight twice before its handler sees any, and with the
// optimizer's state three times. A save to files has no need to: the addon writes from the tensors.
import * as tf from '@tensorflow/tfjs';
import {NodeFileSystem} from '../../node/file_system';
import {currentStore} from '../../core/weft_backend';
import type {Store} from '../../core/wire';

interface NamedWeight {
  name: string;
  tensor: tf.Tensor;
}

/** What tfjs's types keep to themselves. */
interface ModelInternals {
  getNamedWeights(config?: tf.io.SaveConfig): NamedWeight[];
  getTrainingConfig(): tf.io.TrainingConfig;
}

/** The handler, if it is ours and no subclass wants to see the bytes. */
function fileHandlerFor(destination: tf.io.IOHandler | string): NodeFileSystem | undefined {
  const [handler, rival] =
    typeof destination === 'string' ? tf.io.getSaveHandlers(destination) : [destination];
  const isOurs = handler instanceof NodeFileSystem && handler.save === NodeFileSystem.prototype.save;
  return isOurs && rival === undefined ? handler : undefined;
}

async function saveTensors(
  model: tf.LayersModel,
  handler: NodeFileSystem,
  store: Store,
  config?: tf.io.SaveConfig,
): Promise<tf.io.SaveResult> {
  const internals = model as unknown as ModelInternals;
  const weightSpecs: tf.io.WeightsManifestEntry[] = [];
  const held: tf.Tensor[] = [];
  // A clone shares its memory, and keeps today's value if training goes on meanwhile.
  const hold = (weights: NamedWeight[], group?: 'optimizer') => {
    for (const {name, tensor} of weights) {
      weightSpecs.push({name, shape: tensor.shape, dtype: tensor.dtype, group});
      held.push(tf.keep(tensor.clone()));
    }
  };

  try {
    const hasOptimizer = config?.includeOptimizer && model.optimizer != null;
    const artifacts: tf.io.ModelArtifacts = {
      modelTopology: model.toJSON(null, false),
      format: 'layers-model',
      generatedBy: `TensorFlow.js tfjs-layers v${tf.version['tfjs-layers']}`,
      convertedBy: null,
      trainingConfig: hasOptimizer ? internals.getTrainingConfig() : undefined,
      userDefinedMetadata: model.getUserDefinedMetadata(),
      weightSpecs,
    };
    hold(internals.getNamedWeights(config));
    if (hasOptimizer) hold(await model.optimizer.getWeights(), 'optimizer');
    return await handler.saveFrom(artifacts, () => held.map((tensor) => store.handleOf(tensor)));
  } finally {
    tf.dispose(held);
  }
}

export function saveWithoutCopies(): void {
  const save = Reflect.get(tf.LayersModel.prototype, 'save');
  tf.LayersModel.prototype.save = async function (this: tf.LayersModel, destination, config) {
    const [handler, store] = [fileHandlerFor(destination), currentStore()];
    if (handler === undefined || store === undefined) return save.call(this, destination, config);
    return saveTensors(this, handler, store, config);
  };
}
