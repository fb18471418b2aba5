// Evaluates expressions on tfjs's cpu backend for tfjs.cpp, which is at the other end of file 3.
import {readSync, writeFileSync} from 'node:fs';
import {createRequire} from 'node:module';

const PEER = 3;

// tfjs computes in JavaScript numbers and stores in this type, so now it works in double throughout.
globalThis.Float32Array = Float64Array;
const require = createRequire(import.meta.url);
const tf = require('@tensorflow/tfjs');
tf.enableProdMode();
await tf.setBackend('cpu');
// Its test for a typed array names the float32 one by another route.
const isTypedArray = tf.env().platform.isTypedArray.bind(tf.env().platform);
tf.env().platform.isTypedArray = (x) => x instanceof Float64Array || isTypedArray(x);

let unread = Buffer.alloc(0);

function readMore() {
  const chunk = Buffer.allocUnsafe(Math.max(1 << 16, unread.length));
  const count = readSync(PEER, chunk);
  if (count === 0) process.exit(0);
  unread = Buffer.concat([unread, chunk.subarray(0, count)]);
}

function take(count) {
  while (unread.length < count) readMore();
  const bytes = new Uint8Array(unread.subarray(0, count));
  unread = unread.subarray(count);
  return bytes;
}

function takeLine() {
  while (!unread.includes('\n')) readMore();
  return new TextDecoder().decode(take(unread.indexOf('\n') + 1));
}

function takeTensor({shape, dtype, strings}) {
  const numbers = () => new Float64Array(take(8 * tf.util.sizeFromShape(shape)).buffer);
  const values = {
    string: () => strings.map((bytes) => Uint8Array.from(bytes)),
    float32: numbers,
    int32: () => Int32Array.from(numbers()),
    bool: () => Uint8Array.from(numbers()),
  }[dtype]();
  return tf.engine().makeTensor(values, shape, dtype);
}

function tensorsIn(result) {
  if (!(result instanceof tf.Tensor)) return Object.values(result).flatMap(tensorsIn);
  return result.dtype === 'complex64' ? [tf.real(result), tf.imag(result)] : [result];
}

function answerOf(tensors) {
  const stored = (x) => tf.backend().readSync(x.dataId);
  const arrays = tensors.map((x) => ({
    shape: x.shape,
    dtype: x.dtype,
    strings: x.dtype === 'string' ? stored(x).map((bytes) => [...bytes]) : [],
  }));
  const numbers = tensors.filter((x) => x.dtype !== 'string').map((x) => {
    const values = new Float64Array(x.size);
    values.set(stored(x));
    return Buffer.from(values.buffer);
  });
  return Buffer.concat([Buffer.from(JSON.stringify({arrays}) + '\n'), ...numbers]);
}

const AsyncFunction = (async () => {}).constructor;
for (;;) {
  const {expression, arrays} = JSON.parse(takeLine());
  tf.engine().startScope();
  const x = arrays.map(takeTensor);
  try {
    const result = await new AsyncFunction('tf', 'x', `return (${expression});`)(tf, x);
    writeFileSync(PEER, answerOf(tensorsIn(result)));
  } catch (error) {
    writeFileSync(PEER, JSON.stringify({error: `${expression}: ${error.message}`}) + '\n');
  }
  tf.engine().endScope();
}
