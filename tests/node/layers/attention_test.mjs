// `multiHeadAttention` and `adamw` from code, which the comparison with Keras leaves out.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import * as tf from 'weft-node';
import {passes} from 'weft-node/backend';
import {runScript} from '../script.mjs';
import {wave} from './keras_records.mjs';

const sample = (shape, salt = 0) => tf.tensor(wave(shape, salt), shape);
const attention = (options) => tf.layers.multiHeadAttention({numHeads: 2, keyDim: 3, ...options});
const assertClose = (a, b) => tf.test_util.expectArraysClose(a.arraySync(), b.arraySync(), 1e-5);

async function reloaded(model) {
  let saved;
  await model.save({save: (artifacts) => (saved = artifacts)}, {includeOptimizer: true});
  return tf.loadLayersModel(tf.io.fromMemory(saved));
}

test('a masked and causal model goes on training as it was, once it is loaded', async () => {
  const [x, mask] = [tf.input({shape: [5, 4]}), tf.input({shape: [5, 5], dtype: 'bool'})];
  const layer = attention({name: 'heads', kernelRegularizer: 'l1l2', useBias: false});
  const y = layer.apply(x, {attentionMask: mask, useCausalMask: true});
  const model = tf.model({inputs: [x, mask], outputs: y});
  model.compile({optimizer: 'adamw', loss: 'meanSquaredError'});
  model.optimizer.weightDecay = 3;
  const xs = [sample([3, 5, 4]), sample([3, 5, 5], 1).greater(-0.5)];
  const step = (each) => each.trainOnBatch(xs, xs[0]);
  await step(model);
  const copy = await reloaded(model);
  assert.deepEqual(
    copy.weights.map((weight) => weight.originalName),
    ['query', 'key', 'value', 'attention_output'].map((name) => `heads/${name}/kernel`),
  );
  assert.deepEqual(copy.optimizer.getConfig(), model.optimizer.getConfig());
  assert.equal(await step(copy), await step(model));
  assertClose(copy.predict(xs), model.predict(xs));
});

test("a single input is the value too, and the weights may have Keras 3's names", async () => {
  const model = tf.sequential({layers: [attention({name: 'mha', inputShape: [5, 4]})]});
  const named = model.weights.map((w, i) => [`model/${w.originalName}`, sample(w.shape, i)]);
  model.loadWeights(Object.fromEntries(named));
  assertClose(model.getWeights()[2], named[2][1]);
  const x = tf.layers.masking().apply(sample([2, 5, 4]).mul([[1], [0], [1], [1], [0]]));
  const [layer] = model.layers;
  assertClose(layer.apply(x), layer.apply([x, x, x]));
});

test('attention and its gradient are a kernel each, and other backends agree', async (t) => {
  const [layer, x] = [attention(), sample([2, 5, 4])];
  const options = {attentionMask: sample([2, 5, 5], 1).greater(0), useCausalMask: true};
  const slope = () => tf.grad((q) => layer.apply(q, options).square())(x);
  const names = passes(() => slope().dataSync()).map(({name}) => name);
  const telling = names.filter((name) => /Attention|Softmax/.test(name));
  assert.deepEqual(telling, ['Attention', 'AttentionGrad']);
  const [fused, backend] = [slope(), tf.getBackend()];
  t.after(() => tf.setBackend(backend));
  await tf.setBackend('cpu');
  assertClose(slope(), fused);
});

test('dropout acts only in training, anew at each step, and repeats with a seed', () => {
  const x = sample([2, 5, 4]);
  const make = () => attention({dropout: 0.5, seed: 1, kernelInitializer: 'ones'});
  const [a, b] = [make(), make()];
  const run = (layer, training) => layer.apply(x, {training}).arraySync();
  const first = run(a, true);
  assert.deepEqual(run(b, true), first);
  assert.notDeepEqual(run(a, true), first);
  assert.deepEqual(run(a, false), run(b, false));
});

test("a kernel starts with the variance of Glorot's rule for its matrix", () => {
  const layer = attention({numHeads: 8, keyDim: 16});
  layer.apply(tf.zeros([1, 1, 64]));
  for (const kernel of layer.getWeights().filter(({rank}) => rank === 3)) {
    const variance = tf.moments(kernel).variance.arraySync();
    assert.ok(Math.abs(variance * (64 + 128) - 2) < 0.15, `${variance}`);
  }
});

test('bad arguments are named', () => {
  const x = sample([2, 5, 4]);
  const built = attention();
  built.apply(x);
  for (const [call, message] of [
    [() => attention({numHeads: undefined}), /numHeads/],
    [() => attention({keyDim: 1.5}), /keyDim/],
    [() => attention({dropout: 2}), /dropout/],
    [() => attention({attentionAxes: 2}).apply(x), /attentionAxes must be/],
    [() => built.apply(sample([2, 5, 3])), /built for a query of size 4/],
    [() => built.apply([x, x, sample([2, 6, 4])]), /values and keys may differ only/],
    [() => built.apply(x, {attentionMask: tf.ones([2, 5])}), /does not broadcast/],
    [() => tf.train.adamw(0.1, 0, 1), /beta1 must be/],
    [() => tf.train.adamw({learningRate: 0.1}), /learningRate must be/],
  ]) {
    assert.throws(call, message);
  }
});

test("a program's own classes of these names still load its files", () => {
  const source = `
    const {serialization, layers} = require('@tensorflow/tfjs');
    const own = ['MultiHeadAttention', 'AdamW'].map((className) =>
      serialization.registerClass(class extends layers.Layer { static className = className; }));
    require('weft-node');
    const known = serialization.SerializationMap.getMap().classNameMap;
    console.log(own.every((type) => known[type.className][0] === type));`;
  assert.equal(runScript(source), 'true\n');
});
