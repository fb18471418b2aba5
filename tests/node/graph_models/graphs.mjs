// Writing small graph models by hand, and running them in Weft and in tfjs's own executor.
import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs';
import 'weft-node/backend';

/** The arguments of `tf.tensor`, so that each backend makes its own. */
export const floats = (values, shape) => [values, shape, 'float32'];
export const ints = (values, shape) => [values, shape, 'int32'];
export const flags = (values, shape) => [values, shape, 'bool'];
export const strings = (values, shape) => [values, shape, 'string'];

let seed = 1;
/** Seeded numbers between two bounds. */
export function noise(shape, low = -2, high = 2) {
  const draw = () => low + ((high - low) * (seed = (seed * 48271) % 2147483647)) / 2147483647;
  return floats(Array.from({length: tf.util.sizeFromShape(shape)}, draw), shape);
}

export const FLOAT = {type: 'DT_FLOAT'};
export const INT = {type: 'DT_INT32'};
export const func = (name) => ({func: {name}});
export const shapeOf = (...lengths) => ({shape: {dim: lengths.map((size) => ({size: `${size}`}))}});

function attribute(value) {
  if (Array.isArray(value)) {
    const items = value.map((each) => Object.entries(attribute(each))[0]);
    return {list: items.length > 0 ? {[items[0][0]]: items.map(([, item]) => item)} : {}};
  }
  if (typeof value === 'number') return Number.isInteger(value) ? {i: `${value}`} : {f: value};
  if (typeof value === 'string') return {s: btoa(value)};
  return typeof value === 'boolean' ? {b: value} : value;
}

export class Graph {
  nodes = [];
  functions = [];
  feeds = {};

  constructor(weights = {}, prefix = '') {
    Object.assign(this, {weights, prefix});
  }

  /** An input is a name, or the arguments of a constant. */
  add(op, inputs = [], attributes = {}, name = undefined) {
    const input = inputs.map((each) => (Array.isArray(each) ? this.constant(each) : each));
    const attr = Object.fromEntries(Object.entries(attributes).map(([k, v]) => [k, attribute(v)]));
    this.nodes.push({name: name ?? `${this.prefix}${op}_${this.nodes.length}`, op, input, attr});
    return this.nodes.at(-1).name;
  }

  constant(value, name = undefined, controls = []) {
    const node = this.add('Const', controls, {}, name);
    this.weights[node] = value;
    return node;
  }

  input(value, name = undefined) {
    const node = this.add('Placeholder', [], {}, name);
    this.feeds[node] = value;
    return node;
  }

  /** `write` is given the function's own graph and its parameters, and returns its results. */
  define(name, count, write) {
    const body = new Graph(this.weights, `${name}/`);
    const parameters = Array.from({length: count}, (_, i) => `${name}_in${i}`);
    const results = write(body, ...parameters);
    const outputs = results.map((_, i) => `${name}_out${i}`);
    const named = (names) => names.map((each) => ({name: each}));
    this.functions.push({
      signature: {name, inputArg: named(parameters), outputArg: named(outputs)},
      nodeDef: body.nodes,
      ret: Object.fromEntries(outputs.map((output, i) => [output, results[i]])),
    });
    return func(name);
  }

  get topology() {
    return {node: this.nodes, library: {function: this.functions}, versions: {producer: 1}};
  }

  async artifacts(more = {}) {
    const tensors = tensorsOf(this.weights);
    const {data, specs} = await tf.io.encodeWeights(tensors);
    tf.dispose(tensors);
    const json = structuredClone({modelTopology: this.topology, ...more});
    return {...json, weightSpecs: specs, weightData: data};
  }

  async load(more) {
    return tf.loadGraphModelSync(await this.artifacts(more));
  }
}

export function tensorsOf(named) {
  return Object.fromEntries(Object.entries(named).map(([name, it]) => [name, tf.tensor(...it)]));
}

/** The result of `f`, which must run no kernel through tfjs. */
export async function natively(f) {
  const engine = tf.engine();
  engine.runKernel = (name) => assert.fail(`tfjs's executor ran ${name}`);
  try {
    return await f();
  } finally {
    delete engine.runKernel;
  }
}

export function recordOf(tensor) {
  return {dtype: tensor.dtype, shape: tensor.shape, values: Array.from(tensor.dataSync())};
}

/** What tfjs's executor gives on its cpu backend, for each set of inputs. */
export async function tfjsResults(graph, outputs, feeds = [graph.feeds], more = {}) {
  await tf.setBackend('cpu');
  try {
    const results = [];
    for (const each of feeds) {
      const model = await graph.load(more);
      results.push([await model.executeAsync(tensorsOf(each), outputs)].flat().map(recordOf));
    }
    return results;
  } finally {
    await tf.setBackend('weft');
  }
}

export function assertClose(actual, expected) {
  const typesOf = (list) => list.map(({dtype, shape}) => ({dtype, shape}));
  assert.deepEqual(typesOf(actual), typesOf(expected));
  expected.forEach(({values}, i) =>
    values.forEach((wanted, k) => {
      const value = actual[i].values[k];
      const isClose = Math.abs(value - wanted) <= 1e-5 * Math.max(1, Math.abs(wanted));
      assert.ok(Object.is(value, wanted) || isClose, `output ${i}[${k}]: ${value}, not ${wanted}`);
    }),
  );
}

/** One model must give these results for each set of inputs in turn, and leave no tensor behind. */
export async function assertGives(graph, outputs, expected, feeds = [graph.feeds], more = {}) {
  const before = tf.memory().numTensors;
  const model = await graph.load(more);
  // tfjs runs an initializer only through executeAsync.
  for (const method of ['executeAsync', 'execute']) {
    for (const [i, each] of feeds.entries()) {
      const inputs = tensorsOf(each);
      const run = () => model[method]({...inputs}, outputs);
      if (model.initializer) tf.dispose(await model.executeAsync({...inputs}, outputs));
      const results = [await natively(run)].flat();
      assertClose(results.map(recordOf), expected[i]);
      tf.dispose([inputs, results]);
    }
  }
  model.dispose();
  if (!model.initializer) assert.equal(tf.memory().numTensors, before);
}

export async function assertAgrees(graph, outputs, feeds, more) {
  await assertGives(graph, outputs, await tfjsResults(graph, outputs, feeds, more), feeds, more);
}

/** The same as `tfjsResults` gives, from the arguments of `tf.tensor`. */
export function recordsOf(...values) {
  return tf.tidy(() => values.map((value) => recordOf(tf.tensor(...value))));
}

// tfjs advises `execute` wherever a graph has no control flow.
const {warn} = console;
console.warn = (text) => /model\.execute\(\) instead|Hi, looks like/.test(text) || warn(text);
