// What the comparison with Keras can't show of training: refusals, leaks, callbacks and saved state.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import * as tf from 'weft-node';
import {makeFolder} from '../folder.mjs';

const X = tf.tensor([
  [1, 2],
  [3, -1],
  [0, 1],
  [-2, 2],
]);
const Y = tf.tensor([
  [1, 0],
  [0, 1],
  [1, 0],
  [0, 1],
]);
const QUIET = {verbose: 0, shuffle: false};
const OPTIMIZERS = {
  sgd: () => tf.train.sgd(0.1),
  momentum: () => tf.train.momentum(0.1, 0.9),
  rmsprop: () => tf.train.rmsprop(0.1, 0.9, 0.5, 1e-3, true),
  adam: () => tf.train.adam(0.1),
  adamax: () => tf.train.adamax(0.1, 0.9, 0.99, 1e-7, 0.3),
  adadelta: () => tf.train.adadelta(1, 0.9, 0.01),
  adagrad: () => tf.train.adagrad(0.1),
};
const STATEFUL = Object.entries(OPTIMIZERS).slice(1);

function makeModel(compile, layer) {
  const dense = (seed) =>
    tf.layers.dense({
      units: 2,
      inputShape: [2],
      kernelInitializer: tf.initializers.glorotUniform({seed}),
      ...layer,
    });
  const model = tf.sequential({layers: [dense(1), dense(2)]});
  model.compile({optimizer: 'sgd', loss: 'meanSquaredError', ...compile});
  return model;
}

const valuesOf = (tensors) => tensors.flatMap((tensor) => [...tensor.dataSync()]);
const assertClose = (actual, expected) => tf.test_util.expectArraysClose(actual, expected, 1e-5);

async function assertNoLeak(work) {
  const before = tf.memory().numTensors;
  await work();
  assert.equal(tf.memory().numTensors, before);
}

async function artifactsOf(model) {
  let saved;
  await model.save({save: (artifacts) => (saved = artifacts)}, {includeOptimizer: true});
  return saved;
}

test('a constraint holds after a step of any kind, but leaves weights that are set alone', async () => {
  class Descent extends tf.Optimizer {
    applyGradients() {}
  }
  for (const step of [
    (model) => model.fit(X, Y, QUIET),
    (model) => tf.train.adam().minimize(() => model.apply(X).sum()),
    (model) => new Descent().minimize(() => model.apply(X).sum()),
    (model) =>
      tf.train.sgd(0.01).applyGradients(tf.variableGrads(() => model.apply(X).sum()).grads),
  ]) {
    const model = makeModel(
      {},
      {useBias: false, kernelConstraint: tf.constraints.maxNorm({maxValue: 1})},
    );
    const large = tf.fill([2, 2], 3);
    await assertNoLeak(() => model.setWeights([large, large]));
    assert.deepEqual(valuesOf(model.getWeights()), Array(8).fill(3));
    await step(model);
    assertClose(valuesOf(model.getWeights().map((w) => w.norm(2, 0))), [1, 1, 1, 1]);
  }
});

test('a constraint needs no options', () => {
  assert.deepEqual(tf.constraints.maxNorm().getConfig(), {maxValue: 2, axis: 0});
});

for (const [name, make] of STATEFUL) {
  const descend = (optimizer, ...variables) =>
    optimizer.minimize(() => tf.addN(variables.map((v) => v.square().sum())));

  test(`${name} keeps each variable's state when another drops out`, () => {
    const [a, b, alone] = [100, 1, 1].map((value) => tf.variable(tf.scalar(value)));
    const [both, single] = [make(), make()];
    descend(both, a, b);
    a.trainable = false;
    descend(both, a, b);
    descend(single, alone);
    descend(single, alone);
    assert.equal(b.arraySync(), alone.arraySync());
  });

  test(`${name} resumes by name, or by place for variables that are new`, async () => {
    const start = (values) => values.map((value) => tf.variable(tf.scalar(value)));
    const [a, b] = start([100, 1]);
    const old = make();
    descend(old, a, b);
    const [byName, byPlace, tooFew] = [make(), make(), make()];
    const state = (await old.getWeights()).map(({name, tensor}) => ({
      name,
      tensor: tensor.clone(),
    }));
    for (const each of [byName, byPlace]) await each.setWeights(state);
    await tooFew.setWeights(state.map(({name, tensor}) => ({name: `other${name}`, tensor})));
    const before = valuesOf([a, b]);
    const copies = start(before);
    descend(old, a, b);
    const expected = valuesOf([a, b]);
    b.assign(tf.scalar(before[1]));
    descend(byName, b);
    descend(byPlace, ...copies);
    assertClose(valuesOf([b, ...copies]), [expected[1], ...expected]);
    assert.throws(() => descend(tooFew, b), /state from setWeights is for the variables other/);
  });
}

test('saved state is named and ordered as plain tfjs expects it', async () => {
  const model = makeModel({optimizer: 'adam'}, {useBias: false});
  const [first, second] = model.weights.map(({name}) => name);
  const names = async () =>
    (await artifactsOf(model)).weightSpecs.filter(({group}) => group).map(({name}) => name);
  await model.fit(X, Y, QUIET);
  assert.deepEqual(await names(), [
    'iter',
    `${first}/m`,
    `${second}/m`,
    `${first}/v`,
    `${second}/v`,
  ]);
  model.layers[0].trainable = false;
  assert.deepEqual(await names(), [
    'iter',
    `${second}/m`,
    `${first}/m`,
    `${second}/v`,
    `${first}/v`,
  ]);
});

test("an optimizer refuses another's state, and follows a change of its rates", async () => {
  const w = tf.variable(tf.scalar(0));
  const optimizer = tf.train.momentum(1, 0);
  optimizer.minimize(() => w.clone());
  await assert.rejects(
    tf.train.adagrad(1).setWeights(await optimizer.getWeights()),
    /does not fit/,
  );
  optimizer.setMomentum(0.5);
  optimizer.learningRate = 2;
  optimizer.minimize(() => w.clone());
  assert.equal(w.arraySync(), -1 - 2 * 1.5);
});

for (const [name, make] of Object.entries(OPTIMIZERS)) {
  test(`training, saving and loading with ${name} leave no tensor`, (t) =>
    assertNoLeak(async () => {
      const folder = makeFolder(t);
      const optimizer = make();
      const model = makeModel(
        {optimizer, metrics: ['mae', 'precision']},
        {kernelConstraint: 'unitNorm'},
      );
      const callbacks = tf.callbacks.earlyStopping({restoreBestWeights: true});
      await model.fit(X, Y, {
        verbose: 0,
        epochs: 3,
        batchSize: 2,
        validationSplit: 0.25,
        callbacks,
      });
      await assertNoLeak(() => Promise.all([artifactsOf(model), artifactsOf(model)]));
      await assertNoLeak(() => model.save(`file://${folder}`, {includeOptimizer: true}));
      const full = {save: () => Promise.reject(new Error('full'))};
      await assertNoLeak(() => assert.rejects(model.save(full, {includeOptimizer: true}), /full/));
      const state = await optimizer.getWeights();
      await assertNoLeak(() => optimizer.setWeights(state));
      state[0].tensor.dispose();
      const loaded = await tf.loadLayersModel(`file://${folder}/model.json`);
      await loaded.fit(X, Y, QUIET);
      for (const each of [loaded, model, optimizer]) each.dispose();
    }));
}

test('a model frees an optimizer of its own making, unless it is shared', () =>
  assertNoLeak(async () => {
    const model = makeModel({optimizer: 'adam'});
    for (const optimizer of [model.optimizer, 'adam', 'rmsprop']) {
      model.compile({optimizer, loss: 'mse'});
      await model.fit(X, Y, QUIET);
    }
    const other = makeModel({optimizer: model.optimizer});
    model.dispose();
    await other.fit(X, Y, QUIET);
    other.optimizer.dispose();
    other.dispose();
  }));

test("a GAN's frozen discriminator learns from its own steps only", async () => {
  const makeJudge = () => {
    const body = tf.sequential({layers: [makeModel(), tf.layers.batchNormalization()]});
    const [fixed, head] = [false, true].map((trainable) =>
      tf.layers.dense({units: 2, kernelInitializer: 'ones', trainable}),
    );
    const inputs = tf.input({shape: [2]});
    const judge = tf.model({inputs, outputs: head.apply(fixed.apply(body.apply(inputs)))});
    judge.compile({optimizer: 'adam', loss: 'meanSquaredError'});
    return judge;
  };
  const [judge, neverFrozen] = [makeJudge(), makeJudge()];
  const weights = [judge, neverFrozen].map((model) => model.weights.map((weight) => weight.read()));
  judge.trainable = false;
  const forger = makeModel();
  const both = tf.model({inputs: forger.inputs, outputs: judge.apply(forger.outputs[0])});
  both.compile({optimizer: 'adam', loss: 'meanSquaredError'});
  for (const model of [judge, both, judge, both, neverFrozen, neverFrozen]) {
    await model.trainOnBatch(X, Y);
  }
  assertClose(...weights.map(valuesOf));
});

test('fit takes options that were worked out loosely, as tfjs does', async () => {
  const lossOf = async (options) =>
    (await makeModel().fit(X, Y, {...QUIET, batchSize: 1, ...options})).history;
  const validationData = [X, Y];
  for (const [loose, exact] of [
    [{stepsPerEpoch: 2.5}, {stepsPerEpoch: 3}],
    [
      {validationData, validationSteps: 1.5},
      {validationData, validationSteps: 2},
    ],
    [{validationData: false, validationSteps: 0}, {}],
    [{classWeight: {0: '1', 1: '2.5'}}, {classWeight: {0: 1, 1: 2.5}}],
  ]) {
    assert.deepEqual(await lossOf(loose), await lossOf(exact));
  }
});

test('a fit that throws leaves no tensor, and the model can be fitted again', async () => {
  const fail = () => assert.fail('halt');
  const dataset = tf.data.generator(function* () {
    yield {xs: X.clone(), ys: Y.clone()};
  });
  const model = makeModel({metrics: ['mae']});
  for (const event of ['onBatchBegin', 'onBatchEnd', 'onEpochEnd', 'onTrainEnd']) {
    const args = {...QUIET, epochs: 2, validationData: [X, Y], callbacks: {[event]: fail}};
    await assertNoLeak(() => assert.rejects(model.fit(X, Y, args), /halt/));
    await assertNoLeak(() => assert.rejects(model.fitDataset(dataset, args), /halt/));
  }
  const broken = makeModel({metrics: [fail]});
  await assertNoLeak(() => assert.rejects(broken.trainOnBatch(X, Y), /halt/));
});

test('what is wrong or unsupported is refused by name', async () => {
  for (const [options, message] of [
    [{loss: 'dice'}, /Unknown loss dice/],
    [{metrics: ['auc']}, /Unknown metric auc/],
    [{metrics: {nowhere: 'mae'}}, /metrics: "nowhere"/],
    [{lossWeights: [1, 2]}, /lossWeights has 2 entries/],
    [{targetTensors: [Y]}, /targetTensors/],
  ]) {
    assert.throws(() => makeModel(options), message);
  }
  const model = makeModel();
  for (const [options, message] of [
    [{validationSplit: 20}, /validationSplit of 20/],
    [{validationData: {xs: X, ys: Y}}, /validationData must be/],
    [{stepsPerEpoch: 0}, /stepsPerEpoch/],
    [{validationFreq: 0.5}, /validationFreq/],
    [{sampleWeight: [1, 2]}, /sampleWeight has shape \[2\], but there are 4/],
    [{sampleWeight: Y}, /sampleWeight of shape \[4,2\]/],
    [{classWeight: {0: 1}}, /classWeight .* lacks 1/],
  ]) {
    await assertNoLeak(() => assert.rejects(model.fit(X, Y, {...QUIET, ...options}), message));
  }
  await assert.rejects(model.fitDataset(tf.data.array([]), {sampleWeight: Y}), /sampleWeight/);
  const sparse = makeModel({loss: 'sparseCategoricalCrossentropy'});
  assert.throws(() => sparse.evaluate(X, tf.tensor([0, 1, 2, 1])), /2 is no label of 2 classes/);
});

test("a saved optimizer's options are followed or refused", async () => {
  const saved = await artifactsOf(makeModel());
  const load = (name, options) => {
    const optimizer = {class_name: name, config: {name, learning_rate: 0.5, ...options}};
    const trainingConfig = {...saved.trainingConfig, optimizer_config: optimizer};
    return tf.loadLayersModel(
      tf.io.fromMemory({modelTopology: saved.modelTopology, trainingConfig}),
    );
  };
  const adam = {beta_1: 0.5, beta_2: 0.75, epsilon: 1e-8, amsgrad: false, clipnorm: null};
  const {optimizer} = await load('Adam', adam);
  assert.deepEqual(optimizer.getConfig(), {
    learningRate: 0.5,
    beta1: 0.5,
    beta2: 0.75,
    epsilon: 1e-8,
  });
  for (const option of [{amsgrad: true}, {clipnorm: 1}, {weight_decay: 0.1}, {learning_rate: {}}]) {
    await assert.rejects(load('Adam', {...adam, ...option}), new RegExp(Object.keys(option)[0]));
  }
  await assert.rejects(load('SGD', {momentum: 0.9}), /SGD does not support momentum/);
});

test("a model with the user's own metric loads without it", async (t) => {
  const warn = t.mock.method(console, 'warn', () => {});
  const mine = (y) => y;
  const model = makeModel({metrics: [mine, tf.metrics.r2Score], weightedMetrics: 'binaryAccuracy'});
  const loaded = await tf.loadLayersModel(tf.io.fromMemory(await artifactsOf(model)));
  assert.deepEqual(loaded.metricsNames, ['loss', 'r2Score', 'binaryAccuracy']);
  assert.match(warn.mock.calls[0].arguments[0], /'mine' is not saved/);
});

test('callbacks of both kinds mix in any order, and see every event', async () => {
  for (const order of [(list) => list, (list) => list.reverse()]) {
    const seen = [];
    class Recorder extends tf.Callback {
      async onBatchEnd(batch, logs) {
        seen.push([batch, logs.size, logs.loss instanceof tf.Tensor]);
        this.model.stopTraining = batch === 1;
      }
    }
    const plain = {onEpochEnd: (epoch, logs) => void seen.push(Object.keys(logs).sort())};
    const callbacks = order([
      new Recorder(),
      plain,
      new tf.EarlyStopping({restoreBestWeights: true}),
    ]);
    await makeModel().fit(X, Y, {
      ...QUIET,
      epochs: 3,
      batchSize: 1,
      validationData: [X, Y],
      callbacks,
    });
    assert.deepEqual(seen, [
      [0, 1, true],
      [1, 1, true],
      ['loss', 'val_loss'],
    ]);
  }
});

test('shuffling keeps each sample with its target and weight', async () => {
  const x = tf.range(0, 64).reshape([32, 2]);
  for (const shuffle of [true, 'batch']) {
    const order = [];
    const loss = (y, p) => (order.push(...y.dataSync()), y.sub(p).abs().add(y).mean(-1));
    const model = makeModel(
      {optimizer: tf.train.sgd(0), loss},
      {kernelInitializer: tf.initializers.identity({})},
    );
    const sampleWeight = tf.oneHot(3, 32);
    const {history} = await model.fit(x, x, {verbose: 0, batchSize: 2, shuffle, sampleWeight});
    assertClose(history.loss, [6.5 / 32]);
    assert.notDeepEqual(order, valuesOf([x]));
    assert.deepEqual(
      order.sort((a, b) => a - b),
      valuesOf([x]),
    );
  }
});

test('the weights of classes multiply those of samples', async () => {
  const model = makeModel({optimizer: tf.train.sgd(0)});
  const both = await model.trainOnBatch(X, Y, [1, 2, 3, 4], {0: 10, 1: 0.5});
  assertClose([both], [await model.trainOnBatch(X, Y, [10, 1, 30, 2])]);
});

test('a dataset may give the weights of its samples, and evaluate has a gradient', async () => {
  const [model, sampleWeight] = [makeModel(), tf.tensor([0, 2, 1, 5])];
  const result = await model.evaluateDataset(tf.data.array([{xs: X, ys: Y, sampleWeight}]));
  const byHand = (x) => model.apply(x).sub(Y).square().mean(1).mul(sampleWeight).mean();
  assertClose(valuesOf([result]), valuesOf([byHand(X)]));
  const slopes = [(x) => model.evaluate(x, Y, {sampleWeight, batchSize: 3}), byHand].map((f) =>
    tf.grad(f)(X),
  );
  assertClose(...slopes.map((slope) => valuesOf([slope])));
});

test('precision, recall and r2Score are those of Keras when they are called', () => {
  const [y, p] = [tf.tensor([1, 1, 0, 1]), tf.tensor([0.9, 0.2, 0.7, 0.5])];
  const columns = tf.tensor([
    [0, 100],
    [2, 104],
  ]);
  const scores = [
    tf.metrics.precision(y, p),
    tf.metrics.recall(y, p),
    tf.metrics.r2Score(columns, columns.add(1)),
  ];
  assertClose(valuesOf(scores), [1 / 2, 1 / 3, (0 + 0.75) / 2]);
});

test('in tf.losses, a label or a weight of 0 cancels an infinity', () => {
  const {softmaxCrossEntropy, sigmoidCrossEntropy, meanSquaredError} = tf.losses;
  for (const [f, x, value, slope] of [
    [
      (x) => softmaxCrossEntropy([[0, 1, 0]], x),
      [[1, 2, -Infinity]],
      0.313262,
      [0.268941, -0.268941, 0],
    ],
    [(x) => sigmoidCrossEntropy([0, 1], x), [-Infinity, 0], Math.LN2 / 2, [0, -0.25]],
    [(x) => meanSquaredError([1, NaN], x, [1, 0]), [3, 0], 4, [4, 0]],
    [(x) => meanSquaredError([1, 1], x, [0, 0]), [3, 0], 0, [0, 0]],
  ]) {
    const result = tf.valueAndGrad(f)(tf.tensor(x));
    assertClose(valuesOf([result.value, result.grad]), [value, ...slope]);
  }
});

test('state that has no names goes by its order', async () => {
  const [first, second] = [tf.train.momentum(1, 0.5), tf.train.momentum(1, 0.5)];
  const w = tf.variable(tf.scalar(0));
  first.minimize(() => w.mul(1));
  await second.setWeights((await first.getWeights()).map(({tensor}) => ({tensor})));
  second.minimize(() => w.mul(1));
  assert.equal(w.arraySync(), -2.5);
});
