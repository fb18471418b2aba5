// A layers model, saved to files: what is written, in how much memory, and what 0.1.0 wrote.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {test} from 'node:test';
import * as tf from 'weft-node';
import {NodeFileSystem} from 'weft-node/dist/io/file_system';
import {makeFolder} from '../folder.mjs';
import {ROOT, runScript} from '../script.mjs';

const SAVED = `${ROOT}tests/saved/0.1.0`;
const [X, Y] = [tf.tensor([[1, 0], [0, 1]]), tf.tensor([[0], [-3]])];
const loadSaved = () => tf.loadLayersModel(`file://${SAVED}/node/model.json`);

/** The most memory that the process has had since `restartPeak`. */
const peak = () => /VmHWM:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1] * 1024;

function restartPeak() {
  fs.writeFileSync('/proc/self/clear_refs', '5');
  return peak();
}

function assertNear(tensor, expected) {
  tf.test_util.expectArraysClose(tensor.dataSync(), expected, 1e-5);
}

// tests/saved/README.md says how these were made, and so what they hold.
test('what version 0.1.0 saved loads, and training resumes', async () => {
  const model = await loadSaved();
  assertNear(model.predict(X), [0.9, -2.1]);
  const state = Object.fromEntries(
    (await model.optimizer.getWeights()).map(({name, tensor}) => [name, tensor]),
  );
  assertNear(state.iter, [1]);
  assertNear(state['line/kernel/m'], [0.1, 0.1]);
  await model.fit(X, Y, {verbose: 0});
  // Adam's second step, worked out in double precision.
  assertNear(model.predict(X), [0.800412, -2.199588]);

  const {weightData, weightSpecs} = await tf.io.fileSystem(`${SAVED}/cpp/model.json`).load();
  assertNear(tf.io.decodeWeights(weightData, weightSpecs).w, [0.9, -1.9]);
});

test("the files are those that tfjs's own encoder gives, with each option", async (t) => {
  const model = await loadSaved();
  model.setUserDefinedMetadata({labels: ['a']});
  for (const config of [undefined, {includeOptimizer: true}, {trainableOnly: true}]) {
    model.layers[0].trainable = !config?.trainableOnly;
    const [direct, encoded] = [makeFolder(t), makeFolder(t)];
    const {numTensors} = tf.memory();
    const results = [await model.save(`file://${direct}`, config)];
    assert.equal(tf.memory().numTensors, numTensors);
    results.push(await model.save({save: (all) => tf.io.fileSystem(encoded).save(all)}, config));

    const contents = (folder, {modelArtifactsInfo}) => [
      JSON.parse(fs.readFileSync(`${folder}/model.json`)),
      fs.readFileSync(`${folder}/weights.bin`),
      {...modelArtifactsInfo, dateSaved: 0},
    ];
    assert.deepEqual(contents(direct, results[0]), contents(encoded, results[1]));
  }
});

test('a save has the weights from when it was called', async (t) => {
  const [model, folder] = [await loadSaved(), makeFolder(t)];
  const saving = model.save(`file://${folder}`);
  model.setWeights([tf.zeros([2, 1])]);
  model.dispose();
  await saving;
  assertNear((await tf.loadLayersModel(`file://${folder}/model.json`)).predict(X), [0.9, -2.1]);
});

test("a subclass's save is given the bytes", async () => {
  class Counting extends NodeFileSystem {
    save = ({weightData}) => weightData.byteLength;
  }
  assert.equal(await (await loadSaved()).save(new Counting('unused')), 8);
});

test('a save takes no memory for a copy of the weights', (t) => {
  const source = `
    const fs = require('node:fs');
    const tf = require('weft-node');
    const layer = tf.layers.dense({inputShape: [4096], units: 4096, kernelInitializer: 'ones'});
    const model = tf.sequential({layers: [layer]});
    require('weft-node/backend').evaluate(model.getWeights());
    const peak = ${peak};
    const before = (${restartPeak})();
    model.save(${JSON.stringify(`file://${makeFolder(t)}`)}).then(({modelArtifactsInfo}) => {
      console.log((peak() - before) / modelArtifactsInfo.weightDataBytes);
    });`;
  assert.ok(parseFloat(runScript(source)) < 0.5);
});

test('a vast topology whose weights are tiny is refused without the memory for it', async (t) => {
  for (const class_name of ['Dense', 'LSTM']) {
    const config = {name: 'a', units: 4000, batch_input_shape: [null, 1, 4000]};
    const modelTopology = {class_name: 'Sequential', config: {layers: [{class_name, config}]}};
    const weights = [{name: 'a/kernel', shape: [1, 1], dtype: 'float32'}];
    const json = JSON.stringify({modelTopology, weightsManifest: [{paths: ['w'], weights}]});
    const folder = makeFolder(t, {'model.json': json, w: '1234'});
    const before = restartPeak();
    await assert.rejects(tf.loadLayersModel(`file://${folder}/model.json`), /weights are not set/);
    assert.ok(peak() - before < 30e6, class_name);
  }
});

test('a tiny file with no weights is built only if they are small', async (t) => {
  const load = (class_name, units) => {
    const config = {name: 'a', units, batch_input_shape: [null, 1, units]};
    const modelTopology = {class_name: 'Sequential', config: {layers: [{class_name, config}]}};
    const folder = makeFolder(t, {'model.json': JSON.stringify({modelTopology})});
    return tf.loadLayersModel(`file://${folder}/model.json`);
  };
  const before = restartPeak();
  await assert.rejects(load('Dense', 12000), /layer 'a', the model's weights pass 10 MB/);
  (await load('LSTM', 550)).dispose();
  assert.ok(peak() - before < 150e6);
  const own = tf.layers.embedding({inputDim: 6000, outputDim: 1000, embeddingsInitializer: 'zeros'});
  own.build([null, 1]);
  assert.equal(own.countParams(), 6e6);
});

test("a tiny file's vast states take no memory", async (t) => {
  const config = {name: 'a', units: 10, stateful: true, batch_input_shape: [1e7, 1, 1]};
  const modelTopology = {class_name: 'Sequential', config: {layers: [{class_name: 'LSTM', config}]}};
  const folder = makeFolder(t, {'model.json': JSON.stringify({modelTopology})});
  const before = restartPeak();
  const model = await tf.loadLayersModel(`file://${folder}/model.json`);
  assert.deepEqual(model.layers[0].states[1].shape, [1e7, 10]);
  model.dispose();
  assert.ok(peak() - before < 30e6);
});
