// When a load fails, tfjs leaves all that it has made: the layers so far, or the whole model with its
// optimizer, and the weights that it decoded.
import * as tf from '@tensorflow/tfjs';
import {readingKeras} from '../layers';
import {layersPackage} from '../layers_package';
import {type FromConfig, replaceFromConfig} from '../registry';

/** What one load has made. */
interface Load {
  model?: tf.LayersModel;
  weights?: tf.NamedTensorMap;
}

/** Once tfjs has read a load's topology, it builds and decodes before anything else can run. */
let current: Load | undefined;

/** `start` has `begin` called as the topology is read. */
async function freeingOnFailure(start: (begin: () => void) => Promise<tf.LayersModel>) {
  const load: Load = {};
  try {
    return await start(() => (current = load));
  } catch (error) {
    load.model?.dispose();
    tf.dispose(load.weights);
    throw error;
  } finally {
    if (current === load) current = undefined;
  }
}

function announcing(handler: tf.io.IOHandler, begin: () => void): tf.io.IOHandler {
  if (!handler?.load) return handler;
  return {
    async load() {
      const artifacts = await handler.load!();
      const get = () => {
        begin();
        return artifacts.modelTopology;
      };
      return Object.create(artifacts, {modelTopology: {get}}) as tf.io.ModelArtifacts;
    },
  };
}

function handlerFor(source: string | tf.io.IOHandler, options: tf.io.LoadOptions): tf.io.IOHandler {
  if (typeof source !== 'string') return readingKeras(source);
  const [handler, ...rivals] = tf.io.getLoadHandlers(source, options);
  if (rivals.length > 0) throw new Error(`Found more than one load handler for URL '${source}'`);
  return handler ?? tf.io.http(source, options);
}

function freeingHalfBuilt(fromConfig: FromConfig): FromConfig {
  return (...args) => {
    const variables = () => Object.values(tf.engine().registeredVariables);
    const [load, older] = [current, new Set(variables())];
    // The models inside this one are not the load's.
    current = undefined;
    try {
      const model = fromConfig(...args);
      current = load;
      if (load) load.model ??= model as tf.LayersModel;
      return model;
    } catch (error) {
      tf.dispose(variables().filter((variable) => !older.has(variable)));
      throw error;
    }
  };
}

export function freeFailedLoads(): void {
  for (const name of ['Model', 'Functional', 'Sequential']) {
    replaceFromConfig(name, freeingHalfBuilt);
  }

  const {decodeWeights} = tf.io;
  const decodeWhole: typeof decodeWeights = (...args) => {
    const weights = tf.tidy(() => decodeWeights(...args));
    if (current) current.weights ??= weights;
    return weights;
  };
  Object.assign(tf.io, {decodeWeights: decodeWhole});

  const {loadLayersModel} = layersPackage;
  layersPackage.loadLayersModel = (source, options) =>
    freeingOnFailure((begin) =>
      loadLayersModel(announcing(handlerFor(source, options ?? {}), begin), options),
    );

  const {modelFromJSON} = tf.models;
  const fromJson: typeof modelFromJSON = (...args) =>
    freeingOnFailure((begin) => {
      begin();
      return modelFromJSON(...args);
    });
  Object.assign(tf.models, {modelFromJSON: fromJson});
}
