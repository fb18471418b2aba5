// The tape, and whose gradient it takes. derivatives_test.mjs has the derivatives of each op.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import tf from '@tensorflow/tfjs';
import 'weft-node/backend';
import {checkGradients, checkHigherDerivatives, sample} from './differences.mjs';
import {runScript} from '../script.mjs';

tf.enableProdMode();

/** The derivative of this order of a function of a number, at `x`. */
function derivative(f, order, x) {
  return order === 0 ? f(tf.scalar(x)).arraySync() : derivative(tf.grad(f), order - 1, x);
}

function assertNear(actual, wanted) {
  assert.ok(Math.abs(actual - wanted) < 1e-5, `${actual}, not ${wanted}`);
}

function assertLeavesNothing(f) {
  const held = () => [tf.memory().numTensors, tf.memory().numDataBuffers];
  const before = held();
  f();
  assert.deepEqual(held(), before);
}

test('a higher derivative has all its terms', () => {
  assertNear(derivative((x) => x.exp().add(x.mul(x)), 2, 1), Math.E + 2);
  const tanh = Math.tanh(1);
  assertNear(derivative((x) => x.mul(x.tanh()), 2, 1), 2 * (1 - tanh ** 2) * (1 - tanh));
  assertNear(derivative((x) => x.mul(2).sin(), 5, 0), 32);
});

test('a derivative that has become constant goes on as 0', () => {
  const cube = (x) => x.mul(x).mul(x);
  assert.deepEqual([3, 4, 5].map((order) => derivative(cube, order, 2)), [6, 0, 0]);
});

test('divNoNan has a gradient of 0 where it divides by 0', () => {
  const gradients = tf.grads(tf.divNoNan)([tf.tensor([3, 4]), tf.tensor([0, 2])]);
  assert.deepEqual(gradients.map((x) => x.arraySync().map(Math.abs)), [[0, 0.5], [0, 1]]);
});

test('a penalty on a gradient trains a variable', () => {
  const w = tf.variable(tf.scalar(3));
  const slope = () => tf.grad((x) => x.mul(w).square())(tf.scalar(2));
  assert.equal(tf.variableGrads(slope, [w]).grads[w.name].arraySync(), 24);
});

test('a gradient is of the value that a variable had when it was used', () => {
  const w = tf.variable(tf.scalar(3));
  const f = () => {
    const y = w.square();
    w.assign(tf.scalar(10));
    return y;
  };
  assert.equal(tf.variableGrads(f, [w]).grads[w.name].arraySync(), 6);
});

test('layers have first and second derivatives', () => {
  const kernelInitializer = tf.initializers.glorotUniform({seed: 1});
  const smooth = {units: 2, kernelInitializer, recurrentActivation: 'sigmoid'};
  for (const layer of [tf.layers.lstm(smooth), tf.layers.gru(smooth), tf.layers.layerNormalization()]) {
    const x = sample([2, 2, 3], 0);
    layer.apply(x);
    tf.tidy(() => checkGradients((each) => layer.apply(each), [x]));
    tf.tidy(() => checkHigherDerivatives((each) => layer.apply(each), [x], 2));
  }
});

test('nothing is left when the function or a gradient throws', () => {
  const x = tf.scalar(1);
  const refuse = () => assert.fail('refused');
  const refusing = tf.customGrad((a, save) => (save([a]), {value: a.square(), gradFunc: refuse}));
  for (const f of [(a) => refuse(a.exp()), (a) => refusing(a.exp()).sin()]) {
    assertLeavesNothing(() => assert.throws(() => tf.grad(f)(x), /refused/));
    assertLeavesNothing(() => assert.throws(() => tf.grad(tf.grad(f))(x), /refused/));
  }
  assertNear(derivative(tf.exp, 1, 0), 1);
});

test('a customGrad has a second derivative, through what it saved', () => {
  const exp = tf.customGrad((x, save) => {
    const value = x.exp();
    save([value]);
    return {value, gradFunc: (dy, [y]) => dy.mul(y)};
  });
  assertNear(derivative((x) => exp(x).add(x.square()), 2, 1), Math.E + 2);
});

test('a customGrad that returns its argument replaces the gradient', () => {
  const reversed = tf.customGrad((x) => ({value: x, gradFunc: (dy) => dy.neg()}));
  assert.equal(derivative((x) => reversed(x).mul(3).add(x), 1, 1), -2);
});

const PROBE = `
  const probe = () => {
    const tf = require('@tensorflow/tfjs-core');
    const inputs = [tf.tensor([[1, 2], [3, 4]]), tf.tensor([1, 0])];
    const gradients = tf.grads(tf.squaredDifference)(inputs);
    console.log(tf.getBackend(), JSON.stringify(gradients.map((x) => x.arraySync())));
  };`;
const RIGHT = 'weft [[[0,4],[4,8]],[-4,-12]]\n';
const OURS = `require('weft-node/backend');`;

for (const other of ['@tensorflow/tfjs', '@tensorflow/tfjs-layers']) {
  test(`ours are used whether ${other} is imported before or after`, () => {
    const theirs = `require('${other}');`;
    assert.equal(runScript(`${PROBE} ${theirs} ${OURS} probe();`), RIGHT);
    assert.equal(runScript(`${PROBE} ${OURS} probe(); ${theirs} probe();`), RIGHT + RIGHT);
  });
}

test("a user's gradient wins, whether it is registered before or after", () => {
  const register = `
    const tf = require('@tensorflow/tfjs');
    tf.enableProdMode();
    const gradFunc = (dy, [a]) => ({a: () => dy.mul(a).mul(7)});
    tf.registerGradient({kernelName: 'Maximum', inputsToSave: ['a'], gradFunc});`;
  const print = `
    const slope = tf.grad((x) => tf.maximum(x, 0));
    console.log([slope, tf.grad(slope)].map((f) => f(tf.scalar(2)).arraySync()).join());`;
  assert.equal(runScript(`${OURS} ${register} ${print}`), '14,7\n');
  assert.equal(runScript(`${register} ${OURS} ${print}`), '14,7\n');
});

test("a user's kernel takes its own gradient, and without one it is named", (t) => {
  const kernelName = 'Double';
  tf.registerKernel({kernelName, backendName: 'weft', kernelFunc: ({inputs}) => inputs.x.mul(2)});
  t.after(() => tf.unregisterKernel(kernelName, 'weft'));
  const double = (x) => tf.engine().runKernel(kernelName, {x});
  assert.throws(() => derivative(double, 1, 1), /not found for Double/);
  tf.registerGradient({kernelName, gradFunc: (dy) => ({x: () => dy.mul(2)})});
  assert.equal(derivative((x) => double(x.square()), 2, 1), 4);
});
