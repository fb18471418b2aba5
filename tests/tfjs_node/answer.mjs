// Making a call that is written as text, and comparing what two libraries answer.

/** What a call may use beside `tf`. Each call has the same random numbers wherever it is made. */
function samplesFor(tf) {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const sample = (dtype, element) => (...shape) => {
    random();
    return tf.tensor(Array.from({length: tf.util.sizeFromShape(shape)}, element), shape, dtype);
  };
  const floats = sample('float32', () => 4 * random() - 2);
  return {
    floats,
    positives: sample('float32', () => 0.1 + 0.8 * random()),
    integers: sample('int32', () => Math.floor(19 * random()) - 9),
    bools: sample('bool', () => random() < 0.5),
    strings: sample('string', () => 'abcd'.slice(4 * random())),
    complexes: (...shape) => tf.complex(floats(...shape), floats(...shape)),
    counting: (...shape) => tf.tensor([...Array(tf.util.sizeFromShape(shape)).keys()], shape),
    ints: (values, shape) => tf.tensor(values, shape, 'int32'),
  };
}

/** A result as JSON can hold it: a list of its tensors. */
function listOf(result) {
  if (result.dataSync === undefined) return Object.values(result).flatMap(listOf);
  const {dtype, shape} = result;
  const written = (value) => {
    if (dtype === 'string' || !Number.isFinite(value)) return String(value);
    return dtype === 'int32' ? value : Number(value.toPrecision(8));
  };
  return [{dtype, shape, values: Array.from(result.dataSync(), written)}];
}

/** The tensors that a call gives, or `{error}`. */
export async function answerTo(tf, call) {
  const scope = {tf, ...samplesFor(tf)};
  const run = new Function(...Object.keys(scope), `return ${call}`);
  tf.engine().startScope();
  try {
    return listOf(await run(...Object.values(scope)));
  } catch (error) {
    return {error: error.message};
  } finally {
    tf.engine().endScope();
  }
}

/** As a share of an element's size. A small one may be what is left of terms of a size up to 1. */
const TOLERANCE = 1e-5;

function isSameTensor(ours, theirs) {
  if (ours.dtype !== theirs.dtype || String(ours.shape) !== String(theirs.shape)) return false;
  const isRounded = theirs.dtype === 'float32' || theirs.dtype === 'complex64';
  const numbers = theirs.values.filter((value) => typeof value === 'number');
  const floor = Math.min(1, Math.max(0, ...numbers.map(Math.abs)));
  return theirs.values.every((value, i) => {
    if (!isRounded || typeof value !== 'number') return ours.values[i] === value;
    return Math.abs(ours.values[i] - value) <= TOLERANCE * Math.max(Math.abs(value), floor);
  });
}

/** Whether we give the tensors that they do: the same dtypes and shapes, and values to rounding. */
export function agrees(ours, theirs) {
  if (ours.error !== undefined || theirs.error !== undefined) return false;
  return ours.length === theirs.length && theirs.every((tensor, i) => isSameTensor(ours[i], tensor));
}

export function describe(answer) {
  const brief = ({dtype, shape, values}) => `${dtype}[${shape}] ${values.slice(0, 24).join(' ')}`;
  return answer.error ?? answer.map(brief).join('; ');
}
