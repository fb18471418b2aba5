// Every op of a graph model, run by Weft's importer, against tfjs's own executor or known results.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {test} from 'node:test';
import * as tf from '@tensorflow/tfjs';
import {
  assertAgrees, assertGives, flags, FLOAT, floats, Graph, INT, ints, natively, noise, recordsOf,
  shapeOf, strings, tensorsOf, tfjsResults,
} from './graphs.mjs';
import {AS_IN_TENSORFLOW, AS_IN_TFJS} from './op_cases.mjs';

const tested = new Set();
const {add} = Graph.prototype;
Graph.prototype.add = function (op, ...rest) {
  tested.add(op);
  return add.call(this, op, ...rest);
};

const outputsOf = (node, count) => Array.from({length: count}, (_, i) => `${node}:${i}`);

/** Graphs of one node, whose first input is fed, and whose others are constants or are fed too. */
function graphsOf(op, inputs, attributes) {
  return [1, inputs.length].map((fed) => {
    const graph = new Graph();
    graph.add(op, inputs.map((x, i) => (i < fed ? graph.input(x) : x)), attributes, 'y');
    return graph;
  });
}

for (const [op, inputs, attributes, count = 1] of AS_IN_TFJS) {
  test(`${op} is as in tfjs`, async () => {
    const graphs = graphsOf(op, inputs, attributes);
    const expected = await tfjsResults(graphs[0], outputsOf('y', count));
    for (const graph of graphs) await assertGives(graph, outputsOf('y', count), expected);
  });
}

for (const [op, inputs, attributes, ...results] of AS_IN_TENSORFLOW) {
  test(`${op} is as in TensorFlow`, async () => {
    const expected = results.map(([values, shape, dtype]) =>
      dtype === 'complex64' ? {values, shape, dtype} : recordsOf([values, shape, dtype])[0],
    );
    for (const graph of graphsOf(op, inputs, attributes)) {
      await assertGives(graph, outputsOf('y', results.length), [expected]);
    }
  });
}

async function run(graph, output) {
  const [model, inputs] = [await graph.load(), tensorsOf(graph.feeds)];
  return (await natively(() => model.execute(inputs, output))).arraySync();
}

test('Erfc keeps its digits in the tail', async () => {
  const graph = new Graph();
  const values = await run(graph, graph.add('Erfc', [graph.input(floats([2.0625, 4, 9, Infinity]))]));
  // From Python's math.erfc.
  [0.0035362491, 1.5417258e-08, 4.1370317e-37, 0].forEach((wanted, i) => assert.ok(Math.abs(values[i] - wanted) <= 1e-5 * wanted, `${values[i]}`));
});

test('complex ops', async () => {
  const graph = new Graph();
  const z = graph.add('Complex', [graph.input(noise([2, 5])), noise([2, 5])]);
  const outputs = ['FFT', 'IFFT', 'Real', 'Imag', 'ComplexAbs'].map((op) => graph.add(op, [z]));
  await assertAgrees(graph, [...outputs, graph.add('IRFFT', [z, ints([8])])]);

  const odd = new Graph();
  const signal = floats([1, 4, 2, 8, 5]);
  const spectrum = odd.add('RFFT', [odd.input(signal), ints([5])]);
  const conjugate = odd.add('Conj', [odd.add('Complex', [floats(1), floats(1)])]);
  const results = [odd.add('IRFFT', [spectrum, ints([5])]), odd.add('Angle', [conjugate])];
  await assertGives(odd, results, [recordsOf(signal, floats(-Math.PI / 4))]);
});

test('a length past the limit is refused before a spectrum is padded to it', async () => {
  const graph = new Graph();
  const y = graph.add('IRFFT', [graph.add('Complex', [graph.input(noise([999, 2])), noise([999, 2])]), ints([2 ** 30])]);
  await assert.rejects(run(graph, y), /fft_length: length 1073741824 is past the limit of 2\^29/);
});

test('random ops draw anew on each call, from their distributions', async () => {
  const size = ints([4000]);
  for (const [op, inputs, attributes, mean, deviation] of [
    ['RandomUniform', [size], {dtype: FLOAT}, 0.5, 0.289],
    ['RandomUniformInt', [size, ints(2), ints(4)], {}, 2.5, 0.5],
    ['RandomStandardNormal', [size], {dtype: FLOAT}, 0, 1],
    ['TruncatedNormal', [size], {dtype: FLOAT}, 0, 0.88],
    ['Multinomial', [floats([[0, Math.log(3)]]), ints(4000)], {}, 0.75, 0.433],
  ]) {
    const graph = new Graph();
    const [y, seeded] = [{}, {seed: 7}].map((seed) => graph.add(op, inputs, {...attributes, ...seed}));
    const model = await graph.load();
    const draw = () => natively(() => model.execute({}, [y, seeded]));
    const [first, second] = [await draw(), await draw()];
    assert.notDeepEqual(first[0].dataSync(), second[0].dataSync());
    assert.deepEqual(first[1].dataSync(), second[1].dataSync());
    const moments = tf.moments(first[1].toFloat());
    assert.ok(Math.abs(moments.mean.arraySync() - mean) < 0.06, op);
    assert.ok(Math.abs(moments.variance.sqrt().arraySync() - deviation) < 0.06, op);
  }
});

test('a default serves until its placeholder is fed, and an assertion guards what follows it', async () => {
  const graph = new Graph();
  const limit = graph.add('PlaceholderWithDefault', [floats(5)], {}, 'limit');
  const x = graph.input(floats(3), 'x');
  const check = graph.add('Assert', [graph.add('Less', [x, limit]), strings('too large'), x]);
  const y = graph.add('Mul', [x, limit, `^${graph.add('NoOp', [`^${check}`])}`]);
  const feeds = [graph.feeds, {x: floats(3), limit: floats(4)}];
  await assertGives(graph, [y], [recordsOf(floats(15)), recordsOf(floats(12))], feeds);
  graph.feeds.x = floats(6);
  await assert.rejects(run(graph, y), /node 'Assert_\d+' \(Assert\): assertion failed: .*too large.*6/);
});

const rows = noise([3, 2]);
const LIST = {element_dtype: FLOAT};
const ITEM = ints([2]);

test('tensor lists', async () => {
  const graph = new Graph();
  const x = graph.input(rows);
  const row = graph.input(noise([2]));
  const op = (name, ...inputs) => graph.add(`TensorList${name}`, inputs, {...LIST, num_elements: -1});
  // tfjs changes a list in place, so each result has its own.
  const list = () => op('FromTensor', x, ITEM);
  const filled = op('SetItem', op('SetItem', op('Reserve', ITEM, ints(2)), ints(1), row), ints(0), row);
  await assertAgrees(graph, [
    op('GetItem', list(), ints(1), ITEM),
    op('Gather', list(), ints([2, 0]), ITEM),
    op('Stack', filled, ITEM),
    op('Stack', op('PushBack', list(), row), ITEM),
    op('Stack', op('Resize', list(), ints(2)), ITEM),
    op('Length', list()),
    op('Stack', op('Scatter', x, ints([2, 0, 1]), ITEM), ITEM),
    op('Stack', op('ScatterV2', x, ints([2, 0, 1]), ITEM, ints(3)), ITEM),
  ]);
});

test('tensor lists are values, and what was never set is zeros', async () => {
  const graph = new Graph();
  const x = graph.input(floats([[1, 2], [3, 4], [5, 6]]));
  const op = (name, ...inputs) => graph.add(`TensorList${name}`, inputs, LIST);
  const list = op('FromTensor', x, ITEM);
  const popped = op('PopBack', list, ITEM);
  const parts = op('Split', x, ints([-1, 2]), ints([1, 2]));
  const empty = graph.add('EmptyTensorList', [ITEM, ints(9)], LIST);
  const outputs = [
    [`${popped}:1`, floats([5, 6])],
    [op('Length', popped), ints(2)],
    [op('GetItem', op('SetItem', list, ints(0), floats([7, 8])), ints(0), ITEM), floats([7, 8])],
    [op('GetItem', list, ints(0), ITEM), floats([1, 2])],
    [op('Concat', parts), graph.feeds[x]],
    [`${op('ConcatV2', parts, ints(-1), ints([]))}:1`, ints([1, 2])],
    [op('Stack', empty, ITEM), floats([], [0, 2])],
    [op('Stack', op('Reserve', ints(-1), ints(1)), ITEM), floats([[0, 0]])],
    [op('Stack', op('ScatterIntoExistingList', empty, floats([[7, 8]]), ints([1])), ITEM), floats([[0, 0], [7, 8]])],
  ];
  await assertGives(graph, outputs.map(([name]) => name), [recordsOf(...outputs.map(([, it]) => it))]);
});

test('tensor arrays', async () => {
  const graph = new Graph();
  const x = graph.input(noise([4, 2]));
  const op = (name, ...inputs) => graph.add(`TensorArray${name}V3`, inputs, {dtype: FLOAT});
  const make = (size, ...shape) =>
    graph.add('TensorArrayV3', [ints(size)], {dtype: FLOAT, element_shape: shapeOf(...shape), dynamic_size: true});
  const [a, b] = [make(4, 2), make(2, -1, 2)];
  const flow = op('Write', a, ints(4), noise([2]), op('Scatter', a, ints([3, 2, 1, 0]), x, `${a}:1`));
  const joined = op('Concat', b, op('Split', b, x, ints([2, 2]), `${b}:1`));
  op('Close', b, `^${joined}`);
  await assertAgrees(graph, [op('Read', a, ints(4), flow), op('Gather', a, ints([0, 3]), flow), op('Size', a, flow), joined]);
});

test('branches that are functions', async () => {
  for (const op of ['If', 'StatelessIf']) {
    const graph = new Graph();
    const attributes = {
      then_branch: graph.define('yes', 2, (f, a, b) => [`${f.add('Mul', [a, b])}:z:0`, f.add('Neg', [b])]),
      else_branch: graph.define('no', 2, (f, a) => [`${f.add('Sum', [a, ints(0)])}:output:0`, f.add('Abs', [a])]),
    };
    const node = graph.add(op, [graph.input(flags(1), 'p'), graph.input(rows, 'x'), noise([2])], attributes);
    const feeds = [1, 0, 1].map((p, i) => ({p: flags(p), x: noise([i + 1, 2])}));
    await assertAgrees(graph, outputsOf(node, 2), feeds);
  }
});

test('cases, calls, and outputs that a function reads by their names', async () => {
  const graph = new Graph();
  const best = graph.define('best', 1, (f, a) => [`${f.add('TopKV2', [a, ints(1)])}:indices:0`]);
  const last = graph.define('last', 1, (f, a) => [`${f.add('Split', [ints(0), a], {num_split: 3})}:output:2`]);
  const outer = graph.define('outer', 1, (f, a) => [f.add('PartitionedCall', [a], {f: best})]);
  const [which, x] = [graph.input(ints(0), 'which'), graph.input(ints([4, 9, 6]), 'x')];
  const outputs = ['Case', 'StatelessCase'].map((op) => graph.add(op, [which, x], {branches: [outer, last]}));
  outputs.push(graph.add('StatefulPartitionedCall', [x], {f: last}));
  const results = (y) => recordsOf(ints([y]), ints([y]), ints([6]));
  const feeds = [0, 1, -1].map((index) => ({...graph.feeds, which: ints(index)}));
  await assertGives(graph, outputs, [results(1), results(6), results(6)], feeds);
});

test('a recurrent network whose loop is a function', async () => {
  for (const op of ['While', 'StatelessWhile']) {
    const graph = new Graph();
    const cond = graph.define('more', 6, (f, i, count) => [f.add('Less', [i, count])]);
    const body = graph.define('step', 6, (f, i, count, state, weights, steps, seen) => {
      const step = f.add('TensorListGetItem', [steps, i, ints([1, 2])], LIST);
      const next = f.add('Tanh', [f.add('AddV2', [f.add('MatMul', [state, weights]), step])]);
      const kept = [count, weights, steps].map((each) => f.add('Identity', [each]));
      return [f.add('AddV2', [i, ints(1)]), kept[0], next, kept[1], kept[2], f.add('TensorListSetItem', [seen, i, next], LIST)];
    });
    const x = graph.input(rows, 'x');
    const count = graph.add('StridedSlice', [graph.add('Shape', [x]), ints([0]), ints([1]), ints([1])], {shrink_axis_mask: 1});
    const steps = graph.add('TensorListFromTensor', [x, ints([1, 2])], LIST);
    const seen = graph.add('TensorListReserve', [ints([1, 2]), count], LIST);
    const loop = graph.add(op, [ints(0), count, noise([1, 2]), noise([2, 2]), steps, seen], {cond, body});
    const all = graph.add('TensorListStack', [`${loop}:5`, ints([1, 2])], {...LIST, num_elements: -1});
    await assertAgrees(graph, [`${loop}:2`, all], [3, 1, 12].map((n) => ({x: noise([n, 1, 2])})));
  }
});

/** A loop of TensorFlow 1. `holds` and `step` are given its values, and a way to read outer ones. */
function frame(graph, name, initial, holds, step) {
  const enter = (x, is_constant = true) => graph.add('Enter', [x], {frame_name: name, is_constant});
  const merges = initial.map((x, i) => graph.add('Merge', [enter(x, false), `${name}/next${i}`]));
  const condition = graph.add('LoopCond', [holds(merges, enter)]);
  const switches = merges.map((x) => graph.add('Switch', [x, condition]));
  const nexts = step(switches.map((x) => graph.add('Identity', [`${x}:1`])), enter);
  nexts.forEach((x, i) => graph.add('NextIteration', [x], {}, `${name}/next${i}`));
  return switches.map((x) => graph.add('Exit', [x]));
}

/** A branch of TensorFlow 1. */
function either(graph, predicate, x, yes, no) {
  const sides = graph.add('Switch', [x, predicate]);
  return graph.add('Merge', [no(graph.add('Identity', [sides])), yes(graph.add('Identity', [`${sides}:1`]))]);
}

test('a loop and a branch of TensorFlow 1', async () => {
  const graph = new Graph();
  const [n, x] = [graph.input(ints(0), 'n'), graph.input(rows, 'x')];
  const [, product] = frame(graph, 'loop', [ints(0), x],
    ([i], outer) => graph.add('Less', [i, outer(n)]),
    ([i, y], outer) => [graph.add('Add', [i, outer(ints(1))]), graph.add('Mul', [y, outer(x)])]);
  const chosen = either(graph, graph.add('Greater', [n, ints(2)]), product,
    (y) => graph.add('Neg', [y]), (y) => graph.add('Sum', [y, ints(0)]));
  await assertAgrees(graph, [product, chosen], [3, 0, 2].map((count) => ({n: ints(count), x: rows})));
});

test('nested loops of TensorFlow 1, with a branch between constants in the inner one', async () => {
  const graph = new Graph();
  const n = graph.input(ints(0), 'n');
  const next = (i) => graph.add('Add', [i, graph.constant(ints(1), undefined, [`^${i}`])]);
  const inner = (limit, sum) =>
    frame(graph, 'inner', [graph.constant(ints(0), undefined, [`^${limit}`]), sum],
      ([k], outer) => graph.add('Less', [k, outer(limit)]),
      ([k, total]) => {
        const isOdd = graph.add('Cast', [graph.add('FloorMod', [k, ints(2)])], {DstT: {type: 'DT_BOOL'}});
        const [ten, one] = [10, 1].map((value) => (pivot) => graph.constant(ints(value), undefined, [`^${pivot}`]));
        return [next(k), graph.add('Add', [total, either(graph, isOdd, isOdd, ten, one)])];
      })[1];
  const [, total] = frame(graph, 'outer', [ints(0), ints(0)],
    ([i], outer) => graph.add('Less', [i, outer(n)]), ([i, sum]) => [next(i), inner(i, sum)]);
  graph.nodes.reverse();
  // For n = 5 the inner loop adds 0, 1, 11, 12 and 22.
  await assertGives(graph, [total], [recordsOf(ints(46)), recordsOf(ints(1))], [{n: ints(5)}, {n: ints(2)}]);
});

test('hash tables that an initializer fills', async () => {
  const types = {key_dtype: {type: 'DT_STRING'}, value_dtype: INT};
  for (const [version, fill, byId] of [
    ['', 'InitializeTable', false], ['', 'LookupTableImport', false],
    ['V2', 'InitializeTableV2', false], ['V2', 'LookupTableImportV2', true],
  ]) {
    const graph = new Graph();
    const initializer = new Graph(graph.weights, 'init/');
    initializer.add(`HashTable${version}`, [], types, 'table');
    const done = initializer.add(fill, ['table', strings(['a', 'b']), ints([4, 7])]);
    const table = byId ? graph.add('Placeholder') : graph.add(`HashTable${version}`, [], types, 'table');
    const keys = graph.input(strings(['b', 'x', 'a']));
    const outputs = [graph.add(`LookupTableFind${version}`, [table, keys, ints(-1)]), graph.add(`LookupTableSize${version}`, [table])];
    const handle = initializer.add('Identity', ['table', `^${done}`]);
    const signatures = {
      signature: {inputs: {keys: {name: keys}, table: {name: `${table}:0`, resourceId: 8}}},
      initializerSignature: {outputs: {[handle]: {name: `${handle}:0`, resourceId: 8}}},
    };
    const more = {modelInitializer: initializer.topology, ...(byId && signatures)};
    await assertGives(graph, outputs, [recordsOf(ints([7, -1, 4]), ints(2))], [graph.feeds], more);
  }
});

test('a hash table that the graph itself fills, with rows for integers', async () => {
  const graph = new Graph();
  const table = graph.add('HashTableV2');
  const done = graph.add('LookupTableImportV2', [table, ints([5, 9]), floats([[1, 2], [3, 4]])]);
  const found = graph.add('LookupTableFindV2', [table, graph.input(ints([[9, 0]])), floats([0, 0]), `^${done}`]);
  await assertGives(graph, [found], [recordsOf(floats([[[3, 4], [0, 0]]]))]);
});

test("these tests have every op of tfjs's converter", () => {
  const folder = new URL('dist/operations/executors/', import.meta.resolve('@tensorflow/tfjs-converter/package.json'));
  const sources = fs.readdirSync(folder).filter((name) => name.endsWith('_executor.js'));
  const ops = sources.flatMap((name) => fs.readFileSync(new URL(name, folder), 'utf8').match(/(?<=case ')\w+/g));
  assert.ok(ops.length > 240);
  // Under Node a graph that prints stays with tfjs, whose own mapper can't read the other.
  assert.deepEqual(ops.filter((op) => !tested.has(op)).sort(), ['Conv2dTranspose', 'Print']);
});
