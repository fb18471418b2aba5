// What it means for two backends to agree.
import assert from 'node:assert/strict';
import '@tensorflow/tfjs-backend-wasm';
import * as tf from '@tensorflow/tfjs-node';

const TOLERANCE = 1e-3;

const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);

/** Selects a backend, and returns what `compute` then does. */
export async function onBackend(name, compute) {
  assert.ok(await tf.setBackend(name), `${name} did not start`);
  const result = await compute();
  assert.equal(tf.getBackend(), name, 'the code under test chose another backend');
  return result;
}

/** One output's largest difference, as a part of its largest magnitude. */
function relativeDifference(name, ...outputs) {
  const [actual, expected] = outputs.map((output) => tf.util.flatten(output));
  assert.equal(actual.length, expected.length, `the sizes of ${name} differ`);
  const isVaried = expected.some((value) => value !== expected[0]);
  assert.ok(isVaried || expected.length === 1, `${name} is empty or constant, and proves nothing`);
  return largest(actual.map((value, i) => value - expected[i])) / largest(expected);
}

/** Compares two objects whose members are outputs: numbers, or arrays of them at any depth. */
export function assertAgree(t, actual, expected) {
  assert.deepEqual(Object.keys(actual).sort(), Object.keys(expected).sort());
  const differences = Object.keys(expected).map((name) => {
    const difference = relativeDifference(name, actual[name], expected[name]);
    assert.ok(difference < TOLERANCE, `${name} differs by ${difference} of its largest magnitude`);
    return difference;
  });
  assert.notEqual(differences.length, 0, 'there is no output');
  t.diagnostic(`${t.name} agrees to ${largest(differences).toExponential(0)}`);
}

/** Runs `compute` on Weft and on tfjs's wasm backend, and compares the outputs that it returns. */
export async function assertAgreesWithWasm(t, compute) {
  assertAgree(t, await onBackend('tensorflow', compute), await onBackend('wasm', compute));
}
