// A call of each of tfjs's ops that takes float32, with each of its options.
import tf from '@tensorflow/tfjs-core';

export const CASES = [];

/**
 * Adds a case for each list of `options`. `f` gets the op, the tensors and then the options; without
 * `f`, the op gets them in that order. An input is a shape, or `{shape, range}`, or the values, as `{exactly}`.
 */
function add(names, inputs, options = [[]], f = (op, ...all) => op(...all)) {
  for (const name of names.split(/\s+/)) {
    const op = name.split('.').reduce((scope, key) => scope[key], tf);
    for (const extra of options) {
      const shapes = inputs.map((input) => `[${input.shape ?? input.exactly ?? input}]`).join(' ');
      const title = `${name} ${shapes} ${JSON.stringify(extra).slice(1, -1)}`;
      CASES.push({name, title, inputs, f: (...xs) => f(op, ...xs, ...extra)});
    }
  }
}

/** Every way to take one from each list. */
function product(...lists) {
  return lists.reduce((all, list) => all.flatMap((row) => list.map((x) => [...row, x])), [[]]);
}

const within = (low, high) => (...shape) => ({shape, range: [low, high]});
const [positive, fraction] = [within(0.6, 2), within(0.15, 0.85)];
const ints = (values) => tf.tensor(values, undefined, 'int32');
const FLAGS = [false, true];

// Element-wise

add(`abs asinh atan ceil clone cos cosh elu erf exp expm1 floor logSigmoid neg onesLike relu round
  selu sigmoid sign sin sinh softplus square tanh zerosLike isFinite isInf isNaN`, [[2, 3]]);
add('acos asin atanh tan', [within(-0.7, 0.7)(2, 3)]);
add('log log1p reciprocal rsqrt sqrt', [positive(2, 3)]);
add('acosh', [within(1.5, 3)(2, 3)]);
add('relu6', [within(-3, 9)(2, 4)]);
add('leakyRelu step', [[2, 3]], [[], [0.3]]);
add('clipByValue', [[2, 3]], [[-1, 0.5], [0.25, 0.25]], (op, x, ...ends) => tf.add(x, op(x, ...ends)));
add('cast', [[2, 3]], [['float32'], ['int32'], ['bool'], ['complex64']]);
add('dropout', [[2, 3]], [[0.4, undefined, 1], [0.4, [1, 3], 2]]);

const BROADCASTS = [
  [[2, 3], [2, 3]], [[2, 3], [3]], [[], [2, 3]], [[2, 1], [1, 3]], [[2, 1, 2, 1, 2], [2, 1, 1, 1]],
  [[0, 2], [1, 2]], [[3, 1], [3, 0]],
];
for (const [a, b] of BROADCASTS) {
  add('add sub mul maximum minimum squaredDifference prelu', [a, b]);
  add('div divNoNan pow atan2', [positive(...a), positive(...b)]);
  add('where', [a, b], [[]], (op, x, y) => op(tf.greater(x, 0), x, y));
}
add('mod floorDiv', [{exactly: [[7.3], [-3.4]]}, {exactly: [2.2, -4.1]}]);
add('pow', [[2, 3]], [[2], [3]]);
add('divNoNan', [[3], positive(3)], [[]], (op, a, b) => op(a, tf.mul(b, [1, 0, 1])));
add('addN', [[2, 3], [2, 3]], [[]], (op, a, b) => op([a, b, a]));
add('equal notEqual greater greaterEqual less lessEqual', [[2, 3], [3]], [[]], (op, a, b) =>
  tf.where(op(a, b), tf.square(a), b));
add('logicalAnd logicalOr logicalXor', [[2, 3], [3]], [[]], (op, a, b) =>
  tf.where(op(tf.greater(a, 0), tf.less(b, 0)), tf.square(a), b));
add('logicalNot all any', [[2, 3]], [[]], (op, x) => tf.where(op(tf.greater(x, 0)), x, tf.exp(x)));
add('movingAverage', [[3], [3]], [[0.6, 2, true], [0.6, 2, false]]);

// Reductions and scans

const AXES = [undefined, 0, -1, [0, 2]];
add('sum mean prod max min logSumExp moments euclideanNorm', [[2, 2, 3]], product(AXES, FLAGS));
add('sum mean prod', [[2, 0]], [[0]]);
add('prod cumprod', [[2, 3]], [[1]], (op, x, axis) => op(tf.mul(x, [1, 0, 1]), axis));
add('norm', [[2, 3]], product(['euclidean', 1, 2, Infinity, -Infinity], [1]));
add('norm', [[2, 3]], product(['euclidean', 'fro', 1, Infinity, -Infinity], [[0, 1]], FLAGS));
add('cumsum cumprod', [[2, 3, 2]], product([0, 1, -1], FLAGS, FLAGS));
add('softmax logSoftmax', [[2, 3]]);
add('argMax argMin', [[2, 3]], [[1]], (op, x, axis) => tf.gather(x, op(x, axis), axis));
add('topk', [[2, 4]], product([1, 3], FLAGS));
add('unique', [[5]]);
add('searchSorted', [[3]], [[]], (op, x) => tf.mul(x, op([-1, 0, 1], x)));
add('bincount', [[4]], [[3]], (op, w, size) => op(ints([0, 2, 2, 5]), w, size));
add('denseBincount', [[2, 2]], product([3], FLAGS), (op, w, ...rest) =>
  op(ints([[0, 2], [1, 1]]), w, ...rest));

// Arranging

add('reshape', [[2, 3]], [[[3, -1]], [[6]]]);
add('ensureShape', [[2, 3]], [[[2, null]]]);
add('expandDims', [[2, 3]], [[0], [-1]]);
add('squeeze', [[2, 1, 3, 1]], [[], [[1]]]);
add('transpose', [[2, 2, 3]], [[], [[1, 2, 0]]]);
add('broadcastTo', [[2, 1, 1, 3]], [[[2, 2, 2, 2, 2, 3]]]);
add('tile', [[2, 1, 3]], [[[2, 1, 3]], [[0, 2, 1]]]);
add('reverse', [[2, 2, 3]], [[], [-1], [[0, 1]]]);
add('slice', [[3, 4]], [[1], [[1, 2], [1, -1]], [[0, 1], [0, 2]]]);
add('stridedSlice', [[3, 4]], [
  [[0, 1], [3, 4], [2, 2]], [[2, 3], [0, 0], [-1, -2]], [[1, 1], [2, 2], [1, 1], 1, 2],
  [[0, 1], [0, 3], [1, 1], 0, 0, 1], [[0, 1], [0, 3], [1, 1], 0, 0, 0, 1],
  [[1, 0], [2, 3], [1, 1], 0, 0, 0, 0, 1],
]);
add('pad', [[2, 3]], [[[[1, 0], [2, 1]]], [[[0, 1], [1, 1]], 0.5]]);
add('mirrorPad', [[3, 3]], product([[[2, 1], [0, 2]]], ['reflect', 'symmetric']));
add('concat', [[2, 3], [2, 1], [2, 0]], [[1], [-1]], (op, a, b, c, axis) => op([a, b, c, a], axis));
add('concat', [[3]], [[]], (op, x) => op([tf.tensor([]), x]));
add('stack', [[2, 3], [2, 3]], [[0], [1], [2]], (op, a, b, axis) => op([a, b, a], axis));
add('unstack', [[2, 1, 3]], [[0], [1], [-1]]);
add('split', [[2, 4]], [[1, 0], [2, -1], [[1, -1, 1], 1]]);
add('split', [[2, 4]], [[]], (op, x) => op(x, 4, 1)[2]);
for (const rank of [1, 2, 3, 4]) {
  const each = (value) => (rank === 1 ? value : Array(rank).fill(value));
  const shape = Array(rank).fill(2);
  add(`concat${rank}d`, [shape, shape], [[]], (op, a, b) => op([a, b], rank - 1));
  add(`pad${rank}d`, [shape], [[each([1, 0])]]);
  add(`reverse${rank}d`, [shape], [[0]]);
  add(`slice${rank}d`, [shape], [[each(1), each(1)]]);
  if (rank > 1) add(`batchNorm${rank}d`, [shape, [2], positive(2), [2], [2]]);
}
add('spaceToBatchND', [[1, 3, 2, 1]], [[[2, 2], [[1, 0], [0, 0]]]]);
add('batchToSpaceND', [[4, 2, 1, 1]], [[[2, 2], [[1, 0], [0, 0]]]]);
add('depthToSpace', [[1, 4, 2, 4]], [[2, 'NHWC'], [2, 'NCHW']]);
add('diag', [[3]]);
add('meshgrid', [[2], [3]], [[{indexing: 'xy'}], [{indexing: 'ij'}]]);

// Indexing

const IDS = [[[1, 1], [0, 2]], [[2, 0], [1, 0]]];
const gatherIds = (op, x, ...rest) => op(x, ints(IDS), ...rest);
add('gather', [[3, 2, 3]], [[0], [-1]], gatherIds);
add('gather', [[2, 2, 3, 3]], [[-2, 1], [2, 2], [3, 2]], gatherIds);
add('gather', [[2, 3]], [[]], (op, x) => op(x, ints([])));
add('gatherND', [[3, 3, 2]], [[]], gatherIds);
add('scatterND', [[3, 2]], [[]], (op, x) => op(ints([[2], [0], [2]]), x, [3, 2]));
add('tensorScatterUpdate', [[3, 2], [2, 2]], [[]], (op, x, y) => op(x, ints([[2], [0]]), y));
add('sparseToDense', [[2], []], [[]], (op, x, rest) => op(ints([3, 0]), x, [4], rest));
add('unsortedSegmentSum', [[4, 2]], [[]], (op, x) => op(x, ints([2, 0, -1, 2]), 3));
add('sparse.sparseSegmentSum sparse.sparseSegmentMean', [[3, 2]], [[]], (op, x) =>
  op(x, ints([0, 2, 2, 1]), ints([0, 0, 0, 2])));
add('sparse.sparseFillEmptyRows', [[2], []], [[]], (op, x, rest) =>
  op(ints([[2, 1], [0, 0]]), x, ints([4, 2]), rest));
add('raggedGather', [[5]], [[]], (op, x) => op([ints([0, 2, 2, 5])], x, ints([2, 0, 2]), 1));
add('raggedTensorToTensor', [[5], []], [[]], (op, x, rest) =>
  op(ints([3, 2]), x, rest, [ints([0, 1, 1, 4])], ['ROW_SPLITS']));
add('raggedRange', [{exactly: [0.3, 1.2]}, {exactly: [2, 3.1]}, {exactly: [0.7, 1.1]}]);

// Products

const BATCHES = [[[], []], [[2], []], [[], [2]], [[2], [1]], [[0], [1]]];
const ACTIVATIONS = ['linear', 'relu', 'relu6', 'elu', 'leakyrelu', 'sigmoid'];
for (const [[batchA, batchB], transposeA, transposeB] of product(BATCHES, FLAGS, FLAGS)) {
  const a = [...batchA, ...(transposeA ? [3, 2] : [2, 3])];
  const b = [...batchB, ...(transposeB ? [2, 3] : [3, 2])];
  add('matMul', [a, b], [[transposeA, transposeB]]);
  add('fused.matMul', [a, b, [2]], [[{transposeA, transposeB}]], (op, a, b, bias, options) =>
    op({a, b, bias, ...options}));
}
add('matMul', [[2, 1, 2, 3], [3, 3, 2]]);
add('fused.matMul', [[2, 3], [3, 2]], product(ACTIVATIONS), (op, a, b, activation) =>
  op({a, b, activation}));
add('fused.matMul', [[2, 3], [3, 2], [2], [2]], [['prelu']], (op, a, b, bias, slopes, activation) =>
  op({a, b, bias, activation, preluActivationWeights: slopes}));
for (const [a, b] of product([[3], [2, 3]], [[3], [3, 2]])) add('dot', [a, b]);
add('outerProduct', [[2], [3]]);
const einsum = (op, ...all) => op(all.at(-1), ...all.slice(0, -1));
add('einsum', [[2, 3]], [['ij->ji'], ['ij->j'], ['ij->']], einsum);
add('einsum', [[2, 2, 3], [2, 3, 2]], [['bij,bjk->bik'], ['aij,bjk->ka'], ['ijk,ikj->i']], einsum);
add('linalg.bandPart', [[2, 3, 3]], [[1, 0], [-1, 1]]);
add('linalg.gramSchmidt', [{exactly: [[2, 0.5, -1], [0.3, 1.5, 0.8]]}]);
add('linalg.qr', [{exactly: [[2, 0.5], [0.3, 1.5], [-1, 0.8]]}], [[false], [true]]);

// Convolutions and pooling

const [IMAGE, VOLUME] = [[1, 4, 3, 2], [1, 3, 3, 2, 2]];
const WINDOWS = [
  [1, 'valid', 'NHWC'], [2, 'same', 'NHWC'], [[2, 1], 1, 'NHWC'], [1, 'same', 'NHWC', 2],
  [1, 'valid', 'NHWC', [2, 1]], [2, 1, 'NHWC', 1, 'ceil'],
  [1, [[0, 0], [1, 0], [0, 2], [0, 0]], 'NHWC'],
];
const FUSED = [...WINDOWS, ...ACTIVATIONS.map((name) => [2, 'same', 'NHWC', 1, undefined, name])];
const fused = (op, x, filter, bias, strides, pad, dataFormat, dilations, rounding, activation) =>
  op({x, filter, bias, strides, pad, dataFormat, dilations, dimRoundingMode: rounding, activation});
add('conv1d', [[2, 4, 2], [2, 2, 2]], [[1, 'valid'], [2, 'same'], [1, 'same', 'NWC', 2]]);
add('conv2d depthwiseConv2d', [IMAGE, [2, 2, 2, 2]], WINDOWS);
add('conv2d depthwiseConv2d', [[3, 3, 2], [2, 2, 2, 1]], [[1, 'same']]);
add('conv2d', [[1, 2, 4, 3], [2, 2, 2, 3]], [[1, 'same', 'NCHW'], [2, 'valid', 'NCHW']]);
add('fused.conv2d', [IMAGE, [2, 2, 2, 2], [2]], FUSED, fused);
add('fused.conv2d', [[1, 2, 3, 3], [2, 2, 2, 3], [3]], [[1, 'same', 'NCHW']], fused);
add('fused.depthwiseConv2d', [IMAGE, [2, 2, 2, 1], [1, 1, 1, 2]], FUSED, fused);
add('separableConv2d', [IMAGE, [2, 2, 2, 2], [1, 1, 4, 2]], [[2, 'valid'], [1, 'same', 2]]);
add('conv2dTranspose', [[1, 2, 2, 2], [2, 2, 3, 2]], [
  [[1, 3, 3, 3], 1, 'valid'], [[1, 4, 3, 3], 2, 'same'], [[1, 2, 2, 3], 2, 1, 'floor'],
]);
add('conv3d', [VOLUME, [2, 2, 1, 2, 2]], [[1, 'valid'], [2, 'same'], [1, 'same', 'NDHWC', 2]]);
add('conv3dTranspose', [[1, 2, 2, 1, 2], [2, 2, 1, 1, 2]], [
  [[1, 3, 3, 1, 1], 1, 'valid'], [[1, 4, 4, 2, 1], 2, 'same'],
]);
add('dilation2d', [IMAGE, within(-0.02, 0.02)(2, 2, 2)], [[1, 'valid'], [2, 'same'], [1, 'same', 2]]);
const POOLS = [[2, 1, 'valid'], [[3, 2], 2, 'same'], [3, 1, 1], [3, 2, 1, 'ceil']];
add('avgPool maxPool', [IMAGE], [...POOLS, [2, 1, [[0, 0], [1, 0], [0, 1], [0, 0]]]]);
add('avgPool3d maxPool3d', [VOLUME], [[2, 1, 'valid'], [2, 2, 'same'], [3, 2, 1, 'ceil']]);
add('maxPoolWithArgmax', [[2, 3, 3, 1]], product([2], [1], ['same'], FLAGS));
add('pool', [IMAGE], product([2], ['avg', 'max'], ['valid', 'same'], [1, 2]));

// Normalising, cells and losses

for (const [x, ...rest] of [
  [[2, 3], [3], [3], [3], [3]], [[2, 3], [], [], [], []], [[2, 3], [1], [3], [1], [3]],
  [[2, 2, 3], [1, 1, 3], [2, 1, 1], [1, 2, 3], [2, 2, 3]], [[2, 1, 2, 2, 3], [3], [3], [3], [3]],
  [[2, 3], [3], [3]], [[2, 3], [3], [3], [3]],
]) {
  add('batchNorm', [x, ...rest.map((shape) => positive(...shape))]);
}
add('batchNorm', [[2, 3], [3], positive(3), [3]], [[0.1]], (op, x, mean, variance, scale, epsilon) =>
  op(x, mean, variance, undefined, scale, epsilon));
add('localResponseNormalization', [[1, 2, 1, 4]], [[], [1, 2, 0.5, 0.75], [2, 1, 0.3, 1.2]]);
const CELL = [[], [3, 8], [8], [2, 1], [2, 2], [2, 2]];
add('basicLSTMCell', CELL);
add('multiRNNCell', CELL, [[]], (op, forget, kernel, bias, x, c, h) =>
  op([(...state) => tf.basicLSTMCell(forget, kernel, bias, ...state)], x, [c], [h]));
const REDUCTIONS = product([0, 1, 2, 3]);
const PAIR = [fraction(2, 3), fraction(2, 3), positive(2, 1)];
add('losses.absoluteDifference losses.meanSquaredError losses.hingeLoss', PAIR, REDUCTIONS);
add('losses.huberLoss losses.logLoss losses.sigmoidCrossEntropy', PAIR, product([undefined, 0.2], [0, 3]));
add('losses.softmaxCrossEntropy', [fraction(2, 3), [2, 3], positive(2)], product([0, 0.2], [0, 2, 3]));
add('losses.softmaxCrossEntropy', [fraction(2, 2, 3), [2, 2, 3]]);
add('losses.cosineDistance', PAIR, [[1]], (op, a, b, weights, axis) => op(a, b, axis, weights));
add('losses.computeWeightedLoss', [[2, 3], positive(3)], REDUCTIONS);

// Complex numbers and signals

const onComplex = (op, a, b, ...rest) => op(tf.complex(a, b), ...rest);
add('complex', [[2, 3], [2, 3]]);
add('real imag abs neg', [[2, 3], [2, 3]], [[]], onComplex);
add('transpose', [[2, 3], [2, 3]], product([[1, 0]], FLAGS), onComplex);
add('add sub mul', [[2, 3], [2, 3], [3]], [[]], (op, a, b, c) => op(tf.complex(a, b), tf.complex(c, c)));
for (const length of [4, 3]) {
  add('fft ifft irfft', [[2, length], [2, length]], [[]], onComplex);
  add('rfft', [[2, length]], [[], [2], [6]]);
}
add('signal.frame', [[7]], [[3, 2], [3, 2, true, 0.5]]);
add('signal.stft', [[7]], [[3, 2], [4, 1, 6]]);

// Images

const SCALINGS = [[false, false], [true, false], [false, true]];
const SIZES = [[6, 5], [3, 2], [1, 1]];
add('image.resizeBilinear image.resizeNearestNeighbor', [[2, 4, 3, 1]],
  SIZES.flatMap((size) => SCALINGS.map((flags) => [size, ...flags])));
add('image.flipLeftRight', [IMAGE]);
add('image.grayscaleToRGB', [[2, 2, 1]]);
add('image.rgbToGrayscale', [[2, 2, 3]]);
add('image.rotateWithOffset', [IMAGE], [[0.7], [2, 0.5, [0.3, 0.6]]]);
const BOXES = {exactly: [[0.11, 0.22, 0.81, 0.93], [0.91, 0.63, 0.18, -0.3], [0.4, 0.1, 1.4, 0.85]]};
add('image.cropAndResize', [[2, 4, 3, 2], BOXES], product([[3, 2], [1, 1]], ['bilinear', 'nearest'], [0.5]),
  (op, x, boxes, ...rest) => op(x, boxes, ints([1, 0, 1]), ...rest));
const MODES = product(['nearest', 'bilinear'], ['constant', 'reflect', 'wrap', 'nearest'], [0.5]);
const MAP = [1.02, 0.03, -1.3, -0.02, 2.01, -0.75, 0.002, 0.001];
add('image.transform', [[1, 3, 3, 1], [1, 8]], MODES.slice(4), (op, x, change, ...rest) =>
  op(x, tf.add([MAP], tf.div(change, 400)), ...rest));
add('image.transform', [[2, 3, 3, 1]], MODES, (op, x, ...rest) => op(x, [MAP], ...rest, [3, 5]));
add('image.threshold', [within(0, 255)(2, 3, 1)], [[]], (op, x) => tf.mul(op(x), tf.div(x, 255 ** 2)));
const OVERLAPPING = {exactly: [[0, 0, 1, 1], [0.1, 0.2, 1.1, 1.2], [2, 2, 3, 3]]};
const SCORES = {exactly: [0.7, 0.9, 0.4]};
add('image.nonMaxSuppression image.nonMaxSuppressionPadded', [OVERLAPPING, SCORES], [[2]],
  (op, boxes, scores, most) => {
    const chosen = op(boxes, scores, most);
    return tf.gather(boxes, chosen.selectedIndices ?? chosen);
  });
add('image.nonMaxSuppressionWithScore', [OVERLAPPING, SCORES], [[3, 0.4], [3, 1, 0, 0.5]]);

/** The ops that have no derivative to check: they take no float32, or draw their result at random. */
export const WITHOUT_DERIVATIVES = `bitwiseAnd broadcastArgs eye multinomial oneHot rand randomGamma
  randomNormal randomStandardNormal randomUniform randomUniformInt truncatedNormal
  math.confusionMatrix signal.hammingWindow signal.hannWindow sparse.sparseReshape
  string.staticRegexReplace string.stringNGrams string.stringSplit
  string.stringToHashBucketFast`.split(/\s+/);
