// Where weft-node's answer is not tfjs-node's. Each entry has a pattern for its `calls`, and says
// what we must give: the result of the call that `right` makes of it, or whatever `accepts` does.
import {agrees} from './answer.mjs';

const replacing = (pattern, text) => (call) => call.replace(pattern, text);
const literally = (text) => () => text;
const isFinite = (value) => typeof value === 'number';

/** `op` on exact integers. The result is float32 unless that would round it. */
const IN_BIG_INTEGERS = `((op, ...operands) => {
  const [a, b] = operands.map((x) => Array.from(x.dataSync?.() ?? [x], BigInt));
  const mod = (p, q) => ((p % q) + q) % q;
  const f = {
    mod, floorDiv: (p, q) => (p - mod(p, q)) / q, equal: (p, q) => p === q, notEqual: (p, q) => p !== q,
    less: (p, q) => p < q, greaterEqual: (p, q) => p >= q, greater: (p, q) => p > q, lessEqual: (p, q) => p <= q,
  }[op];
  const exact = (a.length > b.length ? a : b).map((_, i) => f(a[i % a.length], b[i % b.length]));
  if (typeof exact[0] === 'boolean') return tf.tensor(exact);
  const values = exact.map(Number);
  const isWidened = operands.some((x) => typeof x === 'number') && values.some((x) => Math.fround(x) !== x);
  return tf.tensor1d(values, isWidened ? 'int32' : 'float32');
})`;

export const PLAINLY_WRONG = [
  {
    reason: 'it rounds an integer to float32 before it divides or compares',
    calls: /^tf\.(mod|floorDiv|(not|less|greater)?Equal|equal|less|greater)\((ints|16777217)/,
    right: replacing(/^tf\.(\w+)\(/, `${IN_BIG_INTEGERS}('$1', `),
  },
  {reason: 'it rounds every integer to 0', calls: /^tf\.round\(integers/, right: replacing('tf.round', '')},
  {
    reason: 'it casts NaN, and every number out of range, to the lowest int32',
    calls: /^tf\.cast\(\[(NaN|Infinity|3e9).*'int32'/,
    right: (call) => (call.includes('NaN') ? 'ints([0])' : 'ints([2 ** 31 - 1, -(2 ** 31)])'),
  },
  {
    reason: 'it takes an infinite bound of integers for 0',
    calls: /^tf\.clipByValue\(integers.*Infinity/,
    right: replacing('Infinity', '99'),
  },
  {
    reason: 'it takes the bounds of bools for bools',
    calls: /^tf\.clipByValue\(bools/,
    right: replacing(/^tf\.clipByValue\((bools\(9\))(.*)/, "tf.cast(tf.clipByValue($1.toFloat()$2, 'bool')"),
  },
  {
    reason: 'its prelu multiplies by 0 what it should leave alone',
    calls: /^tf\.prelu\(\[.*(NaN|Infinity)/,
    right: replacing('tf.prelu', '((x, alpha) => tf.where(tf.less(x, 0), tf.mul(x, alpha), x))'),
  },
  {
    reason: 'its resizing multiplies an infinite pixel by 0',
    calls: /^tf\.image\.resizeBilinear\(\[\[\[1\], \[Infinity/,
    right: literally('tf.tensor([1, Infinity, 2, 1, Infinity, 2], [2, 3, 1])'),
  },
  {
    reason: 'its largest of two minus infinities is finite',
    calls: /^tf\.maxPool\(\[\[\[NaN/,
    right: literally('tf.tensor([1, 2, -Infinity], [1, 3, 1])'),
  },
  {
    reason: 'its mean drops the imaginary part',
    calls: /^tf\.mean\(complexes/,
    right: replacing('tf.mean', '((z, ...rest) => tf.complex(tf.real(z).mean(...rest), tf.imag(z).mean(...rest)))'),
  },
  {
    reason: 'its matMul conjugates what it should only transpose',
    calls: /^tf\.matMul\(complexes.*true/,
    right: replacing(
      'tf.matMul',
      '((a, b, p, q) => tf.matMul(p ? a.transpose([0, 1, 3, 2]) : a, q ? b.transpose([0, 2, 1]) : b))',
    ),
  },
  {
    reason: 'its complex log1p loses digits near 0',
    calls: /^tf\.log1p\(complexes.*1e-4/,
    right: replacing('tf.log1p', '((z) => z.sub(z.square().div(2)))'),
  },
  {
    reason: "its complex overflows are infinite or NaN by an element's place",
    calls: /^tf\.(div|mul|pow)\(.*complexes/,
    accepts(ours, theirs) {
      const blanked = ({values, ...rest}) => ({...rest, values: values.map((x) => (isFinite(x) ? x : 'none'))});
      return ours.error === undefined && agrees(ours.map(blanked), theirs.map(blanked));
    },
  },
  {
    reason: 'it rounds the bounds of a range of whole numbers',
    calls: /^tf\.range\(16777216/,
    right: literally('tf.tensor([0, 1, 2, 3, 4].map((i) => 16777216 + i))'),
  },
  {
    reason: 'it takes a negative axis that is given as text for 0',
    calls: /^tf\.\w+\((floats|bools)\(2, 3\), '-1'\)$/,
    right: replacing("'-1'", '-1'),
  },
  {
    reason: 'it takes nothing from an axis whose start is undefined',
    calls: /^tf\.slice\(.*undefined/,
    right: replacing('undefined', '0'),
  },
];

/** Where either answer can be defended, and Weft keeps to what its manual says. */
export const CHOSEN = [
  {
    reason: 'squaredDifference refuses complex64',
    calls: /^tf\.squaredDifference\(.*complex/,
    accepts: ({error}) => /must be real, but is complex64/.test(error),
  },
  {reason: 'the sign of NaN is 0, as in tfjs', calls: /^tf\.sign\(\[NaN/, right: literally('tf.tensor([0])')},
  {
    reason: 'unique gives NaN once, as in NumPy',
    calls: /^tf\.unique\(\[NaN, NaN/,
    right: literally('[tf.tensor([NaN, 0]), ints([0, 0, 1, 1])]'),
  },
  {
    reason: '$1 in a rewrite is a group, as in tfjs',
    calls: /^tf\.string\.staticRegexReplace\(.*'\$1'/,
    right: replacing("'$1'", "'\\\\1'"),
  },
  {
    reason: "some builds of TensorFlow fuse a crop's arithmetic, which moves a sample that lies halfway",
    calls: /^tf\.image\.cropAndResize\(counting\(1, 481.*-0\.3.*'nearest'/,
    accepts: ([ours], [theirs]) =>
      ours.values.filter((value, i) => value !== theirs.values[i]).join() === '35,86',
  },
];
