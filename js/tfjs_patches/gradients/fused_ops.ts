// The fused ops' gradients fail under broadcasting, with dilations and with the channels first, and
// are all computed even where one is needed. So a tape sees their parts instead.
import * as tf from '@tensorflow/tfjs-core';
import type {Tensor} from '@tensorflow/tfjs-core';
import {type CustomOp, type Forward, interceptCustomGrad, valueOf} from './intercept';

/** Each fused kernel's plain form, and the inputs of that. */
const PLAIN_KERNELS = {
  _FusedMatMul: ['BatchMatMul', 'a', 'b'],
  FusedConv2D: ['Conv2D', 'x', 'filter'],
  FusedDepthwiseConv2D: ['DepthwiseConv2dNative', 'x', 'filter'],
} as const;

/** Under a tape, tfjs fuses no activation, so there is only a bias to take out. */
function runUnfused(kernelName: string, inputs: tf.NamedTensorMap, attrs: tf.NamedAttrMap): Tensor {
  const [plain, ...names] = PLAIN_KERNELS[kernelName as keyof typeof PLAIN_KERNELS];
  const operands = Object.fromEntries(names.map((name) => [name, inputs[name] as Tensor]));
  const product = tf.engine().runKernel<Tensor>(plain, operands, attrs);
  const {bias} = inputs;
  if (bias === undefined) return product;
  const isByFirstAxis = attrs.dataFormat === 'NCHW' && bias.rank === 1;
  return tf.add(product, isByFirstAxis ? tf.reshape(bias, [-1, 1, 1]) : bias);
}

/** The op's attributes are to be had only from the kernel call that `forward` starts with. */
function unfused(forward: Forward): CustomOp {
  return (...inputs) => {
    const engine = tf.engine();
    // eslint-disable-next-line @typescript-eslint/unbound-method -- It is only put back.
    const {runKernel} = engine;
    engine.runKernel = ((...call: Parameters<typeof runUnfused>) => {
      engine.runKernel = runKernel;
      return runUnfused(...call);
    }) as typeof runKernel;
    return valueOf(forward)(...inputs);
  };
}

export function unfuseUnderTape(): void {
  interceptCustomGrad([tf.fused.matMul, tf.fused.conv2d, tf.fused.depthwiseConv2d], unfused);
}
