// Which kernels there are, how they fuse and fail, and what tfjs's tools see of them.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import tf from '@tensorflow/tfjs';
import * as weft from 'weft-node/backend';
import {addon} from '../../build/npm/core/addon.js';
import {runScript} from './script.mjs';

tf.enableProdMode();

const kernelsOf = (backend) => tf.getKernelsForBackend(backend).map((k) => k.kernelName);
const passNames = (f) => weft.passes(() => void tf.tidy(f)).map((pass) => pass.name);
const stored = (length) => tf.tensor1d(new Float32Array(length).map((_, i) => i % 7));

test("every kernel of tfjs's cpu backend is registered, and is native except Draw", () => {
  const wanted = kernelsOf('cpu');
  assert.equal(wanted.length, 172);
  const missingFrom = (names) => wanted.filter((name) => !names.includes(name));
  assert.deepEqual(missingFrom(kernelsOf('weft')), []);
  assert.deepEqual(missingFrom(addon.kernels().map(({name}) => name)), ['Draw']);
});

test('an unmodified chain is one pass, through clone, cast and reshape', () => {
  const x = stored(4096).cast('int32');
  weft.evaluate(x);
  const chain = () => x.cast('float32').sub(1).clone().reshape([64, 64]).relu().square().sum();
  const names = passNames(() => assert.equal(chain().arraySync(), 585 * 55));
  assert.equal(names.length, 1);
  assert.match(names[0], /Sub\+.*Sum$/);
});

test('evaluate computes tensors together, and once', () => {
  const x = stored(4096);
  const shifted = x.add(1);
  const [a, b] = [shifted.sqrt(), shifted.neg()];
  assert.equal(passNames(() => weft.evaluate(a, b)).length, 1);
  assert.deepEqual(passNames(() => assert.equal(b.dataSync()[3], -4)), []);
});

test('evaluate finds tensors in arrays and objects', () => {
  const x = stored(4096);
  const results = {first: x.exp(), rest: [stored(1000).neg()], label: 'not a tensor'};
  assert.deepEqual(passNames(() => weft.evaluate(results)), ['Exp', 'Neg']);
});

test('setDeferral decides what waits', (t) => {
  t.after(() => weft.setDeferral('automatic'));
  const passesOn = (x) => passNames(() => void x.add(1).sqrt().dataSync());
  assert.deepEqual(passesOn(stored(4)), ['Add', 'Sqrt']);
  weft.setDeferral('always');
  assert.deepEqual(passesOn(stored(4)), ['Add+Sqrt']);
  weft.setDeferral('never');
  assert.deepEqual(passesOn(stored(4096)), ['Add', 'Sqrt']);
  assert.throws(() => weft.setDeferral('often'), /setDeferral: 'often' is not/);
  assert.throws(() => weft.setDeferral(true), /setDeferral: 'true' is not/);
});

test('setNumThreads takes only a number of threads', (t) => {
  const before = weft.numThreads();
  t.after(() => weft.setNumThreads(before));
  weft.setNumThreads(3);
  for (const bad of [0, -1, 1.5, NaN, 2 ** 32 + 1, '2']) {
    assert.throws(() => weft.setNumThreads(bad), /setNumThreads/);
  }
  assert.equal(weft.numThreads(), 3);
});

test('tf.time counts the work that its function defers, and none from before', async () => {
  const x = stored(1 << 20);
  await tf.time(() => {});
  const earlier = x.exp();
  let timing;
  const [first, second, ...rest] = weft.passes(() => (timing = tf.time(() => x.sin())));
  const {kernelMs, wallMs} = await timing;
  assert.deepEqual([first.name, second.name, rest], ['Exp', 'Sin', []]);
  assert.ok(kernelMs >= second.kernelTimeMs && kernelMs <= wallMs - first.kernelTimeMs);
  earlier.dispose();
});

test('tf.profile gives each kernel its own work and bytes', async () => {
  const x = stored(1 << 16);
  await tf.time(() => {});
  let profiling;
  const passes = weft.passes(() => (profiling = tf.profile(() => tf.tidy(() => x.sin().sum()))));
  const {kernels, newBytes, newTensors} = await profiling;
  assert.deepEqual(passes.map((pass) => pass.name), ['Sin', 'Sum']);
  assert.deepEqual(kernels.map((k) => [k.name, k.bytesAdded]), [['Sin', 4 << 16], ['Sum', 4]]);
  kernels.forEach((kernel, i) => assert.ok(kernel.kernelTimeMs >= passes[i].kernelTimeMs));
  assert.deepEqual([newBytes, newTensors], [4, 1]);
});

test('debug mode finds a NaN in a deferred result, and keeps the text of an error', () => {
  const output = runScript(`
    const tf = require('@tensorflow/tfjs-core');
    require('weft-node/backend');
    console.warn = console.log;
    tf.enableDebugMode();
    tf.sqrt(tf.fill([1000], -1));
    try { tf.gather([1, 2], [7]); } catch (error) { console.log(error.message); }`);
  assert.match(output, /Found NaN in the result of 'Sqrt'/);
  assert.match(output, /index value 7/);
});

test('a bad call is a JavaScript error that says what is wrong', () => {
  const run = (name, inputs, attrs) => () => tf.engine().runKernel(name, inputs, attrs);
  const x = tf.ones([2, 3]);
  assert.throws(() => tf.sub(x, [1, 2, 3, 4]), /^Error: sub: .*\[2,3\] and \[4\]/);
  assert.throws(() => tf.ones([0]).reshape([4]), /reshape: the 0 elements of shape \[0\]/);
  assert.throws(() => tf.neg(tf.ones(Array(17).fill(1))), /rank/);
  assert.throws(run('Add', {a: x}), /Add: input 'b' is missing/);
  assert.throws(run('Sum', {x}, {axis: {}}), /attribute 'axis' must be/);
  assert.throws(run('Sum', {x}, {axis: 0.5}), /attribute 'axis' must be/);
  assert.throws(() => weft.passes(() => assert.fail('from inside')), /from inside/);
  assert.throws(() => weft.passes(x), /passes: the argument must be a function/);
  assert.throws(() => tf.tensor1d([7], 'string'), /a text or a Uint8Array, but one is 7/);
  assert.equal(x.sum().arraySync(), 6);
});

test('the addon trusts none of its arguments', () => {
  assert.throws(() => addon.release(-1), /no tensor has the handle -1/);
  assert.throws(() => addon.write(new Float32Array(2), 2, 3), /8 bytes can't hold 3/);
  assert.throws(() => addon.write(new Float32Array(2), 9, 1), /dtype/);
  assert.throws(() => addon.write('text', 2, 1), /weft-node/);
  for (const length of [3, -1]) {
    assert.throws(() => addon.writeStrings(new Uint8Array(2), Float64Array.of(length)), /the end/);
  }
  const handle = addon.write(new Float32Array(2), 2, 2);
  assert.throws(() => addon.read(handle, new Uint8Array(7)), /7 bytes can't hold 2/);
  addon.release(handle);
  assert.throws(() => addon.release(handle), /no tensor/);
});

test('pixels come from a canvas and are drawn on one', () => {
  const pixels = {data: new Uint8Array([1, 2, 3, 4, 5, 6, 7, 8]), width: 2, height: 1};
  assert.deepEqual(tf.browser.fromPixels(pixels).arraySync(), [[[1, 2, 3], [5, 6, 7]]]);

  const drawn = (image, options) => {
    const context = {
      createImageData: (width, height) => ({data: new Uint8ClampedArray(4 * width * height)}),
      putImageData: ({data}) => (canvas.data = [...data]),
    };
    const canvas = {getContext: () => context};
    tf.browser.draw(image, canvas, options);
    return [canvas.width, canvas.height, canvas.data];
  };
  assert.deepEqual(drawn(tf.browser.fromPixels(pixels, 4)), [2, 1, [1, 2, 3, 4, 5, 6, 7, 8]]);
  assert.deepEqual(drawn(tf.tensor([[[0, 0.5, 1]]])), [1, 1, [0, 128, 255, 255]]);
  const faint = {imageOptions: {alpha: 0.4}};
  assert.deepEqual(drawn(tf.tensor([[0.2]]), faint), [1, 1, [51, 51, 51, 102]]);
  assert.throws(() => drawn(tf.tensor([[1.5]])), /from 0 to 1, but one is 1.5/);
});

test('a tfjs-layers model trains as it does on cpu, and leaks nothing', async (t) => {
  t.after(() => tf.setBackend('weft'));
  const train = async (backend) => {
    await tf.setBackend(backend);
    const kernelInitializer = tf.initializers.glorotUniform({seed: 1});
    const model = tf.sequential({
      layers: [
        tf.layers.conv2d({inputShape: [6, 6, 1], filters: 4, kernelSize: 3, kernelInitializer}),
        tf.layers.batchNormalization(),
        tf.layers.reLU(),
        tf.layers.maxPooling2d({poolSize: 2}),
        tf.layers.flatten(),
        tf.layers.dense({units: 2, activation: 'softmax', kernelInitializer}),
      ],
    });
    model.compile({optimizer: tf.train.momentum(0.05, 0.9), loss: 'categoricalCrossentropy'});
    const images = tf.randomNormal([32, 6, 6, 1], 0, 1, 'float32', 2);
    const labels = tf.oneHot(images.sum([1, 2, 3]).greater(0).cast('int32'), 2);
    const fit = () => model.fit(images, labels, {epochs: 10, shuffle: false, verbose: 0});
    const first = await fit();
    const inUse = () => [tf.memory().numTensors, tf.memory().numBytesStored];
    const before = inUse();
    const second = await fit();
    assert.deepEqual(inUse(), before);
    return [...first.history.loss, ...second.history.loss];
  };
  const [ours, theirs] = [await train('weft'), await train('cpu')];
  assert.ok(ours.at(-1) < ours[0] / 2, `the loss went ${ours}`);
  // Rounding differences of about 1e-7 grow over the 20 steps.
  tf.test_util.expectArraysClose(ours, theirs, 1e-4);
});

test("loose arguments give what tfjs's cpu backend gives", async (t) => {
  t.after(() => tf.setBackend('weft'));
  const ints = (values) => tf.tensor(values, undefined, 'int32');
  const grid = () => tf.range(0, 25).reshape([1, 5, 5, 1]);
  const roundedUp = (x, filter) => tf.conv2d(x, filter, 2, 0, 'NHWC', 1, 'ceil');
  const calls = [
    () => tf.concat([tf.ones([1, 2]), tf.oneHot(ints([1]), 2)], 1),
    () => tf.tensor([]).concat(ints([3, 4])),
    () => tf.concat([tf.tensor([]), tf.tensor(['a'])], null),
    () => tf.complex(ints([1, 2]), tf.zeros([2])),
    () => tf.gather(tf.eye(3), [2, 0], [1]),
    () => tf.stridedSlice(tf.range(0, 5), [1], [Infinity], [2]),
    () => tf.string.staticRegexReplace(['abc'], /b/, 'x'),
    () => tf.grads(roundedUp)([grid(), tf.ones([2, 2, 1, 1])])[1],
  ];
  const resultsOn = async (backend) => {
    await tf.setBackend(backend);
    return calls.map((call) => call()).map((y) => [y.dtype, y.arraySync()]);
  };
  assert.deepEqual(await resultsOn('weft'), await resultsOn('cpu'));
});
