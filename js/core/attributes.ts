// Attributes as tfjs-node read them. It put each in a tensor or an attribute of TensorFlow's, which
// turned a numeric text into a number, and truncated a fraction where an integer belongs.
import type {NamedTensorInfoMap, TensorInfo} from '@tensorflow/tfjs-core';
import {patternInJavaScript, rewriteInJavaScript} from './re2_syntax';

export type Attributes = Record<string, unknown>;
export type ToNumber = (value: unknown) => number;

// These go by name alone, so that the kernel `Gradient` reads them as the forward kernel does.
const INTEGERS = `axis batchDims begin beginMask blockShape blockSize cropSize crops depth depthRadius
  dilations dim ellipsisMask end endMask filterShape filterSize inputShape k maxOutputSize
  newAxisMask num numOrSizeSplits numSamples numSegments outputShape pad paddings perm
  reps shape shrinkAxisMask size strides`;
const OTHER_NUMBERS = `alpha beta bias clipValueMax clipValueMin constantValue dims extrapolationValue
  iouThreshold leakyreluAlpha offValue onValue reductionIndices scoreThreshold
  softNmsSigma start step stop`;

export const toInteger: ToNumber = (value) => Math.trunc(Number(value)) + 0;

/** How to read the attributes that hold numbers. */
export const READERS = new Map<string, ToNumber>([
  ...INTEGERS.split(/\s+/).map((name) => [name, toInteger] as const),
  ...OTHER_NUMBERS.split(/\s+/).map((name) => [name, Number] as const),
]);

export function isNumeric(text: string): boolean {
  return text.trim() !== '' && !Number.isNaN(Number(text));
}

function listOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  return ArrayBuffer.isView(value) ? Array.from(value as Int32Array) : [value];
}

/** The rest of an axis is measured from the fraction, and truncated in its turn. */
function slice(attrs: Attributes, {x}: NamedTensorInfoMap): Attributes {
  if (listOf(attrs.begin).every(Number.isInteger)) return attrs;
  const begin = Array.from(listOf(attrs.begin), (start) => start ?? 0);
  const sizes = listOf(attrs.size ?? []);
  const size = (x as TensorInfo).shape.map((length, axis) => {
    const given = axis < sizes.length ? sizes[axis] : -1;
    return given === -1 ? length - Number(begin[axis] ?? 0) : given;
  });
  return {...attrs, begin, size};
}

/** A range of integers has integer bounds. tfjs-node had none for a step that is less than 1. */
function range(attrs: Attributes): Attributes {
  const [start, stop, step] = [Number(attrs.start), Number(attrs.stop), Number(attrs.step)];
  const isEmpty = stop < start && step > 1;
  if (attrs.dtype !== 'int32' || Math.abs(step) < 1 || isEmpty) return attrs;
  return {...attrs, start: toInteger(start), stop: toInteger(stop), step: toInteger(step)};
}

function fill(attrs: Attributes): Attributes {
  const {value, dtype = 'string'} = attrs;
  const isNumber = typeof value === 'string' && dtype !== 'string' && isNumeric(value);
  return isNumber ? {...attrs, value: Number(value)} : attrs;
}

function regexReplace(attrs: Attributes): Attributes {
  const {pattern, rewrite} = attrs;
  if (typeof pattern !== 'string' || typeof rewrite !== 'string') return attrs;
  return {...attrs, pattern: patternInJavaScript(pattern), rewrite: rewriteInJavaScript(rewrite)};
}

/** tfjs-node checked these kernels' axes before TensorFlow saw them. */
function wholeAxes(attrs: Attributes): Attributes {
  const fraction = listOf(attrs.axis).find((axis) => Number(axis) % 1);
  if (fraction === undefined) return attrs;
  throw new Error(`runKernel: attribute 'axis' must be a whole number, but is ${Number(fraction)}`);
}

/** What some kernels need beyond that. Their gradients don't depend on it. */
export const ADAPTERS: Record<string, typeof slice | undefined> = {
  Fill: fill,
  Range: range,
  Slice: slice,
  StaticRegexReplace: regexReplace,
  ...Object.fromEntries('All Any Mean Min Prod SplitV Sum'.split(' ').map((name) => [name, wholeAxes])),
};
