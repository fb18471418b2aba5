// What the main entry exports and registers.
import assert from 'node:assert/strict';
import {once} from 'node:events';
import {createServer} from 'node:http';
import {test} from 'node:test';
import tfjs from '@tensorflow/tfjs';
import * as tf from 'weft-node';
import {runScript} from './script.mjs';

test('it exports all of tfjs, by name and by default', () => {
  assert.ok(Object.keys(tfjs).length > 400);
  for (const exported of [tf, tf.default]) {
    const differing = Object.keys(tfjs).filter((name) => exported[name] !== tfjs[name]);
    assert.deepEqual(differing.sort(), ['io', 'version']);
  }
  const added = (name) => Object.keys(tf[name]).filter((key) => tf[name][key] !== tfjs[name][key]);
  assert.deepEqual(added('io'), ['fileSystem', 'nodeHTTPRequest']);
  assert.deepEqual(added('version'), ['tfjs-node', 'weft-node']);
});

test('the backend is ready, with every kernel and what libraries look for', () => {
  assert.equal(tf.getBackend(), 'tensorflow');
  const kernels = (backend) => tf.getKernelsForBackend(backend).map((kernel) => kernel.kernelName);
  assert.deepEqual(
    kernels('cpu').filter((name) => !kernels('tensorflow').includes(name)),
    [],
  );
  assert.match(tf.backend().binding.TF_Version, /^weft-\d/);
  assert.equal(tf.backend().binding.isUsingGpuDevice(), false);
});

test('it and weft-node/backend work together, and the later one is selected', () => {
  const run = (first, second) =>
    runScript(`
      const tf = require('@tensorflow/tfjs-core');
      require('${first}');
      const a = tf.ones([1000]);
      require('${second}');
      const slope = () => tf.grad((x) => tf.sum(tf.maximum(a, x)))(tf.scalar(2)).arraySync();
      const hasRun = require('weft-node/backend').passes(() => console.log(slope())).length > 0;
      console.log(tf.getBackend(), hasRun);`);
  assert.equal(run('weft-node', 'weft-node/backend'), '1000\nweft true\n');
  assert.equal(run('weft-node/backend', 'weft-node'), '1000\ntensorflow true\n');
});

for (const entries of [['/backend'], ['/backend', ''], ['', '/backend']]) {
  const names = entries.map((entry) => `weft-node${entry}`);
  test(`optimizers keep their state by variable with ${names.join(' and then ')}`, () => {
    const printed = runScript(`
      const tf = require('@tensorflow/tfjs-core');
      ${JSON.stringify(names)}.forEach((name) => require(name));
      const descend = (optimizer, ...variables) =>
        optimizer.minimize(() => tf.addN(variables.map((v) => tf.square(v))));
      for (const name of ['momentum', 'rmsprop', 'adam', 'adamax', 'adadelta', 'adagrad']) {
        const [a, b, alone] = [100, 1, 1].map((value) => tf.variable(tf.scalar(value)));
        const [both, single] = [0, 1].map(() => tf.train[name](0.1, 0.5));
        descend(both, a, b);
        a.trainable = false;
        descend(both, a, b);
        descend(single, alone);
        descend(single, alone);
        if (b.arraySync() !== alone.arraySync()) console.log(name);
      }
      const w = tf.variable(tf.scalar(0));
      descend(tf.train.rmsprop(0.1, 0.9, 0, 1e-7, true), w);
      console.log(w.arraySync(), Object.keys(require.cache).some((file) => /tfjs-layers/.test(file)));`);
    assert.equal(printed, `0 ${entries.length > 1}\n`);
  });
}

test('with weft-node/backend alone, a model with a frozen layer resumes from its saved optimizer', () => {
  const printed = runScript(`
    const tf = require('@tensorflow/tfjs');
    require('weft-node/backend');
    const x = tf.tensor([[1, 2]]);
    const dense = () => tf.layers.dense({units: 2, inputShape: [2]});
    const model = tf.sequential({layers: [dense(), dense()]});
    const options = {optimizer: tf.train.adam(0.1), loss: 'meanSquaredError'};
    const train = async (each) => [await each.trainOnBatch(x, x), await each.trainOnBatch(x, x)];
    (async () => {
      model.compile(options);
      await train(model);
      model.layers[0].trainable = false;
      model.compile(options);
      let saved;
      await model.save({save: (artifacts) => (saved = artifacts)}, {includeOptimizer: true});
      const loaded = await tf.loadLayersModel(tf.io.fromMemory(saved));
      tf.test_util.expectArraysClose(await train(loaded), await train(model), 1e-5);
      console.log('resumed');
    })();`);
  assert.equal(printed, 'resumed\n');
});

test('the SavedModel functions say that they are not supported', async () => {
  const refusal = (name, feature) => ({
    message: new RegExp(`^${name}: ${feature} is not supported`),
  });
  for (const name of ['loadSavedModel', 'getMetaGraphsFromSavedModel']) {
    await assert.rejects(tf.node[name]('model'), refusal(name, 'SavedModel'));
  }
  assert.throws(tf.node.getNumOfSavedModels, refusal('getNumOfSavedModels', 'SavedModel'));
});

test('nodeHTTPRequest loads from a server, with its options', async (t) => {
  const weightsManifest = [{paths: ['w.bin'], weights: [{name: 'w', shape: [2], dtype: 'bool'}]}];
  const files = {
    '/model.json': JSON.stringify({modelTopology: {}, weightsManifest}),
    '/far/w.bin': '\x01\0',
  };
  const server = createServer(({url, headers}, response) =>
    response.end(headers.tag && files[url]),
  );
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const root = `http://127.0.0.1:${server.address().port}`;
  const handler = tf.io.nodeHTTPRequest(
    `${root}/model.json`,
    {headers: {tag: 'a'}},
    `${root}/far/`,
  );
  const {weightData, weightSpecs} = await handler.load();
  assert.deepEqual(tf.io.decodeWeights(weightData, weightSpecs).w.arraySync(), [1, 0]);
});
