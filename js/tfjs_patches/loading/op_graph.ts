// A graph model that can never finish loads without complaint. Then a function that calls itself
// runs for ever, and a cycle of nodes gives `undefined`.
import * as tf from '@tensorflow/tfjs';

interface Node {
  name: string;
  op: string;
  input?: string[];
  attr?: Record<string, {func?: {name: string}}>;
}

interface GraphFunction {
  signature: {name: string; inputArg?: {name: string}[]};
  nodeDef?: Node[];
}

interface Graph {
  node?: Node[];
  library?: {function?: GraphFunction[]};
}

/** A name that needs itself, by way of others or not. */
function findCycle(needs: Map<string, string[]>): string | undefined {
  const isDone = new Map<string, boolean>();
  const stack = [...needs.keys()];
  for (let name = stack.at(-1); name !== undefined; name = stack.at(-1)) {
    if (isDone.has(name)) {
      isDone.set(stack.pop() as string, true);
      continue;
    }
    isDone.set(name, false);
    for (const need of needs.get(name) ?? []) {
      if (isDone.get(need) === false) return need;
      if (!isDone.has(need)) stack.push(need);
    }
  }
  return undefined;
}

function checkNodes(nodes: Node[], parameters: {name: string}[] = []): void {
  const nodeOf = (input: string) => input.replace(/^\^|:.*/gs, '');
  const names = new Set([...nodes, ...parameters].map(({name}) => name));
  const needs = new Map<string, string[]>();
  for (const {name, op, input} of nodes) {
    const inputs = (input ?? []).map(nodeOf);
    const absent = inputs.find((each) => !names.has(each));
    if (absent !== undefined) {
      throw new Error(`The graph, for node '${name}', needs a node '${absent}', but has none`);
    }
    // This op closes a loop of TensorFlow 1.
    if (op !== 'NextIteration') needs.set(name, inputs);
  }
  const cyclic = findCycle(needs);
  if (cyclic !== undefined) {
    throw new Error(`The graph has a cycle: node '${cyclic}' needs its own output`);
  }
}

function checkGraph({node, library}: Graph): void {
  if (!Array.isArray(node))
    throw new Error('The file has no list of nodes, so it is no graph model');
  checkNodes(node);
  const callees = new Map<string, string[]>();
  for (const {signature, nodeDef} of library?.function ?? []) {
    checkNodes(nodeDef ?? [], signature.inputArg);
    const attributes = (nodeDef ?? []).flatMap(({attr}) => Object.values(attr ?? {}));
    callees.set(
      signature.name,
      attributes.flatMap(({func}) => func?.name ?? []),
    );
  }
  const recursive = findCycle(callees);
  if (recursive !== undefined) throw new Error(`The graph's function '${recursive}' calls itself`);
}

type Load = (artifacts: tf.io.ModelArtifacts, weights: tf.NamedTensorMap) => boolean;

export function checkOpGraphs(): void {
  const prototype = tf.GraphModel.prototype as unknown as {loadWithWeightMap: Load};
  const load = prototype.loadWithWeightMap;
  prototype.loadWithWeightMap = function (artifacts, weights) {
    try {
      checkGraph(artifacts.modelTopology as Graph);
      return load.call(this, artifacts, weights);
    } catch (error) {
      tf.dispose(weights);
      throw error;
    }
  };
}
