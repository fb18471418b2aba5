import {each, FLAGS, KINDS, words} from './combinations.mjs';

const MATRICES = [...each`${KINDS}(3, 4)`, 'floats(0, 4)'];
const AXES = [0, 1, -1, 1.5, "'1'", 'null', '[1]'];
const DTYPES = words`'float32' 'int32' 'bool' 'complex64'`;
const RE2_PATTERNS = String.raw`(?i)ca (?i)[a-c]+|é (?s)μ. (?P<n>a)t \A.a? [té]\z \pL+ \p{Lu} \PL \p{^L}+ \p{Greek}
  [^\p{L}\d] [\pP\-] [[:upper:]] [[:punct:][:digit:]] [^[:alpha:]\!] \x{1f600}|\x41 \\pL . [^a-z] \W\S [😀é] [^😀] 😀?𝐀+`.split(/\s+/);
const alike = (make) => KINDS.flatMap(make);

export default [
  each`tf.range(${[0, 1, 0.1, -0.7, "'1'"]}, ${[1.3, 0.6, 2.1, 5, -3.5]}, ${[1, 0.1, 0.3, -0.7, 2.5, -1]}, ${["'float32'", "'int32'"]})`,
  each`tf.range(${['16777216, 16777221', "0, '3'", "0, 3, '1'", '3, 3']}${['', ", undefined, 'int32'"]})`,
  each`tf.range(${[0, 0.1, -1, 2.3, 100]}, ${[0.3, 0.9, 1, 2.7, 3, 100.4, -2.2]}, ${[0.05, 0.1, 0.2, 0.3, 0.7, '1 / 3', -0.1, -0.6]})`,
  each`tf.${['tile', 'reshape', 'slice', 'transpose']}(floats(2, 1), ${['Float32Array.of(1.5, 0.5)', 'Int32Array.of(1, 2)', '[true, 2]', '[null, 1]', "[' 1', '2e0']", "['1.5', '0']"]})`,
  each`tf.slice(floats(4, 5), ${["'1'", 'null', '[null, 1]', '[-0.5, 0]', '[3.9, 4.9]']}, ${["'2'", "['-1', 2]", '[null, 2]', '[0.5, 0.5]', '[2, undefined]', 'null']})`,
  each`tf.${['ones', 'zeros', 'randomUniform']}(${["['2']", '[2.5]']}).mul(0)`,
  each`tf.eye(${["'2'", 2.5]})`,
  each`tf.depthToSpace(floats(1, 2, 1, 8), ${["'2'", 2.5]})`,
  each`tf.linspace(${[0, 2.5, "'1'"]}, ${[1, -3]}, ${[1, 2, 7, 4.5, "'3'"]})`,
  each`tf.fill(${['[]', '[2, 0]', '[2, 2]', '[1.5]', "['2']"]}, ${[2.5, true, "'7'", NaN]}${['', ...each`, ${DTYPES}`]})`,
  each`tf.${['ones', 'zeros']}([2], ${DTYPES})`,
  each`tf.eye(${[2, 0]}, ${['undefined', 3]}, ${['undefined', '[2]']}, ${DTYPES})`,
  each`tf.diag(${KINDS}(${['3', '2, 2', '0']}))`,
  each`tf.meshgrid(${KINDS}(2), ${KINDS}(3))`,
  each`tf.oneHot(${['ints([0, 2, -1, 9])', '[[1], [0]]', 1, 'ints([])']}, ${[3, 3.7, "'3'"]}${['', ', 5.5, -1.5', ...each`, 2.5, 0, ${DTYPES}`, ", '2', '1'"]})`,

  each`tf.reshape(${MATRICES}, ${['[-1]', '[2, -1]', '[2.5, 6]', '[6.9, -1]', "['4', '3']", '[0, -1]', '[-1.5, 2]', 'Int32Array.of(4, 3)']})`,
  each`tf.reshape(floats(${['0', '0, 4', '2, 0, 3']}), ${['[0, -1]', '[-1, 0]', '[0, 2, -1]', '[-1, 2]']})`,
  each`tf.expandDims(${MATRICES}, ${[...AXES, -3]})`,
  each`tf.squeeze(${KINDS}(1, 3, 1)${['', ', [-1]', ', []']})`,
  each`tf.transpose(${MATRICES}${['', ', [1, 0]', ', [0, 1]', ', [1.5, 0]', ", ['1', '0']", ', [1, 0], true']})`,
  each`tf.reverse(${MATRICES}${['', ', 0', ', -1', ', [0, 1]', ', []']})`,
  each`tf.broadcastTo(${KINDS}(3, 1), ${['[2, 3, 2]', '[3, 0]']})`,
  each`tf.tile(${MATRICES}, ${['[2, 1]', '[0, 2]', '[1.5, 2.9]', "['2', '1']", '[0.5, 1]']})`,
  each`tf.slice(${MATRICES}, ${[0, '[1]', '[0, 1]', 0.8, '[1.5, 1.5]', "['0', '1']", '[undefined, 1]']}${['', ', [0]', ', 1.2', ', [-1, 2]', ', [1, 2.4]', ", [1, '2']", ', [-1, -1]']})`,
  each`counting(101).slice(${['0, 101 * 0.8', '101 * 0.8', '101 * 0.8, 101 * 0.2', '[50.5], [50.5]', '101']})`,
  each`tf.stridedSlice(${MATRICES}, ${['[0, 1], [3, 4], [2, 1]', '[-1, -1], [-9, 0], [-1, -2]', '[0.5, 1.5], [2.9, 3.9], [1.5, 1]', "['1'], ['3'], ['1']", '[2], [1], [1]', '[-1.5], [9], [1]']})`,
  each`tf.stridedSlice(floats(3, 4, 2), [1, 2], [2, 3], [1, ${[1, -1]}], ${[0, 1]}, ${[0, 2]}, ${[0, 1, 2]}, ${[0, 1, 2]}, ${[0, 1, 2]})`,
  each`tf.split(${MATRICES}, ${[1, 2, '[1, 3]', '[-1, 1]', '[0, 4]', '[1, 3.0000000000000004]', '[1.5, 2.5]', '[1.5, -1]', "[-1, '1']"]}, ${[1, -1]})`,
  each`tf.split(counting(100), [100 * ${[0.7, 0.55, 0.07]}, ${['100 * 0.3', '100 * 0.45', -1]}])`,
  each`tf.unstack(${MATRICES}, ${AXES})`,
  alike((kind) => each`tf.${['concat', 'stack']}([${kind}(2, 2), ${kind}(2, 2)], ${AXES})`),
  alike((kind) => each`tf.concat([${kind}(${['0', '0, 2', '0, 5']}), ${kind}(${['2', '2, 2']})])`),
  each`tf.${['concat', 'stack']}([floats(${['', '2']})${['', ', floats()']}])`,
  each`tf.pad(${MATRICES}, ${['[[1, 0], [0, 2]]', '[[0.5, 1.5], [2.9, 0]]', "[['1', 0], [0, '1']]", '[[-0.5, 0], [0, 1]]']}${['', ', 2.5', ", '3'", ', NaN']})`,
  each`tf.mirrorPad(${MATRICES}, ${['[[1, 2], [0, 2]]', '[[0.5, 1.5], [2.9, 0]]', "[['1', 0], [0, '1']]"]}, ${["'reflect'", "'symmetric'"]})`,
  each`tf.spaceToBatchND(${KINDS}(1, 4, 4, 1), ${['[2, 2]', '[2]', "['2', '2']"]}, ${['[[0, 0], [1, 1]]', '[[0, 2]]', '[[0, 0], [1.5, 0.5]]']})`,
  each`tf.batchToSpaceND(${KINDS}(4, 2, 2, 1), ${['[2, 2]', '[2]', "['2', '2']"]}, ${['[[0, 0], [1, 1]]', '[[0, 2]]', '[[0, 0], [1.5, 0.5]]']})`,
  each`tf.depthToSpace(${KINDS}(1, 2, 1, 8), 2${['', ", 'NCHW'"]})`,

  each`tf.gather(${MATRICES}, ${['[2, 0, 2]', 1, 'ints([])', '[[0], [1]]', '[1.5]']}, ${AXES})`,
  each`tf.gather(floats(2, 3, 4), [[0, 2], [1, 1]], ${[1, 2, -1]}, ${[1, -1, 1.5]})`,
  each`tf.gatherND(${MATRICES}, ${['[[0, 1], [2, 3]]', '[[1]]', '[1, 2]', 'ints([], [0, 2])', 'ints([], [2, 0])', '[[3, 0]]', '[[-1, 0]]']})`,
  each`tf.scatterND(${['[[2], [0], [2]]', '[2, 0, 2]', '[[2], [0], [4]]']}, ${KINDS}(3, 2), [4, 2])`,
  'tf.scatterND(ints([], [0, 1]), floats(0), [3])',
  alike((kind) => each`tf.tensorScatterUpdate(${kind}(4, 2), ${['[[2], [0]]', '[2, 0]', '[[1], [1]]']}, ${kind}(2, 2))`),
  alike((kind) => each`tf.sparseToDense(${['[[0, 1], [1, 0]]', '[0, 2]', 1]}, ${kind}(${['', '2']}), ${['[2, 2]', '[3]']}, ${kind}())`),
  each`tf.booleanMaskAsync(${KINDS}(3, 2), ${['[true, false, true]', '[false, false, false]']})`,
  each`tf.whereAsync(bools(${['5', '2, 3', '0']}))`,
  [
    ...each`${words`'a' 'c.t' '^' '\\d' 'x*' '.'`}, ${words`'_' '' '<\\0>' '\\\\'`}`,
    ...each`'(a)(r?)', ${words`'\\2\\1\\1' '$\\1' '\\10' '$1'`}`,
  ].flatMap((pair) => each`tf.string.staticRegexReplace(['a cat, a Cart', '', 'é1'], ${pair.replaceAll('\\', '\\\\')}, ${FLAGS})`),
  RE2_PATTERNS.map((pattern) => `tf.string.staticRegexReplace(['A cat, a Cart!', 'É-1 Ωμ\\n日本', '😀𝐀é'], ${JSON.stringify(pattern)}, '<\\\\0>')`),
];
