// Specs that pin a wrong gradient, or an error for a gradient that Weft has.
import assert from 'node:assert/strict';
import tf from '@tensorflow/tfjs-core';

const valuesOf = (x) => [...x.dataSync()];

export default [
  {
    specs: ['mirrorPad grad', 'mirrorPad gradient with clones'],
    reason: 'they leave out the share of the mirrored elements',
    check() {
      const f = (x) => tf.mirrorPad(x, [[2, 2]], 'reflect');
      assert.deepEqual(valuesOf(tf.grad(f)(tf.tensor([1, 2, 3]))), [2, 3, 2]);
    },
  },
  {
    specs: ['avgPool gradient x=[3,3,1] f=[3,3] s=1 p=explicit'],
    reason: 'it divides by the whole window, though the average leaves out the padding',
    check() {
      const f = (x) => tf.avgPool(x, 3, 1, 1);
      assert.deepEqual(valuesOf(tf.grad(f)(tf.ones([2, 2, 1]))), [1, 1, 1, 1]);
    },
  },
  {
    specs: ['div gradient: Tensor1D with int32', 'div gradient: 1d<int32> with 1d<bool> '],
    reason: 'they give `floorDiv`, which is flat between its steps, the slope of `div`',
    check() {
      const gradients = tf.grads(tf.floorDiv)([tf.tensor([7, -3]), tf.tensor([2, 4])]);
      assert.deepEqual(gradients.flatMap(valuesOf), [0, 0, 0, 0]);
    },
  },
  {
    specs: ['depthwiseConv2d gradients throws error on dilations > 1'],
    reason: 'it wants an error for the gradient of a dilated convolution',
    check() {
      const filter = tf.tensor([2, 5], [1, 2, 1, 1]);
      const f = (x) => tf.depthwiseConv2d(x, filter, 1, 'valid', 'NHWC', 2);
      assert.deepEqual(valuesOf(tf.grad(f)(tf.ones([1, 4, 1]))), [2, 2, 5, 5]);
    },
  },
  {
    specs: ['gradients errors if relevant ops are missing grads'],
    reason: 'it wants an error for a gradient through `logicalAnd`',
    check() {
      const isInside = (x) => tf.logicalAnd(tf.greater(x, 0), tf.less(x, 3));
      const f = (x) => tf.where(isInside(x), tf.square(x), x);
      assert.deepEqual(valuesOf(tf.grad(f)(tf.tensor([-1, 2, 4]))), [1, 4, 1]);
    },
  },
];
