// Calls give what they gave on tfjs-node. `make tfjs-node-test` compares far more of them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {test} from 'node:test';
import * as core from '@tensorflow/tfjs-core';
import tf from 'weft-node';
import 'weft-node/backend';
import {verdictOn} from '../tfjs_node/verdict.mjs';

const KEPT = JSON.parse(fs.readFileSync(new URL('../tfjs_node/kept_answers.json', import.meta.url)));

const ints = (values) => tf.tensor(values, undefined, 'int32');
const read = (x) => [x.dtype, x.arraySync()];

for (const backend of ['tensorflow', 'weft-webgl']) {
  test(`the kept calls give tfjs-node's answers, on ${backend}`, async () => {
    assert.ok(await tf.setBackend(backend));
    const failures = [];
    for (const [call, theirs] of Object.entries(KEPT)) {
      const {kind, report = call} = await verdictOn(tf, call, theirs);
      if (kind === 'failed' || kind === 'refused') failures.push(report);
    }
    assert.deepEqual(failures, []);
  });

  test(`integers meet whole numbers exactly, on ${backend}`, async () => {
    assert.ok(await tf.setBackend(backend));
    const x = ints([123456789, -2000000001, 16777217]);
    const before = tf.memory().numTensors;
    tf.tidy(() => {
      assert.deepEqual(read(x.mod(10)), ['float32', [9, 9, 7]]);
      assert.deepEqual(read(core.mod(x, tf.scalar(10))), ['float32', [9, 9, 7]]);
      assert.deepEqual(read(x.mod(1000000007)), ['int32', [123456789, 13, 16777217]]);
      assert.deepEqual(read(x.floorDiv(1000)), ['float32', [123456, -2000001, 16777]]);
      assert.deepEqual(read(x.floorDiv(2)), ['int32', [61728394, -1000000001, 8388608]]);
      assert.deepEqual(read(ints([7, -7]).floorDiv(2)), ['float32', [3, -4]]);
      assert.deepEqual(read(ints([7]).floorDiv(0)), ['float32', [Infinity]]);
      assert.deepEqual(core.equal(x, 16777217).arraySync(), [0, 0, 1]);
      assert.deepEqual(core.less(123456788, x).arraySync(), [1, 0, 0]);
      assert.deepEqual(x.equal(16777216).arraySync(), [0, 0, 0]);
      assert.equal(tf.grad((b) => ints([7, 9]).mod(b).sum())(tf.scalar(4)).arraySync(), -3);
    });
    assert.equal(tf.memory().numTensors, before);
    assert.equal(x.isDisposed, false);
  });
}

test("on tfjs's own backend, mod of integers is tfjs's", async () => {
  assert.ok(await tf.setBackend('cpu'));
  assert.deepEqual(read(ints([7]).mod(2.5)), ['float32', [2]]);
});

test('a gradient reads a fractional size as its op did', async () => {
  assert.ok(await tf.setBackend('tensorflow'));
  const gradientOf = (f) => tf.grad((x) => f(x).sum())(tf.ones([5])).arraySync();
  assert.deepEqual(gradientOf((x) => x.slice(1.5, 2.9)), [0, 1, 1, 0, 0]);
  assert.deepEqual(gradientOf((x) => x.slice(1.5)), [0, 1, 1, 1, 0]);
  assert.deepEqual(gradientOf((x) => x.tile(['2.5'])), [2, 2, 2, 2, 2]);
});

test('complex products have the gradients of their parts', async () => {
  assert.ok(await tf.setBackend('tensorflow'));
  // Each is (x + 2i)(3 + 4i), whose imaginary part is 4x + 6.
  const other = tf.complex([3], [4]);
  for (const product of [
    (z) => tf.matMul(z.reshape([1, 1]), other.reshape([1, 1])),
    (z) => tf.prod(tf.concat([z, other])),
    (z) => tf.cumprod(tf.concat([z, other])).slice(1),
  ]) {
    const gradient = tf.grad((x) => tf.imag(product(tf.complex(x, [2]))).sum())(tf.tensor([1]));
    assert.deepEqual(gradient.arraySync(), [4]);
  }
});

test('what is no number, or no axis, is refused by name', async () => {
  assert.ok(await tf.setBackend('tensorflow'));
  assert.throws(() => tf.ones([4]).tile(['twice']), /Tile: attribute 'reps' must be a number/);
  assert.throws(() => tf.ones([4]).slice(0, [NaN]), /Slice: attribute 'size' must be a whole number/);
  assert.throws(() => tf.ones([2, 2]).sum(0.5), /Sum: attribute 'axis' must be a whole number, but is 0.5/);
});

test('a set in a pattern never takes half an emoji', async () => {
  assert.ok(await tf.setBackend('tensorflow'));
  for (const set of ['.', '[^a]', '\\S', '[\\s\\S]']) {
    const replaced = tf.string.staticRegexReplace(['😀', '😀é'], `^${set}{2}$`, 'two');
    assert.deepEqual(replaced.arraySync(), ['😀', 'two']);
  }
});

test('a long repeat cuts a long text into lines, in a moment', async () => {
  assert.ok(await tf.setBackend('tensorflow'));
  const line = 'wörd '.repeat(200);
  const start = process.cpuUsage();
  const cut = tf.string.staticRegexReplace([line.repeat(1000)], '.{1,1000}', '$&\n');
  assert.equal(cut.arraySync()[0], `${line}\n`.repeat(1000));
  assert.ok(process.cpuUsage(start).user < 5e6);
});
