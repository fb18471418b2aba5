// The derivatives of every op and option, against finite differences.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import tf from '@tensorflow/tfjs';
import 'weft-node/backend';
import {CASES, WITHOUT_DERIVATIVES} from './cases.mjs';
import {checkGradients, checkHigherDerivatives, sample} from './differences.mjs';

tf.enableProdMode();

function tensorOf(input, index) {
  return input.exactly ? tf.tensor(input.exactly) : sample(input.shape ?? input, index, input.range);
}

/** Checks every case, and lists those that fail. */
function sweep(context, cases, check) {
  const failures = cases.flatMap(({title, inputs, f}) => {
    const before = tf.memory();
    try {
      tf.tidy(() => check(f, inputs.map(tensorOf)));
      assert.equal(tf.memory().numTensors, before.numTensors, 'it leaks tensors');
      assert.equal(tf.memory().numDataBuffers, before.numDataBuffers, 'it leaks their values');
      return [];
    } catch (error) {
      return [`${title}: ${error.message}`];
    }
  });
  context.diagnostic(`${cases.length - failures.length} of ${cases.length} are right`);
  assert.ok(failures.length === 0, failures.join('\n'));
}

test('every op has a case', () => {
  const names = [...CASES.map(({name}) => name), ...WITHOUT_DERIVATIVES];
  const covered = new Set(names.map((name) => `${name.split('.').at(-1)}__op`));
  const scopes = [tf, tf.fused, tf.image, tf.linalg, tf.losses, tf.math, tf.signal, tf.sparse, tf.string];
  const ops = scopes.flatMap(Object.entries).filter(([, value]) => value?.name?.endsWith('__op'));
  assert.ok(ops.length > 200);
  assert.deepEqual(ops.map(([name]) => name).filter((name) => !covered.has(`${name}__op`)), []);
});

test('first derivatives', (t) => sweep(t, CASES, checkGradients));

test('second derivatives', (t) => sweep(t, CASES, (f, xs) => checkHigherDerivatives(f, xs, 2)));

test('third derivatives', (t) => sweep(t, CASES, (f, xs) => checkHigherDerivatives(f, xs, 3)));

/** The first case of each op. */
const ONE_OF_EACH = CASES.filter(({name}, i) => CASES.findIndex((each) => each.name === name) === i);

test("on tfjs's own backend", async (t) => {
  t.after(() => tf.setBackend('weft'));
  await tf.setBackend('cpu');
  sweep(t, ONE_OF_EACH, checkGradients);
  sweep(t, ONE_OF_EACH, (f, xs) => checkHigherDerivatives(f, xs, 2));
});
