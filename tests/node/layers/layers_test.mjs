// What the records of Keras can't show: layers built in JavaScript, randomness, and a layer's life.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {test} from 'node:test';
import * as tf from 'weft-node';
import {makeFolder} from '../folder.mjs';
import {runScript} from '../script.mjs';

const {layers} = tf;
const ONES = {kernelInitializer: 'ones', useBias: false};
const TRAINING = {training: true};
const values = (x) => [...x.dataSync()];

function assertNear(x, expected, tolerance = 1e-5) {
  const actual = values(x);
  const isNear = expected.every((value, i) => Math.abs(actual[i] - value) <= tolerance);
  assert.ok(isNear && actual.length === expected.length, `got ${actual}, not ${expected}`);
}

async function assertNoLeak(f) {
  const before = tf.memory().numTensors;
  await f();
  assert.equal(tf.memory().numTensors, before);
}

/** A file whose model is one layer, as the converter of Keras's files writes it. */
function topologyOf(version, className, config) {
  const layer = {class_name: className, config: {batch_input_shape: [null, 2, 2, 1], ...config}};
  const model = {class_name: 'Sequential', config: {name: 'model', layers: [layer]}};
  return {keras_version: version, model_config: model};
}

const load = (modelTopology) => tf.loadLayersModel(tf.io.fromMemory({modelTopology}));
const BILINEAR = {size: [2, 2], interpolation: 'bilinear'};
const SQUARE = tf.tensor([0, 4, 8, 16], [1, 2, 2, 1]);
const [FROM_CENTERS, FROM_ORIGIN] = [
  [0, 1, 3, 4],
  [0, 2, 4, 4],
];
const firstRow = (model) => values(model.predict(SQUARE)).slice(0, 4);

test('bilinear upsampling follows the version in the file, and keeps it when saved', async (t) => {
  const folder = makeFolder(t);
  for (const [version, row] of [
    ['3.8.0', FROM_CENTERS],
    ['2.15.0', FROM_CENTERS],
    ['2.2.4-tf', FROM_CENTERS],
    ['2.2.4', FROM_ORIGIN],
    ['tfjs-layers 4.22.0', FROM_ORIGIN],
    [undefined, FROM_ORIGIN],
  ]) {
    const topology = topologyOf(version, 'UpSampling2D', BILINEAR);
    const model = await load(topology);
    assert.deepEqual(topology, topologyOf(version, 'UpSampling2D', BILINEAR));
    assert.deepEqual(firstRow(model), row, version);
    assert.deepEqual(firstRow(await tf.models.modelFromJSON(topology)), row, version);
    await model.save(`file://${folder}`);
    assert.deepEqual(firstRow(await tf.loadLayersModel(`file://${folder}/model.json`)), row);
  }
  assert.deepEqual(values(layers.upSampling2d(BILINEAR).apply(SQUARE)).slice(0, 4), FROM_ORIGIN);
});

test("an ES module that imports tfjs first gets Keras's conventions too", (t) => {
  const path = `${makeFolder(t)}/model.json`;
  const modelTopology = topologyOf('2.15.0', 'UpSampling2D', BILINEAR);
  fs.writeFileSync(path, JSON.stringify({modelTopology}));
  const source = `
    import * as tf from '@tensorflow/tfjs';
    import {io} from 'weft-node';
    for (const source of ['file://${path}', io.fileSystem('${path}')]) {
      const model = await tf.loadLayersModel(source);
      console.log(model.predict(tf.tensor([0, 4, 8, 16], [1, 2, 2, 1])).dataSync().slice(0, 4).join());
    }`;
  assert.equal(runScript(source, {type: 'module'}), '0,1,3,4\n0,1,3,4\n');
});

test("layers built in JavaScript keep tfjs's conventions beside those from Keras", async () => {
  const fromKeras = await load(topologyOf('3.8.0', 'Activation', {activation: 'hard_sigmoid'}));
  const own = layers.activation({activation: 'hardSigmoid'});
  const input = tf.input({shape: [2, 2, 1]});
  const model = tf.model({inputs: input, outputs: [fromKeras.apply(input), own.apply(input)]});
  const outputs = (await load(JSON.parse(model.toJSON()))).predict(tf.ones([1, 2, 2, 1]));
  assertNear(outputs[0], Array(4).fill(4 / 6));
  assertNear(outputs[1], Array(4).fill(0.7));
  const corners = layers.resizing({height: 1, width: 3}).apply(SQUARE);
  assertNear(corners, [0, 2, 4]);
});

test('the functions of tf.layers take the options that tfjs lacks', () => {
  const steps = tf.tensor([1, 2, 3, 4], [1, 4, 1]);
  const conv = {filters: 1, kernelSize: 2, ...ONES};
  assertNear(
    layers.conv1d({...conv, padding: 'causal', dilationRate: 2}).apply(steps),
    [1, 2, 4, 6],
  );
  const spread = layers.conv2dTranspose({...conv, dilationRate: 2}).apply(tf.ones([1, 1, 1, 1]));
  assertNear(spread, [1, 0, 1, 0, 0, 0, 1, 0, 1]);
  assertNear(layers.reLU({negativeSlope: 0.5, threshold: 2}).apply(steps), [-0.5, 0, 3, 4]);
  assertNear(
    layers.avgPool1d({dataFormat: 'channelsFirst'}).apply(steps.reshape([1, 1, 4])),
    [1.5, 3.5],
  );
  assertNear(layers.softmax().apply(steps), [1, 1, 1, 1]);
  assert.deepEqual(layers.globalMaxPool2d({keepDims: true}).apply(SQUARE).shape, [1, 1, 1, 1]);
  assert.deepEqual(layers.upSampling2d({size: 3}).apply(SQUARE).shape, [1, 6, 6, 1]);

  // Every gate is a half, and the candidate is tanh of half the recurrent bias.
  const weights = [
    tf.zeros([1, 3]),
    tf.zeros([1, 3]),
    tf.tensor([
      [0, 0, 0],
      [0, 0, 2],
    ]),
  ];
  const gru = layers.gru({units: 1, resetAfter: true, weights});
  assertNear(gru.apply(tf.ones([1, 1, 1])), [Math.tanh(1) / 2]);

  const separable = layers.separableConv2d({
    filters: 1,
    kernelSize: 2,
    depthwiseInitializer: 'ones',
    pointwiseInitializer: tf.initializers.constant({value: 2}),
  });
  assertNear(separable.apply(SQUARE), [56]);
  const inner = layers.dense({units: 1, useBias: false, weights: [tf.tensor([[3]])]});
  assertNear(layers.timeDistributed({layer: inner}).apply(steps), [3, 6, 9, 12]);
  const linear = layers.simpleRNN({
    units: 1,
    activation: null,
    ...ONES,
    recurrentInitializer: 'ones',
  });
  assertNear(linear.apply(steps), [10]);
  const first = layers.lstm({units: 1, inputDim: 3, inputLength: 2});
  assert.deepEqual(tf.sequential({layers: [first]}).inputs[0].shape, [null, 2, 3]);
});

test('constraints and activations survive saving', async () => {
  const constraint = tf.constraints.nonNeg();
  const model = tf.sequential({
    layers: [
      layers.depthwiseConv2d({
        inputShape: [2, 2, 1],
        kernelSize: 1,
        depthwiseConstraint: constraint,
      }),
      layers.layerNormalization({gammaConstraint: constraint, center: false}),
      layers.activation({activation: 'gelu_new'}),
    ],
  });
  const again = await load(JSON.parse(model.toJSON()));
  const constraints = again.weights.map((weight) => weight.constraint?.getClassName());
  assert.deepEqual(constraints, ['NonNeg', undefined, 'NonNeg']);
  assert.equal(again.layers[2].getConfig().activation, 'gelu_new');
});

test('what is not built is refused by name', async () => {
  const conv = {filters: 2, kernelSize: 2};
  const symbolic = tf.input({shape: [2, 3]});
  for (const [name, make] of Object.entries({
    timeMajor: () => layers.lstm({units: 1, timeMajor: true}),
    renorm: () => layers.batchNormalization({renorm: true}),
    padding: () => layers.depthwiseConv2d({kernelSize: 2, padding: 'causal'}),
    dataFormat: () => layers.flatten({dataFormat: 'channels_first'}),
    groups: () => layers.conv1d({...conv, groups: 2}).apply(symbolic),
    outputPadding: () => layers.conv2dTranspose({...conv, outputPadding: 1}),
    rate: () => layers.dropout({rate: 1.5}),
    recurrentDropout: () => layers.gru({units: 1, recurrentDropout: 20}),
    outputMode: () => layers.categoryEncoding({numTokens: 2, outputMode: 'one_hot'}),
    mask: () => layers.lstm({units: 1}).apply(symbolic, {mask: tf.input({shape: [2]})}),
    backwardLayer: () =>
      layers.bidirectional({layer: layers.gru({units: 1}), backwardLayer: layers.gru({units: 1})}),
    distribution: () => tf.initializers.varianceScaling({distribution: 'gamma'}),
  })) {
    assert.throws(make, new RegExp(name));
  }
  const dense = (config) => load(topologyOf('3.8.0', 'Dense', {units: 1, ...config}));
  await assert.rejects(dense({from_a_later_keras: 2}), /Dense .* \(from_a_later_keras\): 2/);
  await assert.rejects(dense({dtype: 'int8_from_float32'}), /dtype: "int8_from_float32"/);
  assert.equal((await dense({from_a_later_keras: null, dtype: 'float64'})).layers.length, 1);
});

test('an activity regularizer counts in the loss, or is refused where it could not', async () => {
  const options = {units: 1, ...ONES, activityRegularizer: tf.regularizers.l1({l1: 0.5})};
  const inputShape = [1, 1];
  const x = tf.fill([2, 1, 1], 3);
  const reloaded = async (layer) => {
    const model = await load(JSON.parse(tf.sequential({layers: [layer]}).toJSON()));
    model.compile({optimizer: 'sgd', loss: 'meanSquaredError'});
    assertNear(model.predict(x), [3, 3]);
    return model;
  };
  for (const layer of [
    layers.dense({...options, inputShape}),
    layers.simpleRNN({...options, activation: 'linear', inputShape}),
    layers.timeDistributed({...options, layer: layers.dense({units: 1, ...ONES}), inputShape}),
    layers.prelu({...options, inputShape}),
  ]) {
    const model = await reloaded(layer);
    assertNear(model.evaluate(x, model.predict(x)), [1.5]);
    assert.throws(() => model.calculateLosses(), /activityRegularizer.*Only fit/);
  }
  const wrapped = await reloaded(layers.timeDistributed({layer: layers.dense(options), inputShape}));
  assert.throws(() => wrapped.evaluate(x, x), /activityRegularizer.*outer layer/);
});

test('a seed gives each step new noise, and the same in each run', () => {
  const x = tf.ones([8, 4, 8]);
  const recurrent = {units: 2, ...ONES, recurrentInitializer: 'zeros', activation: 'linear'};
  for (const make of [
    () => layers.dropout({rate: 0.5, seed: 0}),
    () => layers.spatialDropout1d({rate: 0.5, seed: 0}),
    () => layers.gaussianNoise({stddev: 1, seed: 0}),
    () => layers.gaussianDropout({rate: 0.5, seed: 0}),
    () => layers.alphaDropout({rate: 0.5, seed: 0}),
    () => layers.gru({...recurrent, recurrentActivation: 'softsign', dropout: 0.5, seed: 0}),
    () => layers.rnn({cell: layers.simpleRNNCell({...recurrent, dropout: 0.5, seed: 0})}),
  ]) {
    const [one, two] = [make(), make()];
    const [a, b] = [one, two].map((layer) => [0, 1].map(() => values(layer.apply(x, TRAINING))));
    assert.deepEqual(a, b);
    assert.notDeepEqual(a[0], a[1]);
    assert.deepEqual(values(one.apply(x)), values(make().apply(x)));
  }
  for (const name of ['randomNormal', 'truncatedNormal', 'heNormal', 'orthogonal']) {
    const draw = () => values(tf.initializers[name]({seed: 0}).apply([2, 2], 'float32'));
    assert.deepEqual(draw(), draw());
  }
});

test('alpha dropout keeps the mean and variance of a standard normal input', () => {
  const x = tf.randomNormal([20000], 0, 1, 'float32', 1);
  const {mean, variance} = tf.moments(layers.alphaDropout({rate: 0.3, seed: 2}).apply(x, TRAINING));
  assertNear(tf.stack([mean, variance]), [0, 1], 0.04);
});

test("a GRU's recurrent dropout spares the state that it carries", () => {
  const zeros = {kernelInitializer: 'zeros', recurrentInitializer: 'zeros'};
  const gru = layers.gru({units: 4, ...zeros, recurrentDropout: 0.5});
  const y = gru.apply(tf.ones([1, 1, 1]), {...TRAINING, initialState: [tf.ones([1, 4])]});
  assertNear(y, [0.5, 0.5, 0.5, 0.5]);
});

test('randomWidth acts only in training', () => {
  const wider = layers.randomWidth({inputShape: [2, 2, 1], factor: [1, 1]});
  const model = tf.sequential({layers: [wider]});
  assert.deepEqual(model.predict(SQUARE).shape, [1, 2, 2, 1]);
  assert.deepEqual(wider.apply(SQUARE, TRAINING).shape, [1, 2, 4, 1]);
});

test('a mask passes between layers outside a model, and goes with its tensor', async () => {
  const embeddingsInitializer = 'ones';
  const embed = layers.embedding({
    inputDim: 3,
    outputDim: 1,
    maskZero: true,
    embeddingsInitializer,
  });
  const count = layers.simpleRNN({
    units: 1,
    activation: 'linear',
    ...ONES,
    recurrentInitializer: 'ones',
  });
  const ids = tf.tensor([[1, 0, 2, 0]]);
  count.apply(embed.apply(ids));
  await assertNoLeak(() => {
    const steps = tf.tidy(() => embed.apply(ids));
    const y = count.apply(steps);
    assertNear(y, [2]);
    tf.dispose([steps, y]);
  });
});

test('a frozen layer learns nothing, and a thawed one does', async () => {
  const normalize = layers.batchNormalization({inputShape: [2, 2]});
  const base = tf.sequential({layers: [normalize, layers.lstm({units: 2, trainable: false})]});
  const input = tf.input({shape: [2, 2]});
  const model = tf.model({
    inputs: input,
    outputs: layers.dense({units: 1}).apply(base.apply(input)),
  });
  const changes = async () => {
    const read = () => base.layers.map((layer) => `${layer.getWeights().map(values)}`);
    const before = read();
    model.compile({optimizer: 'sgd', loss: 'meanSquaredError'});
    await model.fit(tf.range(0, 8).reshape([2, 2, 2]), tf.ones([2, 1]), {verbose: 0});
    return read().map((weights, i) => weights !== before[i]);
  };
  assert.deepEqual(await changes(), [true, false]);
  base.trainable = false;
  assert.deepEqual(await changes(), [false, false]);
  base.trainable = true;
  assert.deepEqual(await changes(), [true, true]);

  const frozen = layers.bidirectional({layer: layers.gru({units: 1}), trainable: false});
  frozen.apply(input);
  assert.deepEqual(
    frozen.weights.map((weight) => weight.read().trainable),
    Array(6).fill(false),
  );
});

test('training and disposing of a recurrent model leaves no tensor', async () => {
  const [x, y] = [tf.ones([4, 3, 2]), tf.ones([4, 2])];
  const options = {units: 2, dropout: 0.2, recurrentDropout: 0.2, unitForgetBias: true};
  const batchInputShape = [2, 3, 2];
  for (const make of [
    () => layers.lstm({...options, stateful: true, batchInputShape}),
    () => layers.rnn({cell: [layers.gruCell(options), layers.lstmCell(options)], batchInputShape}),
    () => {
      const layer = layers.gru({...options, stateful: true});
      return layers.bidirectional({layer, mergeMode: 'sum', batchInputShape});
    },
  ]) {
    await assertNoLeak(async () => {
      const model = tf.sequential({layers: [make()]});
      model.compile({optimizer: 'sgd', loss: 'meanSquaredError'});
      const fit = () => model.fit(x, y, {batchSize: 2, verbose: 0});
      await fit();
      await assertNoLeak(fit);
      model.resetStates();
      model.dispose();
    });
  }
});

test('states and weights are set where they belong', () => {
  const zeros = {kernelInitializer: 'zeros', recurrentInitializer: 'zeros'};
  const both = layers.bidirectional({layer: layers.gru({units: 1, stateful: true, ...zeros})});
  const x = tf.ones([1, 1, 1]);
  both.apply(x);
  both.resetStates([tf.tensor([[2]]), tf.tensor([[6]])]);
  assertNear(both.apply(x), [1, 3]);

  const cells = [1, 2].map((units) => layers.simpleRNNCell({units}));
  const stack = layers.stackedRNNCells({cells});
  stack.build([null, 1]);
  stack.setWeights(stack.weights.map(({shape}, i) => tf.fill(shape, i)));
  assert.deepEqual(
    stack.getWeights().map((weight) => values(weight)[0]),
    [0, 1, 2, 3, 4, 5],
  );
});

test("weights load by Keras 3's names", () => {
  const model = tf.sequential({
    layers: [
      layers.depthwiseConv2d({inputShape: [1, 1, 1], kernelSize: 1, useBias: false, name: 'depth'}),
      layers.reshape({targetShape: [1, 1]}),
      layers.simpleRNN({units: 1, useBias: false, activation: 'linear', name: 'steps'}),
    ],
  });
  const weights = {
    'sequential/depth/kernel': tf.fill([1, 1, 1, 1], 2),
    'sequential/steps/simple_rnn_cell/kernel': tf.fill([1, 1], 3),
    'sequential/steps/simple_rnn_cell/recurrent_kernel': tf.fill([1, 1], 5),
  };
  model.loadWeights(weights);
  assertNear(model.predict(tf.ones([1, 1, 1, 1])), [6]);
  const twice = {...weights, 'other/depth/kernel': tf.ones([1, 1, 1, 1])};
  assert.throws(() => model.loadWeights(twice), /no target variable: other\/depth/);
});

test('execute gives inner outputs, and predict splits a batch', () => {
  const double = layers.rescaling({scale: 2, inputShape: [1], name: 'double'});
  const model = tf.sequential({layers: [double, layers.rescaling({scale: 1, offset: 1})]});
  const x = tf.tensor([[1], [2], [3]]);
  assertNear(model.predict(x, {batchSize: 2}), [3, 5, 7]);
  assertNear(model.execute({[model.inputs[0].name]: x}, double.output.name), [2, 4, 6]);
});

test("the orthogonal initializer gives the Q of its noise, at any size", () => {
  const orthogonal = (shape) => tf.initializers.orthogonal({seed: 5, gain: 2}).apply(shape);
  const [q, r] = tf.linalg.qr(tf.randomNormal([7, 3], 0, 1, 'float32', 5));
  const wanted = q.mul(r.mul(tf.eye(3)).sum(0).sign()).mul(2);
  assertNear(orthogonal([7, 3]), values(wanted));
  assertNear(orthogonal([3, 7]), values(wanted.transpose()));
  const large = orthogonal([500, 500]);
  assertNear(large.matMul(large, true).sub(tf.eye(500).mul(4)).abs().max(), [0]);
});

test('call takes null for its options', () => {
  const x = tf.fill([1, 2, 1], 3);
  const inputShape = [2, 1];
  for (const layer of [
    layers.globalAveragePooling1d({inputShape}),
    layers.timeDistributed({layer: layers.dense({units: 1}), inputShape}),
    layers.rnn({cell: layers.gruCell({units: 1}), inputShape}),
  ]) {
    const model = tf.sequential({layers: [layer]});
    const expected = values(model.predict(x));
    assertNear(layer.call(x, null), expected);
    assertNear(model.call(x, null)[0], expected);
  }
});

test('predict follows outputs that are changed in place', () => {
  const dense = (units) => layers.dense({units, ...ONES});
  const input = tf.input({shape: [1]});
  const hidden = dense(2).apply(input);
  const model = tf.model({inputs: input, outputs: dense(1).apply(hidden)});
  assertNear(model.predict(tf.ones([1, 1])), [2]);
  model.outputs[0] = hidden;
  assertNear(model.predict(tf.ones([1, 1])), [1, 1]);
});

test("predict ignores its input's mask, whatever the size of its batches", () => {
  const masked = layers.masking({maskValue: 1}).apply(tf.tensor([2, 1, 4, 1], [2, 2, 1]));
  const model = tf.sequential({layers: [layers.globalAveragePooling1d({inputShape: [2, 1]})]});
  for (const batchSize of [1, 2]) assertNear(model.predict(masked, {batchSize}), [1, 2]);
});

test("predict spares a layer's own tensor that is an output which nothing reads", () => {
  const own = tf.ones([1, 1]);
  class Pair extends layers.Layer {
    static className = 'Pair';
    computeOutputShape = (shape) => [shape, shape];
    call = ([x]) => [x.neg(), own];
  }
  const input = tf.input({shape: [1]});
  const model = tf.model({inputs: input, outputs: new Pair({}).apply(input)[0]});
  assertNear(model.predict(tf.fill([1, 1], 2)), [-2]);
  assertNear(own, [1]);
});
