// A recurrent layer that runs as one kernel gives what its cell gives step by step.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import * as tf from 'weft-node';
import {passes} from 'weft-node/backend';
import {wave} from './keras_records.mjs';

const sample = (shape, salt = 0) => tf.tensor(wave(shape, salt), shape);
const SIGMOID = {recurrentActivation: 'sigmoid'};
const KINDS = {simpleRNN: {}, gru: {...SIGMOID, resetAfter: true}, lstm: SIGMOID};
const MASK = tf.tensor([[0, 1, 0, 1], [1, 1, 0, 0], [0, 0, 0, 0]]).cast('bool');
const isFused = (f) => passes(() => tf.tidy(f)).some(({name}) => name === 'Recurrent');

/** The outputs, and the gradients of the inputs and the weights. */
function answers(layer, sources, mask) {
  const [x, ...initialState] = sources;
  let ys;
  const {grads} = tf.variableGrads(() => {
    const outputs = layer.apply(x, {mask, initialState, training: true});
    const terms = outputs.map((y, i) => y.mul(sample(y.shape, i)).sum());
    ys = outputs.map((y) => y.arraySync());
    return tf.addN(terms);
  }, [...sources, ...layer.getWeights()]);
  return [...ys, ...Object.values(grads).map((slope) => slope.arraySync())];
}

for (const [kind, needed] of Object.entries(KINDS)) {
  test(`${kind} under every mix of its options`, () => {
    for (let bits = 0; bits < 32; bits++) {
      const flags = [1, 2, 4, 8, 16].map((bit) => Boolean(bits & bit));
      const [returnSequences, goBackwards, zeroOutputForMask, useBias, isMasked] = flags;
      const options = {returnSequences, goBackwards, zeroOutputForMask, useBias, ...needed};
      const layer = tf.layers[kind]({units: 5, returnState: true, ...options});
      const states = kind === 'lstm' ? [[3, 5], [3, 5]] : [[3, 5]];
      const sources = [[3, 4, 2], ...states].map((shape, i) => tf.variable(sample(shape, i)));
      assert.ok(isFused(() => void layer.apply(sources[0])));
      layer.setWeights(layer.weights.map(({shape}, i) => sample(shape, 5 + i)));
      const fused = answers(layer, sources, isMasked ? MASK : undefined);
      // A cell whose `call` a program has replaced must be called.
      layer.cell.call = layer.cell.call.bind(layer.cell);
      assert.ok(!isFused(() => void layer.apply(sources[0])));
      const stepped = answers(layer, sources, isMasked ? MASK : undefined);
      assert.equal(fused.length, stepped.length);
      fused.forEach((values, i) => tf.test_util.expectArraysClose(values, stepped[i], 1e-5));
    }
  });
}

test('what the kernel lacks runs step by step', () => {
  const x = sample([3, 4, 2]);
  for (const layer of [
    tf.layers.lstm({units: 2}),
    tf.layers.lstm({units: 2, ...SIGMOID, dropout: 0.5}),
    tf.layers.gru({units: 2, ...SIGMOID}),
    tf.layers.simpleRNN({units: 2, activation: 'relu'}),
  ]) {
    assert.ok(!isFused(() => void layer.apply(x, {training: true})));
  }
});
