// How a model file says which layer is called on which. tfjs spins for ever if `inbound_nodes` lacks
// a level of nesting, and can't read a model's inputs or outputs from a dictionary.
import {camelCase, isRecord} from '../registry';

/** An output of one of a layer's calls. */
export interface Source {
  layer: string;
  call: number;
  output: number;
}

export interface Call {
  inputs: Source[];
  options: Record<string, unknown>;
}

export interface LayerEntry {
  name: string;
  className: string;
  config: Record<string, unknown>;
  inboundNodes?: unknown;
}

export interface Wiring {
  layers: Map<string, {entry: LayerEntry; calls: Call[]}>;
  inputs: Source[];
  outputs: Source[];
}

type Triple = [string, number, number, unknown?];

const isTriple = (value: unknown): value is Triple =>
  Array.isArray(value) && typeof value[0] === 'string' && typeof value[1] === 'number';

/** Every source within lists and dictionaries, in order. */
function sourcesIn(value: unknown): Source[] {
  if (isTriple(value)) return [{layer: value[0], call: value[1], output: value[2]}];
  if (typeof value !== 'object' || value === null) return [];
  return Object.values(value).flatMap(sourcesIn);
}

function readCall(name: string, node: unknown): Call {
  const triples = isTriple(node) ? [node] : node;
  if (!Array.isArray(triples) || !triples.every(isTriple)) {
    throw new Error(`Layer '${name}' has a damaged inbound node: ${JSON.stringify(node)}`);
  }
  const last = triples.at(-1)?.[3];
  const options = isRecord(last) ? last : {};
  const given = Object.keys(options).find((key) => sourcesIn(options[key]).length > 0);
  if (given !== undefined) {
    throw new Error(`Layer '${name}' is given a tensor as '${given}', which is not supported`);
  }
  return {inputs: sourcesIn(triples), options};
}

function checkEntries(layers: unknown): asserts layers is LayerEntry[] {
  if (!Array.isArray(layers)) throw new Error("The model's 'layers' is not a list");
  const names = new Set<unknown>();
  layers.forEach((entry: unknown, i) => {
    if (!isRecord(entry) || typeof entry.name !== 'string' || !isRecord(entry.config)) {
      throw new Error(`The model's layer ${i} lacks a name or a config`);
    }
    if (names.has(entry.name)) throw new Error(`The model has two layers named '${entry.name}'`);
    names.add(entry.name);
  });
}

export function readWiring({layers, inputLayers, outputLayers}: Record<string, unknown>): Wiring {
  checkEntries(layers);
  // Names that lie within dictionaries come in camel case.
  const named = new Map<string, LayerEntry | undefined>();
  for (const entry of layers) {
    const key = camelCase(entry.name);
    named.set(key, named.has(key) ? undefined : entry);
  }
  for (const entry of layers) named.set(entry.name, entry);
  const resolve = (source: Source, user: string): Source => {
    const layer = named.get(source.layer)?.name;
    if (layer === undefined)
      throw new Error(`${user} needs a layer '${source.layer}', but has none`);
    return {...source, layer};
  };

  const recalled = new Set(
    sourcesIn([outputLayers, layers.map((entry) => entry.inboundNodes)])
      .filter(({call}) => call > 0)
      .map(({layer}) => layer),
  );
  const callsOf = (entry: LayerEntry): Call[] => {
    const {name, inboundNodes} = entry;
    let nodes = [inboundNodes ?? []].flat() as unknown[];
    // Short of a level, a list is of one call's inputs, unless a later call is referred to.
    const isOneCall = nodes.length > 0 && nodes.every(isTriple) && !recalled.has(name);
    if (isOneCall || isTriple(nodes)) nodes = [nodes];
    return nodes
      .filter((node) => !Array.isArray(node) || node.length > 0)
      .map((node) => readCall(name, node))
      .map(({inputs, options}) => ({
        inputs: inputs.map((source) => resolve(source, `The model, for layer '${name}',`)),
        options,
      }));
  };

  const wired = new Map(layers.map((entry) => [entry.name, {entry, calls: callsOf(entry)}]));
  const [inputs, outputs] = [inputLayers, outputLayers].map((ends) =>
    sourcesIn(ends).map((source) => resolve(source, 'The model')),
  ) as [Source[], Source[]];
  if (outputs.length === 0) throw new Error("The model has no 'output_layers'");

  // A Set's loop reaches what is added to it meanwhile.
  const needed = new Set([...inputs, ...outputs].map(({layer}) => layer));
  for (const name of needed) {
    for (const {inputs} of wired.get(name)?.calls ?? []) inputs.forEach((s) => needed.add(s.layer));
  }
  return {layers: new Map([...wired].filter(([name]) => needed.has(name))), inputs, outputs};
}
