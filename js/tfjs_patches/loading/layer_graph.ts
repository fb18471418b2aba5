// tfjs connects a file's layers by trying them all again until none waits, which is for ever if the
// file has a cycle or names what isn't there. It also numbers a shared layer's calls as it happens
// to make them, and so can swap them.
import * as tf from '@tensorflow/tfjs';
import {type Config, type Entry, type FromConfig, registry, replaceFromConfig} from '../registry';
import {type LayerEntry, readWiring, type Source, type Wiring} from './wiring';

type Layer = tf.layers.Layer;

function makeLayer(entry: LayerEntry, customObjects: unknown, fastWeightInit: boolean): Layer {
  const {className, config} = entry;
  const known = [customObjects ?? {}, registry].find((table) => Object.hasOwn(table, className));
  if (!known) {
    throw new Error(
      `Unknown layer: ${className}. A class for it must be written in JavaScript, and given to ` +
        'tf.serialization.registerClass().',
    );
  }
  const [type, fromConfig] = Reflect.get(known, className) as Entry;
  config.customObjects = customObjects ?? {};
  const layer = fromConfig(type, config as Config, customObjects, fastWeightInit) as Layer;
  layer.setFastWeightInitDuringBuild(fastWeightInit);
  return layer;
}

/** Makes the calls that the outputs need, and returns the model's inputs and outputs. */
function connect(wiring: Wiring, layers: Map<string, Layer>): tf.SymbolicTensor[][] {
  const uses = [...wiring.layers.values()].flatMap(({calls}) => calls.flatMap((c) => c.inputs));
  const countsFromZero = new Set(
    [...uses, ...wiring.outputs].filter(({call}) => call === 0).map(({layer}) => layer),
  );
  const results = new Map<string, tf.SymbolicTensor[] | undefined>();

  const makeCall = ({layer: name, call}: Source): tf.SymbolicTensor[] => {
    const layer = layers.get(name) as Layer;
    const calls = wiring.layers.get(name)?.calls ?? [];
    if (calls.length === 0 && layer.inboundNodes[call])
      return layer.inboundNodes[call].outputTensors;
    // Most files count an inner model's own graph as its first call.
    const skipped = layer instanceof tf.LayersModel && !countsFromZero.has(name) ? 1 : 0;
    const planned = calls[call - skipped];
    if (!planned) throw new Error(`The model needs call ${call} of layer '${name}', but has none`);
    const inputs = planned.inputs.map(tensorOf);
    const result = layer.apply(inputs.length > 1 ? inputs : (inputs[0] ?? []), planned.options);
    return [result].flat() as tf.SymbolicTensor[];
  };

  const tensorOf = (source: Source): tf.SymbolicTensor => {
    const {layer, call, output} = source;
    const key = `${call} ${layer}`;
    if (!results.has(key)) results.set(key, undefined).set(key, makeCall(source));
    const tensors = results.get(key);
    if (!tensors) throw new Error(`The model has a cycle: layer '${layer}' needs its own output`);
    const tensor = tensors[output];
    if (tensor instanceof tf.SymbolicTensor) return tensor;
    throw new Error(`The model needs output ${output} of layer '${layer}', but has none`);
  };

  // In the file's order, in which little is still to be made, so that the recursion stays shallow.
  uses.forEach(tensorOf);
  return [wiring.inputs.map(tensorOf), wiring.outputs.map(tensorOf)];
}

const readGraph: FromConfig = (type, config, _, fastWeightInit = false) => {
  const wiring = readWiring(config);
  const layers = new Map<string, Layer>();
  for (const [name, {entry}] of wiring.layers) {
    layers.set(name, makeLayer(entry, config.customObjects, fastWeightInit));
  }
  const [inputs, outputs] = connect(wiring, layers);
  return new type({inputs, outputs, name: config.name});
};

export function connectLayersInOrder(): void {
  for (const name of ['Model', 'Functional']) replaceFromConfig(name, () => readGraph);
}
