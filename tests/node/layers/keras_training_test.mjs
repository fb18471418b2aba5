// Training and wiring, against what Keras 2 and 3 did with the cases of tests/keras/training.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import * as tf from 'weft-node';
import {assertFingerprints, readRecords, wave} from './keras_records.mjs';

const MODELS = readRecords('training_models');
const DATA = new Map(
  readRecords('training_data').map(([name, ...rest]) => [name, tf.tensor(...rest)]),
);

/** Applies `f` to the strings within lists and dictionaries. */
function mapNames(value, f) {
  if (typeof value === 'string') return f(value);
  if (Array.isArray(value)) return value.map((item) => mapNames(item, f));
  if (value === null || typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapNames(item, f)]));
}

const data = (names) => mapNames(names, (name) => DATA.get(name));

function dataset(names) {
  return tf.data.generator(function* () {
    for (const start of [0, 4, 8]) {
      const [xs, ys] = data(names).map((x) => x.slice(start, Math.min(4, 10 - start)));
      yield {xs, ys};
    }
  });
}

function weightsOf(model) {
  const layers = [...model.layers].sort((a, b) => (a.name < b.name ? -1 : 1));
  return layers.flatMap((layer) => layer.weights);
}

async function load(modelTopology) {
  const model = await tf.loadLayersModel(tf.io.fromMemory({modelTopology}));
  weightsOf(model).forEach((weight, i) =>
    tf.tidy(() => void weight.write(tf.tensor(wave(weight.shape, 10 + i), weight.shape).mul(0.5))),
  );
  return model;
}

function stepOptions({sampleWeight, validationData, earlyStopping, scores, ...options}) {
  if (sampleWeight) options.sampleWeight = data(sampleWeight);
  if (validationData) {
    options.validationData = validationData.dataset
      ? dataset(validationData.dataset)
      : data(validationData);
  }
  if (earlyStopping) {
    const onEpochEnd = (epoch, logs) => void (logs[earlyStopping.monitor] = scores[epoch]);
    options.callbacks = [
      new tf.CustomCallback({onEpochEnd}),
      tf.callbacks.earlyStopping(earlyStopping),
    ];
  }
  return {verbose: 0, ...options};
}

/** Gives the logs of each step, and the model at the end. */
async function train({model: index, x, y, compile, steps}) {
  const {
    optimizer: [kind, ...rates],
    ...given
  } = compile;
  const options = mapNames(given, (name) =>
    name.includes('.') ? name.split('.').reduce((parent, key) => parent[key], tf) : name,
  );
  const optimizer = tf.train[kind](...rates);
  let model = await load(MODELS[index]);
  model.compile({...options, optimizer});
  const named = (values) => {
    const numbers = [values].flat().map((value) => [value.arraySync?.() ?? value]);
    tf.dispose(values);
    assert.equal(numbers.length, model.metricsNames.length, 'the number of results');
    return Object.fromEntries(model.metricsNames.map((name, i) => [name, numbers[i]]));
  };
  const methods = {
    fit: async (args) => (await model.fit(...data([x, y]), stepOptions(args))).history,
    fitDataset: async (args) =>
      (await model.fitDataset(dataset([x, y]), stepOptions(args))).history,
    evaluate: (args) => named(model.evaluate(...data([x, y]), stepOptions(args))),
    evaluateDataset: async (args) => named(await model.evaluateDataset(dataset([x, y]), args)),
    trainOnBatch: async (args) =>
      named(await model.trainOnBatch(...data([x, y, args.sampleWeight]))),
    freeze(names) {
      for (const layer of model.layers) layer.trainable = !names.includes(layer.name);
      model.compile({...options, optimizer: model.optimizer});
    },
    async reload() {
      let saved;
      await model.save({save: (artifacts) => (saved = artifacts)}, {includeOptimizer: true});
      model.dispose();
      model = await tf.loadLayersModel(tf.io.fromMemory(saved));
    },
  };
  const logs = [];
  for (const [method, args] of steps) logs.push((await methods[method](args)) ?? {});
  return {logs, model, optimizer};
}

function assertLogs(actual, expected, what) {
  assert.deepEqual(Object.keys(actual).sort(), Object.keys(expected).sort(), what);
  for (const [name, values] of Object.entries(expected)) {
    const isClose = (value, i) => Math.abs(value - values[i]) <= 1e-4 * Math.abs(values[i]) + 1e-5;
    const matches = actual[name].length === values.length && actual[name].every(isClose);
    assert.ok(matches, `${what}: ${name} is ${actual[name]}, but in Keras ${values}`);
  }
}

for (const record of readRecords('training')) {
  test(record.name, async (t) => {
    t.mock.method(console, 'warn', () => {});
    const before = tf.memory().numTensors;
    const {logs, model, optimizer} = await train(record);
    for (const [version, keras] of Object.entries(record.keras)) {
      keras.logs.forEach((expected, i) =>
        assertLogs(logs[i], expected, `Keras ${version}, step ${i}`),
      );
      const weights = weightsOf(model).map((weight) => weight.read());
      assertFingerprints(weights, keras.weights, `Keras ${version}'s weights`);
    }
    model.dispose();
    optimizer.dispose();
    assert.equal(tf.memory().numTensors, before, 'tensors leak');
  });
}

for (const {name, topology, outputs} of readRecords('graphs')) {
  test(name, async () => {
    const model = await load(topology);
    const xs = [0, 1].map((salt) => tf.tensor(wave([1, 2, 3], salt), [1, 2, 3]));
    assertFingerprints([model.predict(xs)].flat(), outputs, 'outputs');
  });
}
