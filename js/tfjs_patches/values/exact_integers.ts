// `mod`, `floorDiv` and the comparisons round an int32 to float32 when the other operand is one, as
// a bare number is: 123456789 mod 10 comes to 2. Weft's kernels can take the two as they are.
import * as tf from '@tensorflow/tfjs-core';
import type {Tensor} from '@tensorflow/tfjs-core';
import {currentStore} from '../../core/weft_backend';
import {type Interceptor, type RunKernel, runningOp} from './interceptor';

/** By their kernels' names. */
const OPS = {
  Mod: tf.mod,
  FloorDiv: tf.floorDiv,
  Equal: tf.equal,
  NotEqual: tf.notEqual,
  Less: tf.less,
  LessEqual: tf.lessEqual,
  Greater: tf.greater,
  GreaterEqual: tf.greaterEqual,
};
const OP_NAMES = new Set<string | undefined>(Object.values(OPS).map(({name}) => name));

/** float32 has every whole number up to this. */
const MOST_EXACT = 2 ** 24;

/** The number that tfjs last made a tensor of, as it was before it was rounded. */
let lastNumber = NaN;

/** The only sign of such a number is that tfjs asks the platform whether it is a typed array. */
function followNumbers(): void {
  const {platform} = tf.env();
  const isTypedArray = platform.isTypedArray.bind(platform);
  platform.isTypedArray = (value): value is Float32Array => {
    if (typeof value !== 'number') return isTypedArray(value);
    lastNumber = value;
    return false;
  };
}

/** Whether the running op made this of a number. */
function isBare({dtype, rank, scopeId}: Tensor): boolean {
  return dtype === 'float32' && rank === 0 && scopeId === tf.engine().state.activeScope.id;
}

/** float32, as tfjs gives, unless that would round it. */
function asFloatsIfExact(run: RunKernel, integers: Tensor): Tensor {
  const isExact = integers.dataSync().every((value) => Math.fround(value) === value);
  return isExact ? run('Cast', {x: integers}, {dtype: 'float32'}) : integers;
}

const skipCast: Interceptor = (_run, _name, {x}, attrs) => {
  const isToFloats = attrs?.dtype === 'float32' && (x?.dtype === 'int32' || x?.dtype === 'float32');
  return isToFloats && OP_NAMES.has(runningOp(2)) && currentStore() ? x : undefined;
};

/** Works in int32 where float32 might round a bare number, or a quotient by one. */
const meetNumber: Interceptor = (run, name, inputs) => {
  const {a, b} = inputs as Record<'a' | 'b', Tensor>;
  if (!OP_NAMES.has(runningOp()) || a.dtype === b.dtype) return undefined;
  const isDivisor = a.dtype === 'int32';
  const [value, size] = [lastNumber, Math.abs(lastNumber)];
  if (!isBare(isDivisor ? b : a) || (value | 0) !== value) return undefined;
  const mayGiveLarge = name === 'FloorDiv' && isDivisor && size > 0 && size < 2 ** 31 / MOST_EXACT;
  if (size <= MOST_EXACT && !mayGiveLarge) return undefined;
  const whole = tf.scalar(value, 'int32');
  const result = run(name, isDivisor ? {a, b: whole} : {a: whole, b});
  return result.dtype === 'int32' ? asFloatsIfExact(run, result) : result;
};

export function keepIntegersExact(interceptors: Map<string, Interceptor>): void {
  followNumbers();
  interceptors.set('Cast', skipCast);
  for (const name of Object.keys(OPS)) interceptors.set(name, meetNumber);
}
