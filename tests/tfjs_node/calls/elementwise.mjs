import {each, KINDS, words} from './combinations.mjs';

const UNARY = words`abs acos acosh asin asinh atan atanh ceil cos cosh elu erf exp expm1 floor imag isFinite
  isInf isNaN leakyRelu log log1p logSigmoid logicalNot neg real reciprocal relu relu6 round rsqrt selu
  sigmoid sign sin sinh softplus sqrt square step tan tanh clone onesLike zerosLike`;
const BINARY = words`add atan2 div divNoNan equal floorDiv greater greaterEqual less lessEqual logicalAnd
  logicalOr logicalXor maximum minimum mod mul notEqual pow prelu squaredDifference sub`;
const EXACT = words`mod floorDiv equal notEqual less lessEqual greater greaterEqual`;
const DTYPES = words`'float32' 'int32' 'bool' 'complex64'`;

const CORNERS = '[0, -0, 1, -1, 0.5, -0.5, 1.5, 2.5, 1e-6, 20, -20, 100, -100]';
const AXES = 'tf.complex([0.5, -0.5, 3, -3, 0, 0, 0, 0], [0, 0, 0, 0, 0.5, -0.5, 3, -3])';
const UNARY_INPUTS = [
  ...each`${KINDS}(2, 5)`,
  'floats()', 'floats(0, 3)', 'complexes(0)', 'positives(7)', CORNERS, '[NaN]', '[Infinity, -Infinity]',
  AXES, 'tf.complex([0], [0])', 'complexes(5).mul(1e-4)', 'complexes(5).mul(9)',
];
const PAIRS = [
  ...each`${KINDS}(2, 3), ${KINDS}(3)`,
  'floats(2, 1, 3), floats(4, 1)', 'floats(0, 3), floats(3)', 'positives(9), floats()',
  ...each`${['floats(6)', 'integers(6)', 'complexes(6)']}, ${[2, -3, 0.5, 0, true]}`,
  ...each`${[7, 0.5]}, ${['floats(6)', 'integers(40)', 'complexes(6)']}`,
  '[1, 6, 0.3, -1, 7.5], [0.1, 0.2, 0.1, 0.1, -2.5]', '[1, -1, 0], 0', '[NaN, 1, NaN], [1, NaN, NaN]',
  '[Infinity, -Infinity], 2', '[2, -2, 0], Infinity', '[2, -2, 0], -Infinity',
  'ints([7, -7, 7, -7, 0]), ints([2, 2, 3, 3, 5])', 'ints([7, -7]), ints([-2, -2])',
  'tf.complex([0, 0, 0], [0, 0, 0]), tf.complex([1, 2, 0.5], [0, 0, 1])',
  'complexes(3).mul(1e25), complexes(3).mul(1e25)',
];

export default [
  each`tf.${UNARY}(${UNARY_INPUTS})`,
  each`tf.${BINARY}(${PAIRS})`,
  each`tf.${EXACT}(ints([123456789, 16777216, -2000000001]), ${[10, 16777217, 'tf.scalar(10)']})`,
  each`tf.${EXACT}(${['16777217', '-5']}, ints([10, 16777217]))`,
  each`tf.${EXACT}(ints([7, -7, 0]), ${[2, 2 ** 30, 2 ** 31, 'tf.scalar(2)', '[2, 0.5, 3]']})`,
  each`tf.cast(${[...UNARY_INPUTS, '[3e9, -3e9]', 'ints([16777217, -256])']}, ${DTYPES})`,
  each`tf.clipByValue(${[...each`${KINDS}(9)`, '[NaN, Infinity]']}, ${['-1, 1', '-0.5, 2.5', '1, 1', "'0', '1'", '0, Infinity', '-Infinity, 0']})`,
  each`tf.${['leakyRelu', 'step']}(${[CORNERS, 'integers(6)']}, ${[0.3, -2, 2, "'0.5'"]})`,
  each`tf.where(${['bools(2, 3)', 'bools(3)', 'bools()', 'bools(2, 1)']}, ${KINDS}(2, 3), ${KINDS}(3))`,
  each`tf.addN([${KINDS}(2, 2)${['', ', floats(2, 2), floats(2, 2)']}])`,
  KINDS.map((kind) => `tf.addN([${kind}(3), ${kind}(3), ${kind}(3)])`),
  each`tf.complex(${KINDS}(3), ${KINDS}(3))`,
  each`tf.broadcastArgs(ints(${['[2, 1]', '[]', '[0]']}), ints(${['[3]', '[1, 1, 1]']}))`,
  each`tf.dropout(floats(4), 0)`,
  each`tf.movingAverage(floats(3), floats(3), 0.9, ${['2', 'undefined, false']})`,
  "tf.engine().runKernel('EluGrad', {dy: floats(6), y: tf.elu(floats(6))})",
];
