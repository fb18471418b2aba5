// tfjs can't read how Keras 3 writes a model's inputs and the connections between its layers.
import {type Options, toList} from '../classes';
import {refuse} from '../options';
import {entriesIn, type Entry, isEntry, whenFromKeras} from './keras_files';

type Source = [layer: string, node: number, output: number];

interface Call {
  args: unknown[];
  kwargs?: Options;
}

const isCall = (node: unknown): node is Call => Array.isArray((node as Call | null)?.args);
const isModel = ({class_name: name}: Entry) => ['Functional', 'Sequential'].includes(name);
const isOp = ({module}: Entry) => /^keras\.(src\.)?ops\b/.test(module ?? '');
const makesMask = (entry: Entry) =>
  entry.class_name === 'Masking' || entry.config.mask_zero === true;

function sourcesIn(value: unknown): Source[] {
  return entriesIn(value)
    .filter((entry) => entry.class_name === '__keras_tensor__')
    .map((tensor) => tensor.config.keras_history as Source);
}

/** A model's inputs or outputs: one, a list or a dictionary. */
function endsIn(value: unknown): Source[] {
  if (Array.isArray(value) && typeof value[0] === 'string') return [value as Source];
  return typeof value === 'object' && value ? Object.values(value).flatMap(endsIn) : [];
}

function rewriteGraph({config}: Entry): void {
  const layers = toList(config.layers).filter(isEntry);
  if (!layers.some((layer) => layer.inbound_nodes?.some(isCall))) return;
  const named = new Map(layers.map((layer) => [layer.name, layer]));
  const is = (test: (layer: Entry) => boolean, name: string) =>
    named.has(name) && test(named.get(name)!);
  const hasMasks = entriesIn(layers).some(makesMask);

  // In tfjs, a nested model's first node is its own graph.
  const shift = ([name, node, output]: Source) => [name, node + Number(is(isModel, name)), output];
  const rewriteCall = (layer: Entry, {args, kwargs = {}}: Call) => {
    // Masks travel with the tensors here, and in Keras 3 the model's `training` overrides a layer's.
    const {mask, initial_state: states, ...rest} = kwargs;
    delete rest.training;
    if (!sourcesIn(mask).every(([name]) => hasMasks && is(isOp, name))) {
      refuse(layer.class_name, 'mask', {}, 'A mask must come from an Embedding or a Masking');
    }
    const others = Object.keys(rest).find((key) => sourcesIn(rest[key]).length > 0);
    if (others) refuse(layer.class_name, others, {}, 'Tensors must be positional arguments');
    return sourcesIn([args, states]).map((source) => [...shift(source), rest]);
  };

  config.input_layers = endsIn(config.input_layers);
  // Here Keras counts a functional model's own node, but not a sequential one's.
  const outputs = endsIn(config.output_layers);
  config.output_layers = outputs.map((end) =>
    named.get(end[0])?.class_name === 'Functional' && end[1] > 0 ? end : shift(end),
  );

  // The ops that only compute masks go. Any other stays, and is refused as an unknown layer.
  const used = new Set(outputs.map(([name]) => name));
  for (const layer of layers.filter((layer) => !isOp(layer))) {
    const calls = (layer.inbound_nodes ?? []).filter(isCall);
    for (const [name] of sourcesIn(calls.map((call) => call.args))) used.add(name);
    layer.inbound_nodes = calls.map((call) => rewriteCall(layer, call));
  }
  config.layers = layers.filter((layer) => !isOp(layer) || used.has(layer.name!));
}

export function readKeras3Graphs(): void {
  whenFromKeras('Functional', rewriteGraph);
}
