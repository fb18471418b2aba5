import {each, FLAGS, KINDS, words} from './combinations.mjs';

const FOLDS = words`sum prod mean max min all any logSumExp moments euclideanNorm`;
const AXES = ['null', 0, -1, '[0, 2]', '[]', '[1, 1]', '[-1, 0]'];
const EMPTY = each`${KINDS}(${['0', '0, 3', '2, 0']})`;
const SPECIAL = ['[1, NaN, 2]', '[NaN, 1]', '[-Infinity, 1, Infinity]', '[-Infinity, -Infinity]', '[2, 7, 7, 2]'];

const EQUATIONS = [
  ['ij->ji', '2, 3'], ['ij->', '2, 3'], ['ii->i', '3, 3'], ['ii->', '3, 3'], ['i->ii', '3'], ['ii', '3, 3'],
  ['iji->ji', '2, 3, 2'], ['iii->i', '2, 2, 2'], ['ijij->jii', '2, 3, 2, 3'], ['ii->i', '0, 0'], ['->', ''],
  ['...i->...', '2, 3, 4'], ['i...->...i', '2, 3, 4'], ['...ii->...i', '2, 3, 3'], ['...->...', '2, 3'],
  ['i...j->j...i', '2, 3'], ['...i->i', '3'], ['...i->i', '2, 3'], ['ij->...ij', '2, 3'], ['01->10', '2, 3'],
  ['ij,jk->ik', '2, 3', '3, 4'], ['ij, jk -> ki', '2, 3', '3, 4'], ['ij,jk', '2, 3', '3, 4'],
  ['ij,jk->ik', '2, 0', '0, 4'], ['i,i->', '3', '3'], ['i,j->ij', '2', '3'], [',i->i', '', '3'],
  ['ab,cb->c', '2, 3', '4, 3'], ['ii,ij->j', '3, 3', '3, 2'], ['i,i->ii', '3', '3'], ['ij,ij->ij', '1, 3', '2, 3'],
  ['...ij,...jk->...ik', '2, 2, 3', '2, 3, 4'], ['...ij,...jk->...ik', '2, 1, 2, 3', '3, 3, 2'],
  ['...ij,jk->...ik', '2, 2, 3', '3, 2'], ['i...,...->...i', '2, 1', '3, 2'], ['...i,...i->...', '1, 3', '0, 3'],
  ['bhqd,bhkd->bhqk', '2, 2, 3, 4', '2, 2, 3, 4'],
];
const einsum = (kind) => ([equation, ...shapes]) =>
  `tf.einsum('${equation}', ${shapes.map((shape) => `${kind}(${shape})`).join(', ')})`;
const alike = (make) => KINDS.flatMap(make);

export default [
  each`tf.${FOLDS}(${KINDS}(2, 3, 3), ${AXES}, ${FLAGS})`,
  each`tf.${FOLDS}(${EMPTY}${['', ', 0', ', -1, true']})`,
  each`tf.${FOLDS}(${[...SPECIAL, 'floats()', 'complexes(11)']})`,
  each`tf.${FOLDS}(${['floats', 'bools']}(2, 3), ${["'1'", "['0']", "'-1'", 'Int32Array.of(1)']})`,
  each`tf.norm(${[...each`${KINDS}(3, 3)`, 'floats(0, 3)']}, ${[1, 2, Infinity, -Infinity, "'fro'"]}, ${['null', 0, '[0, 1]', '[-1, -2]']})`,
  each`tf.${['argMax', 'argMin']}(${[...each`${KINDS}(3, 4)`, 'floats(0, 3)']}, ${[0, -1, 1.5, "'1'", '[1]', 'null']})`,
  each`tf.${['argMax', 'argMin']}(${SPECIAL})`,
  each`tf.${['cumsum', 'cumprod']}(${KINDS}(2, 5), ${[0, -1]}, ${FLAGS}, ${FLAGS})`,
  each`tf.${['cumsum', 'cumprod']}(${[...EMPTY, ...SPECIAL, 'floats()']})`,
  each`tf.${['cumsum', 'cumprod']}(floats(2, 3), ${[1.5, "'1'", 'null']})`,
  each`tf.${['softmax', 'logSoftmax']}(${[...SPECIAL, 'floats(2, 3, 4)', 'floats(0, 3)', 'floats(2, 0)', 'integers(3)', '[1e4, 0]']})`,
  each`tf.topk(${[...each`${KINDS}(2, 5)`, 'floats(0, 5)']}, ${[0, 1, 5, 2.5, "'2'"]})`,
  each`tf.topk(${SPECIAL}, 2)`,
  each`tf.unique(${[...each`${KINDS}(12)`, ...SPECIAL, '[NaN, NaN, 0, -0]', 'floats(0)']})`,
  each`tf.unique([[1, 2, 1], [3, 4, 3], [1, 2, 1]], ${[0, 1, -1, 1.5]})`,
  each`tf.bincount(ints([1, 1, 4, 0]), ${['[]', 'floats(4)', 'integers(4)']}, ${[0, 3, 6, 5.5, "'5'"]})`,
  each`tf.bincount(${['ints([])', 'ints([[1, 2], [2, 0]])']}, [], 3)`,
  each`tf.unsortedSegmentSum(${KINDS}(4, 2), ${['ints([0, 2, 0, -1])', 'ints([[0, 1], [1, 1], [2, 0], [0, 0]])']}, 3)`,
  each`tf.unsortedSegmentSum(floats(3), ints([0, 1, 5]), ${[2, "'6'", 6.5]})`,
  'tf.unsortedSegmentSum(floats(0, 2), ints([]), 2)',
  each`tf.matMul(${KINDS}(3, 3), ${KINDS}(3, 3))`,
  alike((kind) => each`tf.matMul(${kind}(2, 1, 3, 3), ${kind}(2, 3, 3), ${FLAGS}, ${FLAGS})`),
  alike((kind) => [`tf.matMul(${kind}(2, 0), ${kind}(0, 3))`, `tf.matMul(${kind}(0, 2), ${kind}(2, 3))`]),
  alike((kind) => each`tf.${['dot', 'outerProduct']}(${kind}(${['3', '2, 3']}), ${kind}(${['3', '3, 2']}))`),
  alike((kind) => EQUATIONS.map(einsum(kind))),
  each`tf.${['fft', 'ifft', 'irfft']}(complexes(${['1', '8', '7', '2, 6', '2, 2, 5', '0', '0, 4']}))`,
  each`tf.rfft(floats(${['8', '2, 7']})${['', ', 4', ', 12', ', 4.5']})`,
  each`tf.signal.stft(floats(20), ${[8, 7.5]}, ${[4, 2.5]}${['', ', 16']})`,
  each`tf.signal.frame(floats(9), ${[4, 3.5]}, ${[2, 1.5]}, ${FLAGS})`,
  each`tf.signal.${['hannWindow', 'hammingWindow']}(${[4, 5]})`,
  each`tf.linalg.bandPart(${KINDS}(2, 3, 4), ${[-1, 1]}, ${[0, 2]})`,
  each`tf.linalg.qr(floats(${['3, 3', '4, 2', '2, 2, 3']}), ${FLAGS})`,
  'tf.linalg.gramSchmidt(floats(2, 3))',
  each`tf.math.confusionMatrix([0, 1, 2, 1], [0, 2, 2, 1], ${[3, "'3'"]})`,
  'tf.inTopKAsync(floats(3, 4), ints([0, 3, 1]), 2)',
  'tf.setdiff1dAsync(integers(9), integers(9))',
  // Two libraries have two random streams, so these logits leave no choice.
  each`tf.multinomial(${['[-99, 99, -99]', '[[99, -Infinity], [-Infinity, 0]]']}, ${[3, 2.5, "'2'"]}${['', ', 7', ', 0.5']})`,
];
