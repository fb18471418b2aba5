// Specs that pin a wrong result of an op, or an error for a call that works.
import assert from 'node:assert/strict';
import tf from '@tensorflow/tfjs-core';

const valuesOf = (f) => tf.tidy(() => Array.from(f().dataSync()));

const TIES = [
  '1D, ties',
  'ties, 2D, axes=-1, keepDims=false',
  'ties, 3D, axes=[1, 2], keepDims=false',
  'ties, 4D, axes=[1, 2, 3], keepDims=false',
  'ties, 4D, axes=[2, 3], keepDims=true',
];

export default [
  {
    specs: ['max', 'min'].flatMap((op) => TIES.map((name) => `${op} ${op} gradient: ${name}`)),
    reason: 'they give each of several tied elements the whole gradient',
    check() {
      const gradientOf = (f) => valuesOf(() => tf.grad(f)(tf.tensor([[2, 2], [1, 3]])));
      assert.deepEqual(gradientOf((x) => tf.max(x, 1)), [0.5, 0.5, 0, 1]);
      assert.deepEqual(gradientOf((x) => tf.sub(x, tf.min(x, 1, true))), [0, 0, -1, 1]);
    },
  },
  {
    specs: ['einsum 2d matrix calculate trace: duplicate axes not implemented yet'],
    reason: "tfjs's einsum has no diagonals, which tfjs-node had",
    check: () => assert.deepEqual(valuesOf(() => tf.einsum('ii->', tf.tensor([[1, 2], [3, 4]]))), [5]),
  },
  {
    specs: ['image.transform fill=wrap, interpolation=bilinear.'],
    reason: "tfjs's wrapping drifts by a pixel for each lap",
    check() {
      const shifted = (by) => () =>
        tf.image.transform([[[[0], [2], [4], [8]]]], [[1, 0, by, 0, 1, 0, 0, 0]], 'bilinear', 'wrap');
      for (const by of [1, 9, -7]) assert.deepEqual(valuesOf(shifted(by)), [2, 4, 8, 0]);
      assert.deepEqual(valuesOf(shifted(-0.5)), [4, 1, 3, 6]);
    },
  },
  {
    specs: ['max', 'avg'].map(
      (type) => `pool ${type} x=[2,2,3] f=[1,1] s=2 p=1 fractional outputs default rounding`,
    ),
    reason: 'tfjs skips a pooling of size 1 that keeps the shape, though its stride and padding move the pixels',
    check() {
      const pooled = (type) => () => tf.pool([[[1], [2]], [[3], [4]]], 1, type, 1, 1, 2);
      assert.deepEqual(valuesOf(pooled('avg')), [0, 0, 0, 4]);
      assert.deepEqual(valuesOf(pooled('max')), [-Infinity, -Infinity, -Infinity, 4]);
    },
  },
  {
    specs: ['depthwiseConv2D input=1x5x5x1,f=3,s=1,d=2,p=explicit,chMul=1'],
    reason: 'tfjs ignores a padding of the channels, which TensorFlow refuses',
    check() {
      const convolved = (channels) => () =>
        tf.depthwiseConv2d([[[1], [2]]], [[[[3]], [[5]]]], 1, [[0, 0], [0, 0], [0, 1], channels]);
      assert.deepEqual(valuesOf(convolved([0, 0])), [13, 6]);
      assert.throws(convolved([0, 1]), /only spatial axes can be padded/);
    },
  },
  {
    specs: ['conv2dTranspose input=8x8x8,output=4x4x8,f=8,s=1,inDepth=8,p=same vec4'],
    reason: 'tfjs drops part of an input that is too large for the output, which TensorFlow refuses',
    check() {
      const spread = (width) => () =>
        tf.conv2dTranspose([[[1], [2]]], [[[[3]], [[5]]]], [1, width, 1], 1, 'valid');
      assert.deepEqual(valuesOf(spread(3)), [3, 11, 10]);
      assert.throws(spread(2), /gives \[1,1,1,1\], not the given \[1,1,2,1\]/);
    },
  },
];
