// A model file loads or is refused with its cause. None keeps the loader busy.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import * as tf from 'weft-node';

const INPUT = {
  name: 'x',
  class_name: 'InputLayer',
  config: {name: 'x', batch_input_shape: [null, 1]},
  inbound_nodes: [],
};
const from = (name, call = 0, output = 0) => [name, call, output, {}];
const layer = (type, name, nodes, config) => ({
  name,
  class_name: type,
  config: {name, ...config},
  inbound_nodes: nodes,
});
const triple = (name, nodes) =>
  layer('Dense', name, nodes, {
    units: 1,
    kernel_initializer: {class_name: 'Constant', config: {value: 3}},
  });
const graph = (layers, outputs = [['y', 0, 0]]) => ({
  layers: [INPUT, ...layers],
  input_layers: [['x', 0, 0]],
  output_layers: outputs,
});
const load = (config, type = 'Model') =>
  tf.loadLayersModel(tf.io.fromMemory({modelTopology: {class_name: type, config}}));

test('nodes that lack a level of nesting load', async () => {
  for (const [config, expected] of [
    [graph([triple('y', [from('x')])]), 3],
    [graph([triple('y', from('x'))], ['y', 0, 0]), 3],
    [graph([triple('a_1', [from('x')]), layer('Add', 'y', [from('x'), from('a_1')])]), 4],
    [graph([triple('y', [from('x'), from('y')])], [['y', 1, 0]]), 9],
    [graph([triple('y', [[from('a')]]), triple('a', [[from('x')]])]), 9],
  ]) {
    assert.deepEqual((await load(config)).predict(tf.ones([1, 1])).arraySync(), [[expected]]);
  }
});

test('wiring that leads nowhere is refused, and leaves no tensor', async () => {
  const first = triple('a', [[from('x')]]);
  for (const [config, message] of [
    [graph([triple('y', [[from('z')]])]), /needs a layer 'z'/],
    [graph([first, triple('y', [[from('a', 1)]])]), /call 1 of layer 'a'/],
    [graph([first, triple('y', [[from('a', 0, 1)]])]), /output 1 of layer 'a'/],
    [graph([first, layer('Add', 'y', [[from('a'), from('y')]])]), /cycle: layer 'y'/],
    [graph([triple('a', [[from('y')]]), triple('y', [[from('a')]])]), /cycle/],
    [graph([triple('y', [])]), /call 0 of layer 'y'/],
    [graph([triple('y', [['x']])]), /damaged inbound node/],
    [graph([first, first]), /two layers named 'a'/],
    [graph([layer('Dunce', 'y', [[from('x')]])]), /Unknown layer: Dunce/],
    [graph([triple('y', [[['x', 0, 0, {mask: ['x', 0, 0]}]]])]), /tensor as 'mask'/],
    [graph([first], []), /no 'output_layers'/],
  ]) {
    const before = tf.memory().numTensors;
    await assert.rejects(load(config), message);
    assert.equal(tf.memory().numTensors, before);
  }
});

test('a small file that doubles its work at each level is refused', async () => {
  let model = graph([triple('y', [[from('x')]])]);
  let wrapper = {class_name: 'SimpleRNN', config: {units: 1}};
  for (let level = 0; level < 60; level++) {
    model = graph([layer('Model', 'y', [[from('x')], [from('y', 1)]], model)], [['y', 2, 0]]);
    wrapper = {class_name: 'Bidirectional', config: {layer: wrapper}};
  }
  await assert.rejects(load(model), /too many layers/);
  await assert.rejects(load({layers: [wrapper]}, 'Sequential'), /too many layers/);
});

const loadGraph = (node, functions, weightSpecs = []) => {
  const modelTopology = {
    node: [{name: 'x', op: 'Placeholder'}, ...node],
    library: {function: functions},
    versions: {},
  };
  return tf.loadGraphModel(
    tf.io.fromMemory({modelTopology, weightSpecs, weightData: new ArrayBuffer(8)}),
  );
};

test('a graph model that could never finish is refused', async () => {
  const add = (name, ...input) => ({name, op: 'Add', input});
  await assert.rejects(loadGraph([add('y', 'x', 'z:0')]), /needs a node 'z'/);
  await assert.rejects(loadGraph([add('a', 'x', 'b'), add('b', 'x', '^a')]), /cycle/);
  const branch = {name: 'again', op: 'If', input: ['v'], attr: {then_branch: {func: {name: 'f'}}}};
  const f = {signature: {name: 'f', inputArg: [{name: 'v'}]}, nodeDef: [branch]};
  await assert.rejects(loadGraph([], [f]), /function 'f' calls itself/);
  const strings = {name: 'words', dtype: 'string', shape: [1e12]};
  await assert.rejects(loadGraph([], [], [strings]), /'words' has 1000000000000 strings/);

  const loop = [
    {name: 'm', op: 'Merge', input: ['x', 'n']},
    {name: 'n', op: 'NextIteration', input: ['m']},
  ];
  const model = await loadGraph([...loop, add('y', 'x', 'x')]);
  assert.equal(model.execute(tf.scalar(2), 'y').arraySync(), 4);
});

test('a load that fails late leaves no tensor, and spares the loads beside it', async () => {
  const dense = () => tf.layers.dense({units: 2, inputShape: [2]});
  const model = tf.sequential({layers: [tf.sequential({layers: [dense()]}), dense()]});
  model.compile({optimizer: 'adam', loss: 'mse'});
  const x = tf.ones([1, 2]);
  await model.trainOnBatch(x, x);
  let saved;
  await model.save({save: (artifacts) => (saved = artifacts)}, {includeOptimizer: true});
  const expected = model.predict(x).arraySync();
  for (const [damage, message] of [
    [(file) => (file.modelTopology.config.layers[1].class_name = 'Odd'), /Unknown layer: Odd/],
    [(file) => (file.trainingConfig.loss = 'dice'), /Unknown loss dice/],
    [(file) => (file.weightSpecs.at(-1).dtype = 'odd'), /odd/],
    [(file) => (file.weightSpecs[0].name = 'stray'), /stray/],
    [(file) => (file.weightSpecs[0].shape = [4, 1]), /Shape mismatch/],
    [(file) => file.weightSpecs.pop(), /setWeights/],
  ]) {
    const damaged = structuredClone(saved);
    damage(damaged);
    const before = tf.memory().numTensors;
    const loads = [saved, damaged, saved].map((file) => tf.loadLayersModel(tf.io.fromMemory(file)));
    await assert.rejects(loads[1], message);
    for (const sound of [await loads[0], await loads[2]]) {
      tf.tidy(() => assert.deepEqual(sound.predict(x).arraySync(), expected));
      sound.dispose();
    }
    assert.equal(tf.memory().numTensors, before, `tensors leak after ${message}`);
  }

  const before = tf.memory().numTensors;
  const file = {modelTopology: saved.modelTopology, weightsManifest: []};
  await assert.rejects(tf.models.modelFromJSON(file), /Could not find weights/);
  assert.equal(tf.memory().numTensors, before);
});
