// Keras's answers, as the scripts in tests/keras record them, and how to compare with them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {ROOT} from '../script.mjs';

const FOLDER = process.env.WEFT_KERAS_RECORDS ?? `${ROOT}tests/keras/records`;

/** The rows of `NAME.jsonl`. */
export function readRecords(name) {
  const lines = fs.readFileSync(`${FOLDER}/${name}.jsonl`, 'utf8').trim().split('\n');
  return lines.map((line) => JSON.parse(line));
}

/** The values from which the recording scripts make inputs and weights. */
export function wave(shape, salt) {
  const length = shape.reduce((a, b) => a * b, 1);
  return Array.from({length}, (_, i) => Math.sin(i * i * 0.37 + i * 1.3 + salt * 2.1 + 0.5));
}

/** A fingerprint is a tensor's shape and norm, and its products with a few waves. */
export function assertFingerprints(tensors, fingerprints, what) {
  assert.equal(tensors.length, fingerprints.length, `the number of ${what}`);
  fingerprints.forEach(([shape, ...expected], index) => {
    assert.deepEqual(tensors[index].shape, shape, `the shape of ${what} ${index}`);
    const values = tensors[index].dataSync();
    const dot = (other) => values.reduce((sum, value, i) => sum + value * other[i], 0);
    const actual = expected.map((_, k) => (k ? dot(wave(shape, 49 + k)) : Math.sqrt(dot(values))));
    const tolerance = 1e-4 * expected[0] + 2e-5;
    assert.ok(
      actual.every((sum, k) => Math.abs(sum - expected[k]) <= tolerance),
      `${what} ${index}: got ${actual.map((sum) => sum.toPrecision(6))}, but Keras ${expected}`,
    );
  });
}
