import {each, FLAGS, words} from './combinations.mjs';

const PADS = ["'same'", "'valid'", 0, 1, '[[0, 0], [1, 2], [0, 1], [0, 0]]'];
const NAMED_PADS = ["'same'", "'valid'"];
const IMAGES = ['floats(2, 5, 6, 2)', 'floats(5, 6, 2)', 'integers(1, 5, 6, 2)', 'floats(0, 5, 6, 2)'];
const STRIDES = [1, 2, '[1, 3]', 1.5];
const ACTIVATIONS = words`'linear' 'relu' 'relu6' 'elu' 'prelu' 'leakyrelu' 'sigmoid'`;
const LOSSES = words`absoluteDifference hingeLoss huberLoss logLoss meanSquaredError sigmoidCrossEntropy
  softmaxCrossEntropy`;

/** These reach the kernels that only a gradient runs. */
const DIFFERENTIATED = [
  ...each`${['tf.avgPool', 'tf.maxPool']}(x, 2, 2, ${NAMED_PADS})`,
  ...each`${['tf.avgPool3d', 'tf.maxPool3d']}(x.expandDims(0), [1, 2, 2], 1, ${NAMED_PADS})`,
  ...each`${['tf.conv2d', 'tf.depthwiseConv2d']}(x, w, ${[1, 2]}, ${NAMED_PADS})`,
  ...each`tf.conv3d(x.expandDims(0), w.expandDims(0), 1, ${NAMED_PADS})`,
  ...each`tf.dilation2d(x, w.sum(3), 1, ${NAMED_PADS})`,
  ...each`tf.image.${['resizeBilinear', 'resizeNearestNeighbor']}(x, ${['[3, 8]', '[2.5, 7.5]']}, ${FLAGS})`,
  'tf.localResponseNormalization(x, 1)', 'x.slice([0, 1, 1], [1, 2, 3])', 'x.max(1)',
  'x.slice([0, 1.5], [1, 2.5])', 'x.slice([0, 1.5])', 'x.pad([[0, 0], [1.5, 0], [0, 0.5], [0, 0]])',
  'x.tile([1, 2, 1, 1])', 'x.split([1.5, 2.5, 0], 1)[0]', 'x.transpose([0, 2.5, 1, 3])',
];

export default [
  each`tf.${['conv2d', 'depthwiseConv2d']}(${IMAGES}, floats(2, 3, 2, 2), ${STRIDES}, ${PADS})`,
  each`tf.${['conv2d', 'depthwiseConv2d']}(floats(1, 6, 7, 2), floats(2, 3, 2, 2), 1, ${PADS}, 'NHWC', ${[2, '[1, 2]', 1.5]})`,
  each`tf.${['conv2d', 'depthwiseConv2d']}(integers(1, 4, 4, 2), integers(2, 2, 2, 2), 1, 'same')`,
  each`tf.${['conv2d', 'depthwiseConv2d']}(floats(1, ${[1, 2]}, 4, 1), floats(3, 3, 1, 1), 1, ${NAMED_PADS})`,
  each`tf.conv2d(floats(1, 2, 5, 6), floats(2, 3, 2, 2), 1, ${NAMED_PADS}, 'NCHW')`,
  each`tf.conv1d(floats(${['2, 7, 2', '7, 2']}), floats(3, 2, 2), ${[1, 2]}, ${PADS.slice(0, 4)}, 'NWC', ${[1, 2]})`,
  each`tf.conv2dTranspose(floats(1, 3, 3, 2), floats(2, 2, 3, 2), ${['[1, 6, 6, 3]', '[1, 5, 5, 3]', '[1, 7, 7, 3]', '[1, 6.5, 6, 3]']}, 2, ${NAMED_PADS})`,
  each`tf.conv3d(floats(1, 3, 4, 4, 2), floats(2, 2, 2, 2, 2), ${[1, 2, '[1, 2, 1]']}, ${NAMED_PADS}, 'NDHWC', ${[1, '[1, 2, 2]']})`,
  each`tf.conv3dTranspose(floats(1, 2, 2, 2, 2), floats(2, 2, 2, 1, 2), [1, 4, 4, 4, 1], 2, ${NAMED_PADS})`,
  each`tf.separableConv2d(floats(1, 5, 5, 2), floats(2, 2, 2, 2), floats(1, 1, 4, 3), ${[1, 2]}, ${NAMED_PADS})`,
  each`tf.${['maxPool', 'avgPool']}(${IMAGES}, ${[2, '[3, 2]', 2.5, 6]}, ${STRIDES}, ${PADS.slice(0, 3)})`,
  each`tf.${['maxPool', 'avgPool']}([[[NaN], [1], [2], [NaN], [-Infinity], [-Infinity]]], [1, 2], 2, 'valid')`,
  each`tf.${['maxPool3d', 'avgPool3d']}(floats(1, 3, 4, 5, 2), ${[2, '[1, 2, 3]', 2.5]}, ${[1, 2]}, ${NAMED_PADS})`,
  each`tf.pool(floats(1, 6, 6, 1), 2, ${["'avg'", "'max'"]}, ${NAMED_PADS}, ${[1, 2]}, ${[1, 2]})`,
  each`tf.dilation2d(${IMAGES}, ${['floats', 'integers']}(2, 3, 2), ${[1, 2]}, ${NAMED_PADS}, ${[1, 2]})`,
  each`tf.batchNorm(floats(${['3', '2, 3', '2, 2, 2, 3', '0, 3']}), floats(3), positives(3)${['', ', floats(3)', ', floats(3), floats(3), 0.1', ', null, floats(3), 0']})`,
  each`tf.${['maxPool', 'avgPool']}(floats(4, 4, 1), ${["'2'", "['2', '2']"]}, ${[2, "'2'"]}, ${NAMED_PADS})`,
  each`tf.${['conv2d', 'depthwiseConv2d']}(floats(4, 4, 1), floats(2, 2, 1, 1), ${[1, "'2'", "['1', '2']"]}, ${["'same'", '[[0, 0], [0.5, 1.5], [1, 0], [0, 0]]', "[[0, 0], ['1', 0], [1, 0], [0, 0]]"]})`,
  each`tf.batchNorm(floats(2, 3), floats(3), positives(3), null, null, ${["'0.1'", 'null']})`,
  each`tf.localResponseNormalization(floats(1, 2, 6), ${["'1'", 1]}, ${["'2'", 2]}, 1, ${["'0.5'", 0.5]})`,
  'tf.batchNorm(floats(2, 3), floats(2, 3), positives(2, 3), floats(2, 3), floats(2, 3))',
  each`tf.localResponseNormalization(floats(${['1, 2, 2, 6', '2, 2, 3']})${['', ', 1', ', 2, 2, 0.5, 0.75', ', 0, 1, 1, 1']})`,
  each`tf.fused.matMul({a: floats(2, 3), b: floats(3, 3), transposeB: ${FLAGS}, bias: ${['floats(3)', 'floats()', 'floats(2, 3)', 'null']},
    activation: ${ACTIVATIONS}, preluActivationWeights: floats(3), leakyreluAlpha: 0.3})`,
  each`tf.fused.matMul({a: ${['integers', 'complexes']}(2, 3), b: ${['integers', 'complexes']}(3, 3)${['', ', bias: floats(3)', ", activation: 'relu'"]}})`,
  each`tf.fused.${['conv2d', 'depthwiseConv2d']}({x: floats(1, 3, 3, 1), filter: floats(2, 2, 1, 2), strides: 1, pad: 'same',
    bias: ${['floats(2)', 'floats()', 'null']}, activation: ${ACTIVATIONS}, preluActivationWeights: floats(2), leakyreluAlpha: 0.3})`,
  each`tf.losses.${LOSSES}(positives(2, 3), positives(2, 3)${['', ', 2', ', positives(2, 1)']})`,
  'tf.losses.cosineDistance(floats(2, 3), floats(2, 3), 1)',
  'tf.basicLSTMCell(1, floats(5, 8), floats(8), floats(1, 3), floats(1, 2), floats(1, 2))',
  each`tf.grads((x, w) => ${DIFFERENTIATED}.square().sum().add(w.sum()))([floats(1, 4, 5, 2), floats(2, 2, 2, 2)])`,
];
