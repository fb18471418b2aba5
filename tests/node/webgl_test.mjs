// What is particular to the backend `weft-webgl`. Its kernels are checked by upstream.mjs.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import {beforeEach, test} from 'node:test';
import {setImmediate as nextTurn} from 'node:timers/promises';
import tf from '@tensorflow/tfjs';
import 'weft-node';
import weft from 'weft-node/backend';
import {ROOT, runScript} from './script.mjs';

tf.enableProdMode();
beforeEach(async () => assert.ok(await tf.setBackend('weft-webgl')));

const placesOf = (f) => weft.passes(f).map(({name, backend}) => `${name}@${backend}`);

/** Adds 1 in each of `rounds` rounds. A reversal isn't deferred, so each round is launched. */
function launchRounds(x, rounds) {
  let y = tf.clone(x);
  for (let i = 0; i < rounds; i++) {
    const before = y;
    y = tf.tidy(() => tf.reverse(tf.add(before, 1)));
    before.dispose();
  }
  return y;
}

const START = `
  const tf = require('@tensorflow/tfjs-core');
  const weft = require('weft-node/backend');
  const placeOfAdd = () => weft.passes(() => tf.add(1, 2).dataSync())[0].backend;
  ${launchRounds}`;

test('even the smallest op runs in a shader, and only on this backend', async () => {
  for (const name of ['weft-webgl', 'weft', 'weft-webgl', 'tensorflow']) {
    await tf.setBackend(name);
    const place = name === 'weft-webgl' ? 'webgl' : 'cpu';
    assert.deepEqual(placesOf(() => tf.add(1, 2).dataSync()), [`Add@${place}`]);
  }
});

test('importing the package loads no GL', () => {
  const output = runScript(`${START}
    const hasGl = () => /libEGL/.test(require('node:fs').readFileSync('/proc/self/maps', 'utf8'));
    tf.ready().then(async () => {
      console.log(placeOfAdd(), tf.memory().numBytesInGPU, hasGl());
      console.log(await tf.setBackend('weft-webgl'), hasGl());
    });`);
  assert.equal(output, 'cpu 0 false\ntrue true\n');
});

test('with no GL, choosing it gives false and one warning, and changes nothing', () => {
  const input = `${START}
    const [x, before] = [tf.tensor1d([1, 2]), tf.backend()];
    tf.setBackend('weft-webgl').then(async (isChosen) => {
      console.log(isChosen, tf.getBackend(), tf.backend() === before, await tf.sum(x).array());
    });`;
  const env = {...process.env, __EGL_VENDOR_LIBRARY_FILENAMES: ''};
  const {stdout, stderr} = spawnSync(process.execPath, {cwd: ROOT, input, env, encoding: 'utf8'});
  assert.equal(stdout, 'false weft true 3\n');
  assert.match(stderr, /^The backend 'weft-webgl' can't start: no EGL driver .*\n$/);
});

test('tensors of every dtype follow their ops from backend to backend', async () => {
  const made = tf.tidy(() => [
    tf.add([0.5, 1], 1),
    tf.add(tf.tensor1d([2 ** 24, 0], 'int32'), tf.scalar(1, 'int32')),
    tf.less([1, 3], 2),
    tf.tensor1d(['a', 'b']),
  ]);
  const order = ['weft', 'weft-webgl', 'cpu', 'weft-webgl', 'tensorflow', 'weft-webgl'];
  for (const name of order) {
    await tf.setBackend(name);
    const doubled = await Promise.all(made.map((x) => tf.tile(x, [2]).array()));
    const wanted = [[1.5, 2], [2 ** 24 + 1, 1], [1, 0], ['a', 'b']];
    assert.deepEqual(doubled, wanted.map((pair) => [...pair, ...pair]));
  }
  assert.deepEqual([...(await tf.complex(made[0], tf.neg(made[0])).data())], [1.5, -1.5, 2, -2]);
});

test('the mended gradients serve it', () => {
  const slopes = tf.grads(tf.squaredDifference)([tf.tensor([[1, 2], [3, 4]]), tf.tensor([1, 0])]);
  assert.deepEqual(slopes.map((slope) => slope.arraySync()), [[[0, 4], [4, 8]], [-4, -12]]);
});

test('memory counts what is on the GPU from its launch to its disposal', async () => {
  const bytes = () => tf.memory().numBytesInGPU;
  const before = bytes();
  const y = tf.tidy(() => launchRounds(tf.zeros([1 << 16]), 3));
  assert.equal(bytes() - before, 4 << 16);
  await y.data();
  y.dispose();
  assert.equal(bytes(), before);
});

test('time and profile wait for the work that they measure', async () => {
  const x = tf.tensor1d(new Float32Array(1 << 16));
  let isRead = false;
  const {kernelMs} = await tf.time(() => {
    const y = launchRounds(x, 20);
    void y.data().then(() => (isRead = true));
    y.dispose();
  });
  await nextTurn();
  await nextTurn();
  assert.ok(kernelMs > 0 && isRead);
  const {kernels} = await tf.profile(() => tf.sum(tf.exp(x)));
  const timed = kernels.filter(({kernelTimeMs}) => kernelTimeMs > 0).map(({name}) => name);
  assert.deepEqual(timed, ['Exp', 'Sum']);
});

test('the event loop turns during a read, and during the ops and reads issued after it', async () => {
  const x = tf.tensor1d(new Float32Array(1 << 20));
  // Had any call waited for the GPU, the first read would be done. A quick GPU gets more to do.
  for (let rounds = 8; ; rounds *= 4) {
    assert.ok(rounds <= 512, 'the first read was always done before the event loop had turned');
    const events = [];
    const read = (y, name) => y.data().then((values) => events.push(`${name} ${values[0]}`));
    const first = launchRounds(x, rounds);
    const reads = [read(first, 'first'), read(launchRounds(first, 2), 'second')];
    for (let turn = 0; turn < 3; turn++) await nextTurn();
    const wasPending = events.length === 0;
    await Promise.all(reads);
    assert.deepEqual(events, [`first ${rounds}`, `second ${rounds + 2}`]);
    if (wasPending) break;
  }
});

test('a pending read outlives its tensor, and a move of it', async () => {
  const held = () => [tf.memory().numBytesStored, tf.memory().numBytesInGPU];
  const before = held();
  const reads = tf.tidy(() => {
    const y = launchRounds(tf.zeros([1000]), 5);
    const pending = [y.data(), tf.add(y, 1).data()];
    void tf.setBackend('weft');
    return [...pending, tf.add(y, 2).data()];
  });
  const values = await Promise.all(reads);
  assert.deepEqual(values, [5, 6, 7].map((value) => new Float32Array(1000).fill(value)));
  assert.deepEqual(held(), before);
});

test('an error is thrown by the call that caused it, and passes', async () => {
  assert.throws(() => tf.gather([1, 2], tf.add([1], [1]).cast('int32')), /2/);
  assert.throws(() => tf.ones([1, 1]).tile([1 << 16, 1 << 15]), /too large for the device/);
  assert.deepEqual(await tf.add([1], 2).array(), [3]);
});

test('each thread has a backend of its own', () => {
  const worker = `${START}
    const {parentPort, workerData: name} = require('node:worker_threads');
    tf.setBackend(name).then(async () => {
      parentPort.postMessage([placeOfAdd(), await launchRounds(tf.scalar(0), 9).array()]);
    });`;
  const output = runScript(`${START}
    const {once} = require('node:events');
    const {Worker} = require('node:worker_threads');
    (async () => {
      for (const [own, workerData] of [['weft', 'weft-webgl'], ['weft-webgl', 'weft']]) {
        await tf.setBackend(own);
        const worker = new Worker(${JSON.stringify(worker)}, {eval: true, workerData});
        const [[place, value]] = await once(worker, 'message');
        console.log(place, value, placeOfAdd());
      }
    })();`);
  assert.equal(output, 'webgl 9 cpu\ncpu 9 webgl\n');
});

/** On a software driver, far more work than `runScript` waits for. */
const BUSY = `${START}
  const busy = tf.setBackend('weft-webgl').then(() => launchRounds(tf.zeros([1 << 24]), 5000));`;

test('the process ends without finishing work that nobody waits for', () => {
  assert.equal(runScript(`${BUSY} busy.then(() => console.log('done'));`), 'done\n');
  const exits = `busy.then((y) => {
    y.data().then(() => console.log('read'));
    process.exit();
  });`;
  assert.equal(runScript(BUSY + exits), '');
});

test('a worker may be terminated with reads pending', () => {
  const start = (source) => `
    const {Worker} = require('node:worker_threads');
    const worker = new Worker(${JSON.stringify(source)}, {eval: true});
    worker.on('message', () => worker.terminate());`;
  const announce = `require('node:worker_threads').parentPort.postMessage(0);`;
  const alone = start(`${BUSY} busy.then((y) => { y.data(); ${announce} });`);
  assert.equal(runScript(`${alone} worker.on('exit', () => console.log('done'));`), 'done\n');

  // These reads arrive before, while and after their thread ends.
  const reader = `${START}
    tf.setBackend('weft-webgl').then(() => {
      for (let i = 0; i < 200; i++) launchRounds(tf.zeros([1 << 16]), 1).data();
      ${announce}
    });`;
  const output = runScript(`${START} ${start(reader)}
    tf.setBackend('weft-webgl');
    worker.on('exit', async () => {
      const [sum] = await tf.tidy(() => [tf.add(1, 2).data()])[0];
      console.log(sum, tf.memory().numBytesInGPU);
    });`);
  assert.equal(output, '3 0\n');
});
