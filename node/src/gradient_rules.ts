// The gradients that tfjs gets wrong or lacks. Most of its faults are with broadcasting: it forgets
// to sum over the stretched axes, or misses those that were stretched to length 0. A rule here
// ignores broadcasting, and `sumTo` does the rest.
import * as tf from '@tensorflow/tfjs-core';
import {add, div, type GradConfig, matMul, mul, neg, sub, type Tensor} from '@tensorflow/tfjs-core';

/** The gradient for a tensor of `shape`, from that for its broadcast. */
function sumTo(gradient: Tensor, shape: number[]): Tensor {
  const added = gradient.rank - shape.length;
  const axes = [...gradient.shape.keys()].filter(
    (axis) => gradient.shape[axis] !== (shape[axis - added] ?? 1),
  );
  return tf.reshape(axes.length > 0 ? tf.sum(gradient, axes) : gradient, shape);
}

interface Attrs {
  transposeA: boolean;
  transposeB: boolean;
  varianceEpsilon: number;
  reps: number[];
  axis: number;
  exclusive: boolean;
  reverse: boolean;
  batchDims?: number;
  dilations?: number | number[];
  inputShape?: number[];
  filterShape?: number[];
}

/** The gradient for one input, given all of them as float32. */
type Rule<Input extends string> = (dy: Tensor, all: Record<Input, Tensor>, attrs: Attrs) => Tensor;

function gradient<Input extends string>(
  kernelName: string,
  rules: {[Name in Input]: Rule<NoInfer<Input>>},
): GradConfig {
  const names = Object.keys(rules) as Input[];
  const byName = <T>(value: (name: Input, index: number) => T) =>
    Object.fromEntries(names.map((name, i) => [name, value(name, i)])) as Record<Input, T>;
  const asFloat = (x: Tensor) => (x.dtype === 'float32' ? x : tf.cast(x, 'float32'));
  return {
    kernelName,
    inputsToSave: names,
    gradFunc: (dy, saved, attrs) =>
      byName((name) => () => {
        const inputs = byName((_, i) => asFloat(saved[i] as Tensor));
        const stretched = rules[name](dy as Tensor, inputs, attrs as unknown as Attrs);
        return sumTo(stretched, inputs[name].shape);
      }),
  };
}

const quotient: Record<'a' | 'b', Rule<'a' | 'b'>> = {
  a: (dy, {b}) => div(dy, b),
  b: (dy, {a, b}) => neg(div(mul(dy, a), tf.square(b))),
};

const squaredLength = (a: Tensor, b: Tensor) => add(tf.square(a), tf.square(b));
const inverseDeviation = (variance: Tensor, attrs: Attrs) =>
  tf.rsqrt(add(variance, attrs.varianceEpsilon));

/** Sums the copies along one axis at a time, so that no rank is too high. */
function untile(dy: Tensor, shape: number[], reps: number[]): Tensor {
  let sum = dy;
  for (const [axis, copies] of reps.entries()) {
    if (copies === 1) continue;
    const outer = tf.util.sizeFromShape(shape.slice(0, axis));
    const inner = tf.util.sizeFromShape([shape[axis] as number, ...dy.shape.slice(axis + 1)]);
    sum = tf.sum(tf.reshape(sum, [outer, copies, inner]), 1);
  }
  return tf.reshape(sum, shape);
}

/** tfjs stretches `dy` by an array of ones that it fills in JavaScript. `fill` is deferred. */
function spread(dy: Tensor, shape: number[], axis: number): Tensor {
  const axes = tf.util.parseAxisParam(axis, shape);
  const kept = shape.map((length, i) => (axes.includes(i) ? 1 : length));
  return mul(tf.reshape(dy, kept), tf.fill(shape, 1, 'float32'));
}

/** Each element's is the product of the others, which division would not give beside a zero. */
function spreadProduct(dy: Tensor, x: Tensor, axis: number): Tensor {
  const axes = tf.util.parseAxisParam(axis, x.shape);
  const order = [...x.shape.keys()].filter((i) => !axes.includes(i)).concat(axes);
  const moved = tf.transpose(x, order);
  const rows = tf.reshape(moved, [dy.size, x.size / dy.size || 0]);
  const others = mul(tf.cumprod(rows, 1, true), tf.cumprod(rows, 1, true, true));
  const product = tf.reshape(mul(tf.reshape(dy, [dy.size, 1]), others), moved.shape);
  return tf.transpose(product, tf.backend_util.getUndoAxesPermutation(order));
}

/** Adds each gathered slice to the one that it came from, with all batches' slices in one list. */
function ungather(dy: Tensor, shape: number[], indices: Tensor, attrs: Attrs): Tensor {
  const {batchDims = 0} = attrs;
  const [axis = 0] = tf.util.parseAxisParam(attrs.axis, shape);
  const size = (from: number, to?: number) => tf.util.sizeFromShape(shape.slice(from, to));
  const [batches, outer, inner] = [size(0, batchDims), size(batchDims, axis), size(axis + 1)];
  const [length, count] = [size(axis, axis + 1), indices.size / batches];
  const swapMiddle = (x: Tensor, second: number, third: number) =>
    tf.transpose(tf.reshape(x, [batches, second, third, inner]), [0, 2, 1, 3]);

  const starts = tf.reshape(tf.range(0, batches * length, length, 'int32'), [batches, 1]);
  const ids = tf.reshape<tf.Rank.R1>(add(tf.reshape(indices, [batches, count]), starts), [-1]);
  const slices = tf.reshape(swapMiddle(dy, outer, count), [ids.size, outer * inner]);
  const sums = tf.unsortedSegmentSum(slices, ids, batches * length);
  return tf.reshape(swapMiddle(sums, length, outer), shape);
}

const GATHER: GradConfig = {
  kernelName: 'GatherV2',
  inputsToSave: ['x', 'indices'],
  gradFunc: (gathered, saved, attrs) => {
    const [dy, x, indices] = [gathered, ...saved] as [Tensor, Tensor, Tensor];
    return {
      x: () =>
        dy.size === 0
          ? tf.zeros(x.shape)
          : ungather(dy, x.shape, indices, attrs as unknown as Attrs),
      indices: () => tf.zeros(indices.shape),
    };
  },
};

/** The gradient of a kernel that cuts its input up. tfjs's forgets that one piece is not a list. */
function rejoin(kernelName: string, input: string, join: typeof tf.stack): GradConfig {
  return {
    kernelName,
    gradFunc: (dy, _, {axis}) => ({[input]: () => join([dy].flat(), axis as number)}),
  };
}

function runConvolution(kernelName: string, inputs: tf.NamedTensorMap, attrs: Attrs): Tensor {
  const dilations = attrs.dilations ?? 1;
  // The backward kernels of tfjs's own backends would ignore them.
  if (
    !tf.backend_util.tupleValuesAreOne(dilations) &&
    !/^(weft|tensorflow)/.test(tf.getBackend())
  ) {
    throw new Error(`${kernelName}: the backend ${tf.getBackend()} has no gradient for dilations`);
  }
  return tf.engine().runKernel(kernelName, inputs, {...attrs, dilations});
}

/** Of a convolution and its two backward kernels, each one's gradients are the other two. */
function convolution(name: string, inputKernel: string, filterKernel: string): GradConfig[] {
  const forward = (x: Tensor, filter: Tensor, attrs: Attrs) =>
    runConvolution(name, {x, filter}, attrs);
  const toInput = (dy: Tensor, filter: Tensor, {shape}: Tensor, attrs: Attrs) =>
    runConvolution(inputKernel, {dy, filter}, {...attrs, inputShape: shape});
  const toFilter = (x: Tensor, dy: Tensor, {shape}: Tensor, attrs: Attrs) =>
    runConvolution(filterKernel, {x, dy}, {...attrs, filterShape: shape});
  return [
    gradient(name, {
      x: (dy, {x, filter}, attrs) => toInput(dy, filter, x, attrs),
      filter: (dy, {x, filter}, attrs) => toFilter(x, dy, filter, attrs),
    }),
    gradient(inputKernel, {
      dy: (x, {filter}, attrs) => forward(x, filter, attrs),
      filter: (x, {dy, filter}, attrs) => toFilter(x, dy, filter, attrs),
    }),
    gradient(filterKernel, {
      x: (filter, {x, dy}, attrs) => toInput(dy, filter, x, attrs),
      dy: (filter, {x}, attrs) => forward(x, filter, attrs),
    }),
  ];
}

export const GRADIENTS: readonly GradConfig[] = [
  gradient('Add', {a: (dy) => dy, b: (dy) => dy}),
  gradient('Sub', {a: (dy) => dy, b: (dy) => neg(dy)}),
  gradient('Multiply', {a: (dy, {b}) => mul(dy, b), b: (dy, {a}) => mul(dy, a)}),
  gradient('RealDiv', quotient),
  // tfjs passes the gradient straight through the floor.
  gradient('FloorDiv', quotient),
  gradient('Mod', {a: (dy) => dy, b: (dy, {a, b}) => mul(dy, neg(tf.floor(div(a, b))))}),
  gradient('Pow', {
    a: (dy, {a, b}) => mul(dy, mul(b, tf.pow(a, sub(b, 1)))),
    b: (dy, {a, b}) => mul(dy, mul(tf.pow(a, b), tf.log(tf.where(tf.greater(a, 0), a, 1)))),
  }),
  gradient('Atan2', {
    a: (dy, {a, b}) => mul(dy, div(b, squaredLength(a, b))),
    b: (dy, {a, b}) => mul(dy, div(neg(a), squaredLength(a, b))),
  }),
  gradient('Maximum', {
    a: (dy, {a, b}) => mul(dy, tf.greaterEqual(a, b)),
    b: (dy, {a, b}) => mul(dy, tf.less(a, b)),
  }),
  gradient('Minimum', {
    a: (dy, {a, b}) => mul(dy, tf.lessEqual(a, b)),
    b: (dy, {a, b}) => mul(dy, tf.greater(a, b)),
  }),
  gradient('SquaredDifference', {
    a: (dy, {a, b}) => mul(dy, mul(2, sub(a, b))),
    b: (dy, {a, b}) => mul(dy, mul(2, sub(b, a))),
  }),
  gradient('Prelu', {
    x: (dy, {x, alpha}) => tf.where(tf.greater(x, 0), dy, mul(dy, alpha)),
    alpha: (dy, {x}) => mul(dy, tf.minimum(x, 0)),
  }),
  gradient('Select', {
    condition: (_, {condition}) => tf.zerosLike(condition),
    t: (dy, {condition}) => mul(dy, condition),
    e: (dy, {condition}) => mul(dy, sub(1, condition)),
  }),
  gradient('FusedBatchNorm', {
    x: (dy, {scale, variance}, attrs) => mul(dy, mul(scale, inverseDeviation(variance, attrs))),
    mean: (dy, {scale, variance}, attrs) =>
      mul(dy, mul(neg(scale), inverseDeviation(variance, attrs))),
    variance: (dy, {x, mean, scale, variance}, attrs) => {
      const slope = mul(-0.5, tf.pow(inverseDeviation(variance, attrs), 3));
      return mul(mul(dy, sub(x, mean)), mul(scale, slope));
    },
    scale: (dy, {x, mean, variance}, attrs) =>
      mul(mul(dy, sub(x, mean)), inverseDeviation(variance, attrs)),
    offset: (dy) => dy,
  }),
  gradient('BatchMatMul', {
    a: (dy, {b}, {transposeA, transposeB}) =>
      transposeA ? matMul(b, dy, transposeB, true) : matMul(dy, b, false, !transposeB),
    b: (dy, {a}, {transposeA, transposeB}) =>
      transposeB ? matMul(dy, a, true, transposeA) : matMul(a, dy, !transposeA, false),
  }),
  gradient('Sum', {x: (dy, {x}, {axis}) => spread(dy, x.shape, axis)}),
  gradient('Mean', {x: (dy, {x}, {axis}) => spread(div(dy, x.size / dy.size), x.shape, axis)}),
  // `broadcastTo` and `where` broadcast by tiling.
  gradient('Tile', {x: (dy, {x}, {reps}) => untile(dy, x.shape, reps)}),
  // This one doesn't broadcast, but tfjs transposes it on any axis but the last.
  gradient('Cumsum', {
    x: (dy, _, {axis, exclusive, reverse}) => tf.cumsum(dy, axis, exclusive, !reverse),
  }),
  gradient('Prod', {x: (dy, {x}, {axis}) => spreadProduct(dy, x, axis)}),
  GATHER,
  rejoin('Unpack', 'value', tf.stack),
  rejoin('SplitV', 'x', tf.concat),
  ...convolution('Conv2D', 'Conv2DBackpropInput', 'Conv2DBackpropFilter'),
  ...convolution('Conv3D', 'Conv3DBackpropInputV2', 'Conv3DBackpropFilterV2'),
  // A mask has no slope, but `where(x.greater(0), ...)` needs to be told so.
  ...['Equal', 'NotEqual', 'Greater', 'GreaterEqual', 'Less', 'LessEqual'].map((name) =>
    gradient(name, {a: (_, {a}) => tf.zerosLike(a), b: (_, {b}) => tf.zerosLike(b)}),
  ),
  ...['All', 'Any'].map((name) => gradient(name, {x: (_, {x}) => tf.zerosLike(x)})),
];
