import assert from 'node:assert/strict';
import {test} from 'node:test';
import {runScript} from './script.mjs';

/** A worker disposes of nothing that it made first. With `workerData` it never stops working. */
const WORKER = `
  const {parentPort, workerData: isEndless} = require('node:worker_threads');
  const tf = require('@tensorflow/tfjs-core');
  require('weft-node/backend');
  const x = tf.ones([1 << 20]);
  const deferred = tf.mul(x, 3);
  parentPort.postMessage(tf.sum(deferred).arraySync());
  while (isEndless) {
    tf.tidy(() => {
      tf.exp(x).dataSync();
      tf.fill([1000], 'text').dataSync();
      try { tf.add(x, [1, 2]); } catch {}
    });
  }`;

const ROUNDS = `
  const {once} = require('node:events');
  const {Worker} = require('node:worker_threads');
  async function startAndStop(isEndless) {
    const worker = new Worker(${JSON.stringify(WORKER)}, {eval: true, workerData: isEndless});
    const exited = once(worker, 'exit');
    const [sum] = await once(worker, 'message');
    if (sum !== 3 << 20) throw new Error('the sum is ' + sum);
    if (isEndless) setTimeout(() => worker.terminate(), 20);
    await exited;
  }
  async function rounds() {
    for (let i = 0; i < 3; i++) await Promise.all([false, true, true, true].map(startAndStop));
  }`;

test('workers that end, or are terminated at work, free their tensors and no others', () => {
  const output = runScript(`${ROUNDS}
    const tf = require('@tensorflow/tfjs-core');
    require('weft-node/backend');
    const x = tf.tensor1d(new Float32Array(1000).fill(2));
    rounds().then(() => console.log(tf.memory().numBytesStored, tf.sum(x).arraySync()));`);
  assert.equal(output, '4000 2000\n');
});

test('the thread pool outlives the last worker that loaded the addon', () => {
  assert.equal(runScript(`${ROUNDS} rounds().then(() => console.log('done'));`), 'done\n');
});

test('the process may exit while a worker is at work', () => {
  const output = runScript(`
    const {Worker} = require('node:worker_threads');
    new Worker(${JSON.stringify(WORKER)}, {eval: true, workerData: true}).on('message', (sum) => {
      console.log(sum);
      setTimeout(() => process.exit(), 20);
    });`);
  assert.equal(output, `${3 << 20}\n`);
});
