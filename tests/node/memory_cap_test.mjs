import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import {test} from 'node:test';
import * as tf from '@tensorflow/tfjs';
import {setNumThreads} from 'weft-node/backend';
import {addon} from '../../build/npm/core/addon.js';

const setCap = (bytes) => execFileSync('prlimit', [`--pid=${process.pid}`, `--data=${bytes}:`]);

/** An array that the garbage collector freed would leave a later test more room. */
const neverCollected = [];

/** Leaves room for V8's own needs, but not for one more result. */
function underACap(f, {keepsCache = false} = {}) {
  if (!keepsCache) addon.releaseCache();
  const kilobytes = /VmData:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1];
  setCap(kilobytes * 1024 + 2 ** 25);
  try {
    f();
  } finally {
    setCap('unlimited');
  }
}

test('a lack of memory is an exception, and the backend works afterwards', () => {
  setNumThreads(2);
  const [column, row] = [tf.ones([4096, 1]), tf.fill([1, 4096], 2)];
  const image = tf.ones([1, 64, 64, 1]);
  const ops = [
    () => tf.mul(column, row),
    () => tf.tile(row, [4096, 1]),
    () => tf.matMul(column, row),
    () => tf.conv2d(image, row.reshape([1, 1, 1, 4096]), 1, 'same'),
  ];
  const last = (y) => y.reshape([-1]).slice(y.size - 1).dataSync()[0];

  // Results are kept, so that none is freed for reuse. Repeated calls return ahead of their work.
  const repeatProduct = () => Array.from({length: 4}, ops[2]).map(last);
  assert.deepEqual(repeatProduct(), [2, 2, 2, 2]);
  underACap(() => {
    assert.throws(repeatProduct, /out of memory/);
    for (const op of ops) assert.throws(() => last(op()), /out of memory/);
  });
  for (const op of ops) assert.equal(tf.tidy(() => last(op())), 2);
});

test('freed blocks make way for a result that is read', () => {
  const x = tf.ones([2 ** 24]);
  const [held, freed] = [x.mul(3), x.mul(4)];
  addon.settle();
  freed.dispose();
  assert.ok(tf.memory().numBytesCached >= 2 ** 26);
  underACap(() => neverCollected.push(held.dataSync()), {keepsCache: true});
  assert.equal(neverCollected[0][0], 3);
});

test('so is a lack of room in JavaScript for strings that are read', () => {
  const x = tf.tensor1d([new Uint8Array(1e6)], 'string').tile([100]);
  const read = () => tf.backend().readSync(x.dataId);
  underACap(() => assert.throws(read, /allocation failed/));
  assert.equal(read()[99].length, 1e6);
});
