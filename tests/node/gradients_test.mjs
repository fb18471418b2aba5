// The gradients that the package puts in the place of tfjs's.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import tf from '@tensorflow/tfjs';
import 'weft-node/backend';
import {runScript} from './script.mjs';

tf.enableProdMode();

const STEP = 1 / 128;

/**
 * Each input has values of its own in steps of 1/4, so that none is within STEP of another's or of
 * zero, where ops have their kinks.
 */
function sample(shape, index, isPositive) {
  const value = (_, i) => ((i * 5 + index * 3) % 7) / 4 + index / 16 + (isPositive ? 0.5 : -0.78);
  return tf.tensor(Float32Array.from({length: tf.util.sizeFromShape(shape)}, value), shape);
}

function checkAgainstDifferences(f, shapes, {isPositive = false} = {}) {
  tf.tidy(() => {
    const inputs = shapes.map((shape, index) => sample(shape, index, isPositive));
    const dy = sample(f(...inputs).shape, 1, true);
    const weights = dy.dataSync();
    tf.grads(f)(inputs, dy).forEach((gradient, index) => {
      assert.deepEqual(gradient.shape, shapes[index]);
      const lossWith = (element, change) => {
        const values = inputs[index].dataSync().slice();
        values[element] += change;
        const y = f(...inputs.map((x, i) => (i === index ? tf.tensor(values, shapes[i]) : x)));
        return y.dataSync().reduce((sum, value, i) => sum + value * weights[i], 0);
      };
      gradient.dataSync().forEach((actual, element) => {
        const wanted = (lossWith(element, STEP) - lossWith(element, -STEP)) / (2 * STEP);
        // A central difference is off by about STEP^2 times the third derivative, and by the
        // rounding of float32 over STEP.
        const isClose = Math.abs(actual - wanted) <= 2e-3 * (1 + Math.abs(wanted));
        assert.ok(isClose, `${JSON.stringify(shapes)}, input ${index}: ${actual}, not ${wanted}`);
      });
    });
  });
}

const PAIRS = [
  [[2, 3], [2, 3]],
  [[2, 3], [3]],
  [[2, 3], []],
  [[2, 1], [1, 3]],
  [[1, 3], [3]],
  [[2, 1, 2, 1, 2], [2, 1, 1, 1]],
  [[0, 2], [1, 2]],
  [[3, 0], [3, 1]],
  [[0], []],
].flatMap((pair) => [pair, [...pair].reverse()]);

const BINARY = {
  add: {},
  sub: {},
  mul: {},
  maximum: {},
  minimum: {},
  squaredDifference: {},
  prelu: {},
  div: {isPositive: true},
  pow: {isPositive: true},
  atan2: {isPositive: true},
};

for (const [name, options] of Object.entries(BINARY)) {
  test(`the gradient of ${name} broadcasts`, () => {
    for (const shapes of PAIRS) checkAgainstDifferences(tf[name], shapes, options);
  });
}

test('the gradients of mod and floorDiv broadcast', () => {
  const gradients = (f, a, b) => tf.grads(f)([a, b]).map((x) => x.arraySync());
  const [a, b] = [tf.tensor([[7], [-3]]), tf.tensor([2, 4])];
  assert.deepEqual(gradients(tf.mod, a, b), [[[2], [2]], [-1, 0]]);
  // As in tfjs, that of floorDiv is that of div.
  assert.deepEqual(gradients(tf.floorDiv, a, b), [[[0.75], [0.75]], [-1, -0.25]]);
  for (const f of [tf.mod, tf.floorDiv]) {
    assert.deepEqual(gradients(f, a, tf.ones([2, 0]))[0], [[0], [0]]);
  }
});

test('the gradient of where broadcasts', () => {
  for (const shapes of PAIRS) {
    const condition = sample(shapes[0], 2).greater(0);
    checkAgainstDifferences((a, b) => tf.where(condition, a, b), shapes);
  }
});

test('the gradients of tile and broadcastTo work at any rank', () => {
  checkAgainstDifferences((x) => tf.tile(x, [2, 1, 3]), [[2, 2, 3]]);
  checkAgainstDifferences((x) => tf.tile(x, [0, 2]), [[2, 3]]);
  checkAgainstDifferences((x) => tf.broadcastTo(x, [2, 2, 2, 2, 2, 3]), [[2, 1, 1, 3]]);
});

test('the gradient of cumsum works on any axis', () => {
  for (const axis of [0, 1, -1]) {
    checkAgainstDifferences((x) => tf.cumsum(x, axis, axis === 0, axis === 1), [[2, 2, 3]]);
  }
});

test('the gradient of batchNorm broadcasts', () => {
  for (const shapes of [
    [[2, 3], [3], [3], [3], [3]],
    [[2, 3], [], [], [], []],
    [[2, 3], [1], [3], [1], [3]],
    [[2, 2, 3], [1, 1, 3], [2, 1, 1], [1, 2, 3], [2, 2, 3]],
    [[2, 1, 2, 2, 3], [3], [3], [3], [3]],
  ]) {
    checkAgainstDifferences(tf.batchNorm, shapes, {isPositive: true});
  }
});

const TRANSPOSES = [[false, false], [false, true], [true, false], [true, true]];

for (const [transposeA, transposeB] of TRANSPOSES) {
  const shapesOf = (batchA, batchB) => [
    [...batchA, ...(transposeA ? [3, 2] : [2, 3])],
    [...batchB, ...(transposeB ? [4, 3] : [3, 4])],
  ];
  const batches = [[[], []], [[2], []], [[], [2]], [[2], [1]], [[0], [1]], [[2, 2], []]];

  test(`the gradient of matMul broadcasts, transposing ${[transposeA, transposeB]}`, () => {
    for (const pair of [...batches, [[2, 1], [3]]]) {
      checkAgainstDifferences((a, b) => tf.matMul(a, b, transposeA, transposeB), shapesOf(...pair));
    }
  });

  test(`the gradient of fused.matMul broadcasts, transposing ${[transposeA, transposeB]}`, () => {
    const f = (a, b, bias) => tf.fused.matMul({a, b, bias, transposeA, transposeB});
    for (const pair of batches) {
      checkAgainstDifferences(f, shapesOf(...pair));
      checkAgainstDifferences(f, [...shapesOf(...pair), [4]]);
    }
    checkAgainstDifferences(f, [...shapesOf([0], []), [1, 1, 4]]);
  });
}

for (const name of ['conv2d', 'depthwiseConv2d']) {
  test(`the gradient of fused.${name} broadcasts its bias`, () => {
    const f = (x, filter, bias) => tf.fused[name]({x, filter, bias, strides: 1, pad: 'valid'});
    for (const batch of [[2], [0], []]) {
      checkAgainstDifferences(f, [[...batch, 3, 3, 1], [2, 2, 1, 2], [1, 1, 1, 2]]);
    }
  });
}

test('the gradient of conv2d follows dilations and rounding, fused or not', () => {
  const shapes = [[1, 4, 4, 2], [3, 2, 2, 2]];
  for (const window of [
    {strides: 1, pad: 'same', dilations: 2},
    {strides: 1, pad: 'valid', dilations: [1, 3]},
    {strides: 2, pad: 1, dilations: 1, dimRoundingMode: 'ceil'},
  ]) {
    const {strides, pad, dilations, dimRoundingMode} = window;
    const plain = (x, w) => tf.conv2d(x, w, strides, pad, 'NHWC', dilations, dimRoundingMode);
    checkAgainstDifferences(plain, shapes);
    checkAgainstDifferences((x, filter) => tf.fused.conv2d({x, filter, ...window}), shapes);
  }
});

test('the gradient of fused.conv2d works with the channels first', () => {
  const window = {strides: 1, pad: 'same', dataFormat: 'NCHW'};
  const f = (x, filter, bias) => tf.fused.conv2d({x, filter, bias, ...window});
  checkAgainstDifferences(f, [[1, 2, 3, 3], [2, 2, 2, 3], [3]]);
});

test('a dilated conv3d and conv3dTranspose have gradients', () => {
  const filter = [2, 2, 1, 1, 2];
  const dilated = (x, w) => tf.conv3d(x, w, 1, 'same', 'NDHWC', 2);
  checkAgainstDifferences(dilated, [[1, 3, 3, 2, 1], filter]);
  const transposed = (x, w) => tf.conv3dTranspose(x, w, [1, 4, 4, 2, 1], 2, 'same');
  checkAgainstDifferences(transposed, [[1, 2, 2, 1, 2], filter]);
});

test("a dilated convolution's gradients have gradients", () => {
  const loss = (x, w) => tf.conv2d(x, w, 1, 'same', 'NHWC', 2).square().mean();
  for (const which of [0, 1]) {
    checkAgainstDifferences((x, w) => tf.grads(loss)([x, w])[which], [[1, 3, 3, 1], [2, 2, 1, 2]]);
  }
});

test("on tfjs's own backend, a dilated convolution's gradient is an error", async (t) => {
  t.after(() => tf.setBackend('weft'));
  await tf.setBackend('cpu');
  const f = (x) => tf.conv2d(x, tf.ones([2, 2, 1, 1]), 1, 'same', 'NHWC', 2);
  assert.throws(() => tf.grad(f)(tf.ones([3, 3, 1])), /cpu has no gradient for dilations/);
});

test('the gradient of softmaxCrossEntropy is right for any labels', () => {
  for (const shape of [[3], [2, 3], [2, 2, 3]]) {
    const f = (labels, logits) => tf.losses.softmaxCrossEntropy(labels, logits, undefined, 0, 0);
    checkAgainstDifferences(f, [shape, shape]);
  }
});

test('the gradient of gather works on any axis, and with batch axes', () => {
  const ids = tf.tensor([[[1, 1], [0, 2]], [[2, 0], [1, 0]]], undefined, 'int32');
  for (const [axis, batchDims] of [[0, 0], [-1, 0], [-2, 1], [2, 2], [3, 2]]) {
    const shape = batchDims === 0 ? [3, 2, 3] : [2, 2, 3, 3];
    checkAgainstDifferences((x) => tf.gather(x, ids, axis, batchDims), [shape]);
  }
  checkAgainstDifferences((x) => tf.gather(x, tf.zeros([0], 'int32')), [[2, 3]]);
});

test('the gradient of prod works on any axes, and beside a zero', () => {
  for (const axis of [undefined, -1, [0, -1]]) {
    checkAgainstDifferences((x) => tf.prod(x, axis), [[2, 2, 3]]);
  }
  assert.deepEqual(tf.grad(tf.prod)(tf.tensor([2, 0, 3])).arraySync(), [0, 6, 0]);
});

test('unstack and split have gradients when there is one piece', () => {
  checkAgainstDifferences((x) => tf.unstack(x, 1)[0], [[2, 1, 3]]);
  checkAgainstDifferences((x) => tf.split(x, 1, -1)[0], [[2, 3]]);
});

test('a mask that is made from the argument does not stop its gradient', () => {
  for (const name of ['equal', 'notEqual', 'greater', 'greaterEqual', 'less', 'lessEqual']) {
    checkAgainstDifferences((x) => tf.where(tf[name](x, 0), x.square(), x), [[2, 4]]);
  }
  for (const name of ['all', 'any']) {
    checkAgainstDifferences((x) => x.mul(tf[name](x.greater(0), 0).toFloat()), [[2, 4]]);
  }
});

test('a mended gradient has a gradient, and leaks nothing', () => {
  const [x, b] = [tf.tensor([[1], [2]]), tf.tensor([1, 0, 5])];
  const before = tf.memory().numTensors;
  const curvature = tf.grad(tf.grad((a) => tf.squaredDifference(a, b).sum()))(x);
  assert.deepEqual(curvature.arraySync(), [[6], [6]]);
  assert.equal(tf.memory().numTensors, before + 1);
});

const PROBE = `
  const probe = () => {
    const tf = require('@tensorflow/tfjs-core');
    const inputs = [tf.tensor([[1, 2], [3, 4]]), tf.tensor([1, 0])];
    const gradients = tf.grads(tf.squaredDifference)(inputs);
    console.log(tf.getBackend(), JSON.stringify(gradients.map((x) => x.arraySync())));
  };`;
const RIGHT = 'weft [[[0,4],[4,8]],[-4,-12]]\n';

for (const other of ['@tensorflow/tfjs', '@tensorflow/tfjs-layers']) {
  test(`ours are used whether ${other} is imported before or after`, () => {
    const [ours, theirs] = [`require('weft-node/backend');`, `require('${other}');`];
    assert.equal(runScript(`${PROBE} ${theirs} ${ours} probe();`), RIGHT);
    assert.equal(runScript(`${PROBE} ${ours} probe(); ${theirs} probe();`), RIGHT + RIGHT);
  });
}

test("a user's gradient replaces ours", () => {
  const output = runScript(`
    require('weft-node/backend');
    const tf = require('@tensorflow/tfjs');
    tf.registerGradient({kernelName: 'Maximum', gradFunc: (dy) => ({a: () => dy.mul(7)})});
    console.log(tf.grad((x) => tf.maximum(x, 0))(tf.scalar(1)).arraySync());`);
  assert.equal(output, '7\n');
});
