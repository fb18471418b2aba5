// How a graph model behaves when Weft runs it whole: when it returns, and what stays as in tfjs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import {once} from 'node:events';
import {test} from 'node:test';
import {setImmediate} from 'node:timers/promises';
import * as tf from '@tensorflow/tfjs';
import {passes} from 'weft-node/backend';
import {makeFolder} from '../folder.mjs';
import {FLOAT, floats, Graph, ints, natively, noise, shapeOf, strings} from './graphs.mjs';
import {runScript} from '../script.mjs';

/** y = relu(x * w) + 1, and z = sum(y), with a signature. */
function smallModel() {
  const graph = new Graph();
  graph.add('Placeholder', [], {dtype: FLOAT, shape: shapeOf(-1, 2)}, 'x');
  graph.add('Mul', ['x', graph.constant(floats([2, -3]), 'w')], {}, 'scaled');
  graph.add('AddV2', [graph.add('Relu', ['scaled']), floats(1)], {}, 'y');
  graph.add('Sum', ['y', ints([0, 1])], {}, 'z');
  const outputs = {scores: {name: 'y:0'}, total: {name: 'z:0'}};
  return graph.load({signature: {inputs: {image: {name: 'x:0'}}, outputs}});
}

/** It multiplies a matrix by itself again and again, so that JavaScript gets ahead of it. */
function slowGraph() {
  const graph = new Graph();
  let y = graph.input(noise([1]), 'x');
  for (let i = 0; i < 12; i++) y = graph.add('Tanh', [graph.add('MatMul', [y, 'x'])]);
  return graph;
}
const large = () => tf.fill([96, 96], 0.5);

/** A graph that counts up to its input, or for ever if that is negative. */
function countingGraph() {
  const graph = new Graph();
  const cond = graph.define('more', 2, (f, i, limit) => [f.add('NotEqual', [i, limit])]);
  const body = graph.define('step', 2, (f, i, limit) => [f.add('AddV2', [i, floats(1)]), limit]);
  graph.add('While', [floats(0), graph.input(floats(0))], {cond, body});
  return graph;
}

/** How often the event loop goes round before a promise is settled. */
async function turnsUntil(promise) {
  let [turns, isDone] = [0, false];
  const done = promise.finally(() => (isDone = true));
  for (; !isDone; turns++) await setImmediate();
  await done;
  return turns;
}

const values = (tensors) => [tensors].flat().map((tensor) => tensor.arraySync());

test("inputs and outputs answer to tfjs's names, and any node can be fed or read", async () => {
  const model = await smallModel();
  const x = tf.tensor([[1, 1]]);
  const run = async (...args) => values(await natively(() => model.execute(...args)));
  assert.deepEqual(values(await natively(() => model.predict(x))), [[[3, 1]], 4]);
  assert.deepEqual(await run({image: x}, 'total'), [4]);
  assert.deepEqual(await run({'x:0': x}, ['z', 'scaled', 'z:0', 'w', 'x']), [4, [[2, -3]], 4, [2, -3], [[1, 1]]]);
  assert.deepEqual(await run({scaled: x}, 'y'), [[[2, 2]]]);
  assert.throws(() => model.execute({x}, 'q'), /The output 'q' is not found in the graph/);
  assert.throws(() => model.execute({w: x}, 'y'), /Missing the following inputs: \[x\]/);
  assert.throws(() => model.execute(x.toInt()), /must be float32, but was int32/);
  assert.throws(() => model.execute({scaled: tf.ones([3])}, 'z'), /node 'z' \(Sum\)/);
  await assert.rejects(model.executeAsync({scaled: tf.ones([3])}, 'z'), /node 'z' \(Sum\)/);
});

/** Source code that loads a graph as a constant of this name. */
async function loading(name, graph, more) {
  const {weightData, ...artifacts} = await graph.artifacts(more);
  return `const ${name} = converter.loadGraphModelSync({...${JSON.stringify(artifacts)},
    weightData: new Uint8Array([${new Uint8Array(weightData)}]).buffer});`;
}

test('behind a run that never ends, calls still return and the event loop goes on', async () => {
  const script = `const tf = require('weft-node'), converter = tf;
    ${await loading('endless', countingGraph())} ${await loading('model', slowGraph())}
    endless.executeAsync(tf.scalar(-1));
    setImmediate(() => {
      const best = model.predict(tf.ones([5, 5])).softmax().argMax(1);
      Promise.race([best.data(), model.executeAsync(tf.ones([2, 2]))]).then(() => console.log('too soon'));
      setTimeout(() => { console.log(best.shape, best.dtype); process.exit(); }, 50);
    });`;
  assert.equal(runScript(script), '[ 5 ] int32\n');
});

/** What each call returns while another run never ends, so that it can't have waited for its own. */
function typesGivenAtOnce(setup, calls) {
  return loading('endless', countingGraph()).then((endless) => runScript(`
    const tf = require('weft-node'), converter = tf; ${endless}
    (async () => {
      ${setup}
      endless.execute(tf.scalar(-1));
      console.log([${calls}].flat().map((y) => y.dtype + JSON.stringify(y.shape)).join(' '));
      process.exit();
    })();`));
}

test('execute returns at once on loops, lists, branches, tables and random numbers', async () => {
  const [graph, item] = [new Graph(), ints([2])];
  const types = {key_dtype: {type: 'DT_STRING'}, value_dtype: FLOAT};
  const initializer = new Graph(graph.weights, 'init/');
  initializer.add('LookupTableImportV2', [initializer.add('HashTableV2', [], types, 'table'), strings(['a']), noise([1, 2])]);
  const x = graph.add('LookupTableFindV2', [graph.add('HashTableV2', [], types, 'table'), graph.input(strings([]), 'words'), floats([0, 0])]);
  const cond = graph.define('more', 4, (f, i) => [f.add('Less', [i, ints(3)])]);
  const body = graph.define('step', 4, (f, i, sum, steps, seen) => {
    const next = f.add('AddV2', [sum, f.add('TensorListGetItem', [steps, i, item])]);
    return [f.add('AddV2', [i, ints(1)]), next, f.add('Identity', [steps]), f.add('TensorListSetItem', [seen, i, next])];
  });
  const lists = [graph.add('TensorListFromTensor', [x, item]), graph.add('TensorListReserve', [item, ints(3)])];
  const loop = graph.add('While', [ints(0), floats([0, 0]), ...lists], {cond, body});
  const [then_branch, else_branch] = ['ArgMax', 'ArgMin'].map((op) => graph.define(op, 1, (f, a) => [f.add(op, [a, ints(1)])]));
  const outputs = [
    graph.add('TensorListStack', [`${loop}:3`, item]),
    graph.add('If', [graph.add('Greater', [graph.add('Sum', [x, ints([0, 1])]), floats(0)]), x], {then_branch, else_branch}),
    graph.add('RandomUniform', [ints([4])]),
  ];
  const setup = await loading('model', graph, {modelInitializer: initializer.topology});
  const call = `model.execute(tf.tensor(['a', 'b', 'a']), ${JSON.stringify(outputs)})`;
  // tfjs runs an initializer only through executeAsync.
  const started = `${setup} await ${call.replace('execute', 'executeAsync')};`;
  assert.equal(await typesGivenAtOnce(started, call), 'float32[3,2] int32[3] float32[4]\n');
});

test('execute waits for a shape that a loop changes, or that follows from what it counts', async () => {
  const graph = new Graph();
  const cond = graph.define('more', 3, (f, i, limit) => [f.add('Less', [i, limit])]);
  const step = (name, change) => graph.define(name, 3, (f, i, limit, x) => [f.add('AddV2', [i, ints(1)]), limit, change(f, x)]);
  const limit = graph.input(ints(0));
  const loop = (x, body) => `${graph.add('While', [ints(0), limit, x], {cond, body})}:2`;
  const doubled = loop(floats([1]), step('double', (f, x) => f.add('Tile', [x, ints([2])])));
  const counted = loop(ints([1]), step('count', (f, x) => f.add('AddV2', [x, x])));
  const list = graph.add('TensorListFromTensor', [ints([[1]]), ints([1])]);
  const changed = loop(list, step('set', (f, x) => f.add('TensorListSetItem', [x, ints(0), ints([8])])));
  const lengths = [counted, graph.add('TensorListGetItem', [changed, ints(0), ints([1])])];
  const outputs = [doubled, ...lengths.map((shape) => graph.add('Fill', [shape, floats(1)]))];
  const model = await graph.load();
  for (const output of outputs) {
    const shapes = [0, 3].map((count) => model.execute(tf.scalar(count, 'int32'), output).arraySync().length);
    assert.deepEqual(shapes, [1, 8], output);
  }
});

test('ops that wait behind a model give what they would have', async () => {
  const [model, x] = [await slowGraph().load(), tf.randomNormal([96, 96], 0, 0.1, 'float32', 1)];
  const follow = (y) => [y.softmax().argMax(1), ...tf.split(y.add(x), 2), y.gather([3]).topk(2).values];
  const queued = tf.tidy(() => follow(model.predict(x)));
  const read = await Promise.all(queued.map((tensor) => tensor.array()));
  assert.deepEqual(read, values(follow(await model.executeAsync(x))));
});

test('calls finish in their order, each with its own result', async () => {
  const model = await countingGraph().load();
  const finished = [];
  const limits = [300, 2, 100, 0, 7];
  const count = async (limit) => finished.push((await model.executeAsync(tf.scalar(limit))).arraySync());
  await Promise.all(limits.map(count));
  assert.deepEqual(finished, limits);
});

test('an error that only values cause is thrown when the result is read', async () => {
  const graph = new Graph();
  graph.add('Gather', [floats([1, 2]), graph.input(ints([0]))], {}, 'pick');
  const model = await graph.load();
  const y = model.predict(tf.tensor([5], [1], 'int32'));
  await assert.rejects(async () => y.neg().data(), /node 'pick' \(Gather\).*5/);
  assert.throws(() => y.dataSync(), /node 'pick' \(Gather\).*5/);
  await tf.time(() => tf.scalar(1));
  y.dispose();
  assert.deepEqual(model.predict(tf.tensor([1], [1], 'int32')).arraySync(), [2]);
});

test('tidy and dispose free everything, even before the work is done', async () => {
  const graph = slowGraph();
  const held = () => [tf.memory().numTensors, tf.memory().numBytesStored];
  const before = held();
  const model = await graph.load();
  const y = tf.tidy(() => [model.predict(large()), model.predict(large())][1]);
  const x = large();
  const later = model.executeAsync(x);
  tf.dispose(x);
  model.dispose();
  assert.equal((await y.data())[0], 1);
  tf.dispose([y, await later]);
  assert.deepEqual(held(), before);
});

test('gradients, profiles, registered ops and new weights work as before', async () => {
  const model = await smallModel();
  const x = tf.tensor([[1, -1]]);
  assert.deepEqual(tf.grad((at) => model.execute(at, 'z'))(x).arraySync(), [[2, -3]]);
  assert.deepEqual((await tf.profile(() => model.predict(x))).kernelNames.slice(0, 2), ['Multiply', 'Relu']);
  assert.equal(model.execute(x, 'z').arraySync(), 7);
  model.weights.w = [tf.tensor([6, 5])];
  assert.equal(model.execute(x, 'z').arraySync(), 8);

  tf.registerOp('Relu', ({inputs}) => inputs[0].mul(10));
  const replaced = await smallModel();
  tf.deregisterOp('Relu');
  assert.deepEqual(model.execute(x, 'y').arraySync(), [[7, 1]]);
  tf.registerOp('Relu', ({inputs}) => inputs[0].mul(10));
  assert.deepEqual(replaced.execute(x, 'y').arraySync(), [[21, 31]]);
  tf.deregisterOp('Relu');
});

test('passes and tf.time see the work of a model', async () => {
  const [model, x] = [await slowGraph().load(), large()];
  assert.ok(passes(() => model.predict(x)).length >= 12);
  let y;
  await tf.time(() => (y = model.predict(x)));
  assert.ok((await turnsUntil(y.data())) <= 1);
});

test('a graph runs natively however tfjs was imported, and a worker may end amid a run', async () => {
  const load = await loading('model', countingGraph());
  // tfjs's own executor refuses a loop in execute.
  const count = `${load} console.log(model.execute(tf.scalar(3)).arraySync());`;
  const core = "const tf = require('@tensorflow/tfjs-core');";
  const whole = "const tf = require('weft-node'), converter = tf;";
  for (const imports of [
    whole,
    `require('weft-node/backend'); ${core} const converter = require('@tensorflow/tfjs-converter');`,
    `const tf = require('@tensorflow/tfjs/dist/tf.js'), converter = tf; require('weft-node/backend');`,
  ]) {
    assert.match(runScript(`console.warn = () => {}; ${imports} ${count}`), /^3\n$/);
  }
  const endless = `${whole} ${load} model.executeAsync(tf.scalar(-1));`;
  const inWorker = `${endless} require('node:worker_threads').parentPort.postMessage(0);`;
  const parent = `const worker = new (require('node:worker_threads').Worker)(${JSON.stringify(inWorker)}, {eval: true});
    worker.on('message', () => worker.terminate().then(() => console.log('ended')));`;
  assert.equal(runScript(parent), 'ended\n');
});

/** A field of a protocol buffer: a small number, or else bytes. */
function field(number, ...parts) {
  if (typeof parts[0] === 'number') return Buffer.from([number << 3, parts[0]]);
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const length = bytes.length < 128 ? [bytes.length] : [(bytes.length & 127) | 128, bytes.length >> 7];
  return Buffer.from([(number << 3) | 2, ...length, ...bytes]);
}

/** An ONNX file with squares = x * x of floats, and doubled = ids + ids of int64. */
function onnxFile() {
  const node = (op, input, output) => field(1, field(1, input), field(1, input), field(2, output), field(4, op));
  const value = (side, name, type) =>
    field(side, field(1, name), field(2, field(1, field(1, type), field(2, field(1, field(1, 2))))));
  const nodes = [node('Mul', 'x', 'squares'), node('Add', 'ids', 'doubled')];
  const values = [value(11, 'x', 1), value(11, 'ids', 7), value(12, 'squares', 1), value(12, 'doubled', 7)];
  return Buffer.concat([field(1, 8), field(7, ...nodes, ...values), field(8, field(2, 17))]);
}

test('loadGraphModel takes an ONNX file, from disk or from a server', async (t) => {
  const file = `${makeFolder(t)}/model.onnx`;
  fs.writeFileSync(file, onnxFile());
  const server = http.createServer((_, response) => response.end(onnxFile())).listen(0, '127.0.0.1');
  t.after(() => server.close().closeAllConnections());
  await once(server, 'listening');
  for (const url of [`file://${file}`, `http://127.0.0.1:${server.address().port}/model.onnx?v=2`]) {
    const model = await tf.loadGraphModel(url);
    assert.deepEqual(model.inputs[1], {name: 'ids', shape: [2], dtype: 'int32'});
    const [x, ids] = [tf.tensor([3, -4]), tf.tensor([1, 2], [2], 'int32')];
    assert.deepEqual(values(model.predict([x, ids])), [[9, 16], [2, 4]]);
    assert.equal((await model.executeAsync({ids}, 'doubled')).dtype, 'int32');
    assert.deepEqual(tf.grad((at) => model.predict([at, ids])[0].sum())(x).arraySync(), [6, -8]);
    assert.throws(() => model.predict([tf.ones([3]), ids]), /input 'x'.*\[2\].*\[3\]/);
    await assert.rejects(model.executeAsync({ids: tf.fill([2], 2 ** 30, 'int32')}, 'doubled'), /int32 can't hold/);
    assert.throws(() => model.execute({x}), /no value was given for its input 'ids'/);
    model.dispose();
    assert.throws(() => model.predict([x, ids]), /disposed/);
  }
  fs.writeFileSync(file, onnxFile().subarray(0, 40));
  await assert.rejects(tf.loadGraphModel(`file://${file}`), /model\.onnx/);
});

test("ONNX's loops and branches return at once too, and a seed's numbers are not used up", async (t) => {
  const node = (op, inputs, output, ...attributes) =>
    field(1, ...inputs.map((name) => field(1, name)), field(2, output), field(4, op), ...attributes);
  const names = (side, ...list) => list.map((name) => field(side, field(1, name)));
  const graph = (name, ...parts) => field(5, field(1, name), field(6, ...parts), Buffer.from([0xa0, 1, 5]));
  const branch = (name, op) => graph(name, node(op, ['sum'], name), ...names(12, name));
  const seed = field(5, field(1, 'seed'), Buffer.from([0x15, 0, 0, 0x80, 0x3f, 0xa0, 1, 1]));
  const input = (name, type) => field(11, field(1, name), field(2, field(1, field(1, type))));
  const body = graph('body', node('Add', ['a', 'x'], 'b'), ...names(11, 'i', 'on', 'a'), ...names(12, 'on', 'b'));
  const nodes = [
    node('Loop', ['n', 'p', 'x'], 'sum', body),
    node('If', ['p'], 'y', branch('then_branch', 'Neg'), branch('else_branch', 'Abs')),
    node('RandomUniformLike', ['x'], 'noise', seed),
  ];
  const whole = field(7, ...nodes, input('n', 7), input('p', 9), input('x', 1), ...names(12, 'y', 'noise'));
  const url = `file://${makeFolder(t)}/model.onnx`;
  fs.writeFileSync(new URL(url), Buffer.concat([field(1, 8), whole, field(8, field(2, 17))]));

  const inputs = [tf.scalar(2, 'int32'), tf.scalar(true), tf.tensor([1, 2])];
  const [first, second] = [await tf.loadGraphModel(url), await tf.loadGraphModel(url)];
  const results = values(first.execute(inputs));
  assert.deepEqual(results, [[-3, -6], values(await second.executeAsync(inputs))[1]]);
  const call = "model.execute([tf.scalar(2, 'int32'), tf.scalar(true), tf.ones([3])])";
  assert.equal(await typesGivenAtOnce(`const model = await tf.loadGraphModel('${url}');`, call), 'float32[3] float32[3]\n');
});

test('a kernel that the program has replaced is run', async (t) => {
  const model = await smallModel();
  const score = () => model.execute(tf.tensor([[1, 1]]), 'y').arraySync();
  assert.deepEqual(score(), [[3, 1]]);
  const own = tf.getKernel('Relu', tf.getBackend());
  t.after(() => tf.registerKernel(own));
  tf.registerKernel({...own, kernelFunc: tf.getKernel('Abs', tf.getBackend()).kernelFunc});
  assert.deepEqual(score(), [[3, 4]]);
  tf.registerKernel(own);
  assert.deepEqual(await natively(score), [[3, 1]]);
});
