// Every model of tests/keras/layers/cases.py computes what Keras 2 or 3 did, or is refused by name.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import tf from 'weft-node';
import {assertFingerprints, readRecords, wave} from './keras_records.mjs';

const CONFIGS = readRecords('layer_configs');

/** Undoes `shorten` of record.py. */
function expand(value) {
  if (Array.isArray(value)) return value.map(expand);
  if (typeof value !== 'object' || value === null) return value;
  const {like, ...rest} = value;
  const entries = Object.entries(rest).map(([key, item]) => [key, expand(item)]);
  if (like) {
    const [number, ...changes] = like;
    const config = Object.entries(structuredClone(CONFIGS[number]));
    for (const [i, item] of changes) config[i][1] = expand(item);
    entries.push(['config', Object.fromEntries(config)]);
  }
  return Object.fromEntries(entries);
}

/** As `sample` of record.py. */
function sample([kind, ...shape], salt) {
  const steps = wave(shape.slice(0, 2), salt + 20);
  const values = wave(shape, salt).map((value, i, {length}) => {
    if (kind === 'Ids') return Math.floor(Math.abs(value) * 3.99);
    const step = steps[Math.floor(i / (length / steps.length))];
    return kind === 'Padded' && step <= -0.4 ? 0 : 4 * value;
  });
  return tf.tensor(values, shape);
}

function weightsOf(model) {
  const layers = [...model.layers].sort((a, b) => (a.name < b.name ? -1 : 1));
  return layers.flatMap((layer) => layer.weights);
}

async function load(modelTopology, record) {
  const model = await tf.loadLayersModel({load: async () => ({modelTopology})});
  const weights = weightsOf(model);
  const shapes = weights.map((weight) => weight.shape);
  assert.deepEqual(shapes, record.weights, 'the shapes of the weights');
  tf.tidy(() => {
    weights.forEach((weight, i) => {
      const offset = weight.name.includes('variance') ? 1 : 0;
      const values = wave(weight.shape, 10 + i).map((value) => value / 2 + offset);
      weight.write(tf.tensor(values, weight.shape));
    });
  });
  return model;
}

/** Outside `tidy`, so that a leak shows. */
function checkPredictions(model, xs, record) {
  const predict = () => [model.predict(xs)].flat();
  if (model.stateful) tf.dispose(predict());
  const ys = predict();
  assertFingerprints(ys, record.outputs, 'output');
  model.outputs.forEach(({shape}, i) => {
    const told = ys[i].shape.map((size, axis) => (shape[axis] === null ? null : size));
    assert.deepEqual(shape, told, 'the declared shape');
  });
  tf.dispose(ys);
}

function checkTraining(model, xs, record) {
  const weights = weightsOf(model);
  const inputs = xs.map((x, i) => (record.inputs[i][0] === 'Ids' ? x : tf.variable(x)));
  const floats = inputs.filter((x) => x instanceof tf.Variable);
  const trained = weights.filter((weight) => model.trainableWeights.includes(weight));
  const sources = [...floats, ...trained.map((weight) => weight.read())];
  tf.tidy(() => {
    const {grads} = tf.variableGrads(() => {
      const ys = [model.apply(inputs, {training: true})].flat();
      assertFingerprints(ys, record.training, 'training output');
      return tf.addN(ys.map((y) => tf.sum(y.mul(tf.tensor(wave(y.shape, 30), y.shape)))));
    }, sources);
    const slopes = sources.map((source) => grads[source.name] ?? tf.zerosLike(source));
    assertFingerprints(slopes, record.gradients, 'gradient');
  });
  const moving = weights.filter((weight) => weight.name.includes('moving'));
  const statistics = moving.map((weight) => weight.read());
  assertFingerprints(statistics, record.statistics, 'statistic');
  tf.dispose(floats);
}

/** Returns the topology as it is saved again. */
async function check(topology, record) {
  const before = tf.memory().numTensors;
  const model = await load(topology, record);
  const xs = record.inputs.map(sample);
  checkPredictions(model, xs, record);
  if (record.training) checkTraining(model, xs, record);
  else tf.dispose(model.apply(xs, {training: true}));
  const saved = JSON.parse(model.toJSON());
  model.dispose();
  tf.dispose(xs);
  assert.equal(tf.memory().numTensors, before, 'the number of tensors');
  return saved;
}

/** The same layers with the same options, as tfjs would have written them. */
function asFromTfjs(topology) {
  const copy = {...structuredClone(topology), keras_version: `tfjs-layers ${tf.version_layers}`};
  for (const {class_name: name, config} of copy.config.layers) {
    if (name === 'SeparableConv2D') delete config.kernel_initializer;
  }
  return copy;
}

for (const record of readRecords('layers')) {
  test(record.name, async () => {
    const topology = expand(record.topology);
    if (record.refused) return assert.rejects(load(topology, record), new RegExp(record.refused));
    await check(await check(topology, record), record);
    if (record.tfjs) await check(asFromTfjs(topology), record);
  });
}

for (const {initializer, version, shape, moments} of readRecords('initializers')) {
  const {class_name: name, config} = initializer;
  test(`Keras ${version}: ${name} ${JSON.stringify(config)} of ${shape}`, async () => {
    const [key, units] = [
      shape.length === 1 ? 'bias_initializer' : 'kernel_initializer',
      shape.at(-1),
    ];
    const layer = {
      class_name: shape.length === 4 ? 'Conv2D' : 'Dense',
      config: {
        ...(shape.length === 4 ? {filters: units, kernel_size: shape.slice(0, 2)} : {units}),
        batch_input_shape: [null, ...shape.slice(0, -2), shape.at(-2) ?? 1],
        kernel_initializer: 'zeros',
        [key]: initializer,
      },
    };
    const json = {
      keras_version: version,
      model_config: {class_name: 'Sequential', config: [layer]},
    };
    const model = await tf.models.modelFromJSON(json);
    const values = model.getWeights()[shape.length === 1 ? 1 : 0].dataSync();
    const average = (f) => values.reduce((sum, value) => sum + f(value), 0) / values.length;
    const mean = average((value) => value);
    const deviation = Math.sqrt(average((value) => (value - mean) ** 2));
    const actual = [mean, deviation, average((value) => Math.abs(value - mean))];
    // Two samples of 20,000 values: this is four standard errors of their means' difference.
    const tolerance = 0.04 * moments[1] + 1e-6;
    const isNear = actual.every((moment, i) => Math.abs(moment - moments[i]) <= tolerance);
    assert.ok(isNear, `got ${actual}, but Keras ${moments}`);
    model.dispose();
  });
}
