// Calls that return ahead of their work. One thread never runs ahead, so it is the reference.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import * as tf from '@tensorflow/tfjs';
import {passes, setNumThreads} from 'weft-node/backend';
import {addon} from '../../build/npm/core/addon.js';
import {runScript} from './script.mjs';

const noise = (shape, seed) => tf.randomNormal(shape, 0, 0.3, 'float32', seed);
const image = noise([1, 24, 24, 8], 1);
const [filter, depthFilter, bias] = [noise([3, 3, 8, 8], 2), noise([3, 3, 8, 1], 3), noise([8], 4)];
const convolve = (x) => tf.conv2d(x, filter, 1, 'same');

/** Steps from two images to one. Some can't be foreseen, some read values, and some fail. */
const STEPS = [
  convolve,
  (x) => tf.fused.conv2d({x, filter, strides: 1, pad: 'same', bias, activation: 'relu6'}),
  (x) => tf.fused.depthwiseConv2d({x, filter: depthFilter, strides: 1, pad: 'same'}),
  (x, y) => x.add(y).tanh(),
  (x) => x.mul(tf.scalar(3).sqrt()).sin(),
  (x) => tf.maxPool(x, 2, 2, 'valid').resizeBilinear([24, 24]),
  (x) => tf.concat(tf.split(x, 4, 3).reverse(), 3),
  (x) => tf.stack(tf.unstack(x, 1), 2),
  (x, y) => x.reshape([576, 8]).softmax().reshape(y.shape).sub(y.mean([1, 2])),
  (x, y) => tf.where(x.greater(0), y, x.mul(4).toInt().toFloat()),
  (x) => x.gather(x.sum([0, 1, 2]).topk(8).indices, 3),
  (x) => x.add(bias.dataSync()[0]),
  (x, y) => x.div(y.abs().max().add(1).dataSync()[0]),
  (x) => {
    assert.throws(() => x.gather([8], 3), /index/);
    assert.throws(() => tf.engine().runKernel('Add', {a: x, b: filter}), /broadcast/);
    return x.neg();
  },
];

function runProgram(seed, length) {
  const pick = (count) => (seed = (seed * 48271) % 2147483647) % count;
  const images = [image.clone(), image.neg(), image.abs()];
  let longest = 0;
  for (let i = 0; i < length; i++) {
    const step = STEPS[pick(3) === 0 ? pick(STEPS.length) : pick(5)];
    const result = tf.tidy(() => step(images[pick(3)], images[pick(3)]).clipByValue(-2, 2));
    images.splice(pick(3), 1, result)[0].dispose();
    longest = Math.max(longest, addon.queueLength());
  }
  const values = images.map((each) => each.dataSync());
  tf.dispose(images);
  return {values, longest};
}

test('random programs give the same bits ahead of their work, and leave nothing behind', () => {
  runProgram(1, 20);
  const before = tf.memory().numBytesStored;
  for (let seed = 1; seed <= 12; seed++) {
    setNumThreads(1);
    const expected = runProgram(seed, 100);
    setNumThreads(2 + (seed % 2));
    runProgram(seed, 100);
    const actual = runProgram(seed, 100);
    assert.equal(expected.longest, 0);
    assert.ok(actual.longest > 0);
    assert.deepEqual(actual.values, expected.values);
  }
  assert.equal(tf.memory().numBytesStored, before);
});

test('a program that never reads has a bounded queue', () => {
  setNumThreads(2);
  let [x, longest] = [image.clone(), 0];
  for (let i = 0; i < 3000; i++) {
    const earlier = x;
    x = tf.tidy(() => convolve(earlier).tanh());
    earlier.dispose();
    longest = Math.max(longest, addon.queueLength());
  }
  assert.ok(longest > 0 && longest <= 2048, `${longest} entries`);
  assert.ok(x.dataSync().every(Number.isFinite));
});

test('passes lists every kernel of a model that has run ahead', () => {
  setNumThreads(2);
  const model = () => tf.tidy(() => Array.from({length: 9}).reduce(convolve, image).dataSync());
  model();
  model();
  assert.equal(passes(model).length, 9);
});

test('a lack of memory in the queue is the error of each result that it spoils', () => {
  const script = `
    const tf = require('@tensorflow/tfjs-core');
    require('weft-node/backend').setNumThreads(2);
    const x = tf.tensor(new Float32Array(4096).fill(1));
    const tiles = Array.from({length: 4}, () => tf.tile(x, [4000]));
    const pages = Number(require('node:fs').readFileSync('/proc/self/statm', 'utf8').split(' ')[0]);
    const cap = ['--pid', process.pid, '--as=' + (pages * 4096 + 3e8)];
    require('node:child_process').execFileSync('prlimit', cap);
    for (let i = 0; i < 20; i++) tiles.push(tf.tile(x, [4000]));
    const sum = tf.sum(x);
    for (const use of [tf.sum, tf.neg]) {
      try { use(tiles.at(-1)).dataSync(); } catch (error) { console.log(error.message); }
    }
    tf.dispose(tiles);
    console.log(sum.arraySync(), tf.sum(tf.tile(x, [2])).arraySync());`;
  assert.match(runScript(script), /^(out of memory: .*\n){2}4096 8192\n$/);
});

test('a process or a worker may end with work in the queue', () => {
  const busy = `
    const tf = require('@tensorflow/tfjs-core');
    require('weft-node/backend').setNumThreads(2);
    const x = tf.ones([400, 400]);
    for (let i = 0; i < 300; i++) tf.matMul(x, x).dispose();`;
  const worker = `new (require('node:worker_threads').Worker)(${JSON.stringify(busy)}, {eval: true})`;
  const goOn = `${busy} console.log(tf.sum(tf.matMul(x, x)).arraySync())`;
  assert.equal(runScript(`${busy} console.log('ended')`), 'ended\n');
  assert.equal(runScript(`${busy} console.log('ended'); process.exit()`), 'ended\n');
  assert.equal(runScript(`${worker}.on('exit', () => {${goOn}})`), '64000000\n');
});
