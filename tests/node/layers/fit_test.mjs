// Training with tfjs-layers: what is learnt, saved and printed.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import * as tf from 'weft-node';
import {makeFolder} from '../folder.mjs';

const seeded = (seed) => tf.initializers.glorotUniform({seed});

/** Trains it to tell whether the first half of an input is the brighter, then saves and reloads it. */
async function checkTraining(t, shape, layers) {
  const last = tf.layers.dense({units: 2, activation: 'softmax', kernelInitializer: seeded(1)});
  const model = tf.sequential({
    layers: [tf.layers.inputLayer({inputShape: shape}), ...layers, last],
  });
  model.compile({optimizer: tf.train.adam(0.03), loss: 'categoricalCrossentropy'});
  const x = tf.randomNormal([64, ...shape], 0, 1, 'float32', 2);
  const [first, second] = tf.unstack(x.reshape([64, 2, -1]).sum(2), 1);
  const y = tf.oneHot(first.greater(second).toInt(), 2);
  const options = {epochs: 12, batchSize: 32, shuffle: false, verbose: 0};
  const {loss} = (await model.fit(x, y, options)).history;
  assert.ok(loss.at(-1) < loss[0] / 2, `the loss went ${loss}`);

  const folder = makeFolder(t);
  await model.save(`file://${folder}`, {includeOptimizer: true});
  const reloaded = await tf.loadLayersModel(`file://${folder}/model.json`);
  assert.deepEqual(reloaded.predict(x).dataSync(), model.predict(x).dataSync());
  const [resumed] = (await reloaded.fit(x, y, {...options, epochs: 1})).history.loss;
  assert.ok(resumed < loss[0] / 2, `the loss resumed at ${resumed}`);
}

test('a convolutional network trains, saves, reloads and predicts the same', (t) =>
  checkTraining(
    t,
    [8, 8, 1],
    [
      tf.layers.conv2d({
        filters: 4,
        kernelSize: 3,
        padding: 'same',
        activation: 'relu',
        kernelInitializer: seeded(3),
      }),
      tf.layers.maxPooling2d({poolSize: 2}),
      tf.layers.conv2d({filters: 4, kernelSize: 2, dilationRate: 2, kernelInitializer: seeded(4)}),
      tf.layers.batchNormalization(),
      tf.layers.flatten(),
    ],
  ));

test('an LSTM trains, saves, reloads and predicts the same', (t) =>
  checkTraining(
    t,
    [4, 2],
    [tf.layers.lstm({units: 8, kernelInitializer: seeded(3), recurrentInitializer: seeded(4)})],
  ));

/** What training prints when the standard error is a terminal of so many columns, or is none. */
async function printed(t, train, columns) {
  const model = tf.sequential({
    layers: [tf.layers.dense({units: 1, inputShape: [1], kernelInitializer: 'zeros'})],
  });
  model.compile({optimizer: tf.train.sgd(0), loss: 'meanAbsoluteError'});
  const log = t.mock.method(console, 'log', () => {});
  const write = t.mock.method(process.stderr, 'write', () => true);
  const real = {isTTY: process.stderr.isTTY, columns: process.stderr.columns};
  Object.assign(process.stderr, {isTTY: columns !== undefined, columns});
  await train(model);
  Object.assign(process.stderr, real);
  const texts = (spy) => spy.mock.calls.map((call) => call.arguments[0]);
  const lines = texts(log).map((line) => line.replace(/^\d+ms \d+us\/step/, 'TIME'));
  const frames = texts(write).map((frame) =>
    frame.replace('\r\x1b[K', '').replace(/^eta=\d+\.\d/, 'ETA'),
  );
  t.mock.reset();
  return {lines, frames};
}

const fit = (options) => (model) =>
  model.fit(tf.ones([8, 1]), tf.fill([8, 1], 0.25), {batchSize: 2, ...options});
const ONE_EPOCH = ['Epoch 1 / 1', 'TIME - loss=0.250 '];

test('without a terminal, fit prints two lines for each epoch', async (t) => {
  for (const [target, shown] of [
    [12.5, '12.50'],
    [0.0625, '0.0625'],
    [2 ** -10, '9.77e-4'],
    [NaN, 'NaN'],
  ]) {
    const validationData = [tf.ones([1, 1]), tf.fill([1, 1], target)];
    const end = `TIME - loss=0.250 val_loss=${shown} `;
    const lines = ['Epoch 1 / 2', end, 'Epoch 2 / 2', end];
    assert.deepEqual(await printed(t, fit({epochs: 2, validationData})), {lines, frames: []});
  }
});

test('on a terminal, fit draws a bar that fits, and erases it', async (t) => {
  const bar = 'ETA =====>------------------ 1/4 loss=0.250 ';
  const {lines, frames} = await printed(t, fit(), 80);
  assert.deepEqual([lines, frames[0], frames.at(-1)], [ONE_EPOCH, bar, '']);
  const [narrow] = (await printed(t, fit(), 20)).frames;
  assert.ok(narrow.length > 10 && narrow.length < 20, narrow);
});

test('verbose 0 prints nothing, and verbose 2 no bar', async (t) => {
  assert.deepEqual(await printed(t, fit({verbose: 0}), 80), {lines: [], frames: []});
  assert.deepEqual(await printed(t, fit({verbose: 2}), 80), {lines: ONE_EPOCH, frames: []});
});

test('fitDataset draws a bar if it knows its length, and else counts', async (t) => {
  const batches = [1, 2].map(() => ({xs: tf.ones([2, 1]), ys: tf.fill([2, 1], 0.25)}));
  const unsized = tf.data.array(batches).filter(() => true);
  for (const [dataset, frame] of [
    [tf.data.array(batches), 'ETA ===========>------------ 1/2 loss=0.250 '],
    [unsized, 'batch 1 loss=0.250 '],
  ]) {
    const {lines, frames} = await printed(t, (model) => model.fitDataset(dataset, {epochs: 1}), 80);
    assert.deepEqual([lines, frames[0]], [ONE_EPOCH, frame]);
  }
});
