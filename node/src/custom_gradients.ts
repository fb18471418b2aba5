// Mending the ops whose gradients are not in tfjs's registry: each call hands one to `customGrad`.
import * as tf from '@tensorflow/tfjs-core';
import type {Tensor} from '@tensorflow/tfjs-core';

type Engine = ReturnType<typeof tf.engine>;
type Forward = Parameters<Engine['customGrad']>[0];
type CustomOp = (...inputs: Tensor[]) => Tensor;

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

/**
 * Lets the tape see a fused op's parts, whose gradients are right and are computed only if they are
 * needed. Its attributes are to be had only from the kernel call that `forward` starts with.
 */
function unfused(forward: Forward): CustomOp {
  return (...inputs) => {
    const engine = tf.engine();
    // eslint-disable-next-line @typescript-eslint/unbound-method -- It is only put back.
    const {runKernel} = engine;
    engine.runKernel = ((...call: Parameters<typeof runUnfused>) => {
      engine.runKernel = runKernel;
      return runUnfused(...call);
    }) as typeof runKernel;
    return forward(...inputs, () => {}).value;
  };
}

/** tfjs's gradient is wrong for the labels, and for the logits unless the labels add up to 1. */
function crossEntropy(forward: Forward): Forward {
  const gradFunc = (dy: Tensor, saved: Tensor[]) => {
    const [labels, logSoftmax] = saved.map((x) => tf.cast(x, 'float32')) as [Tensor, Tensor];
    const expected = tf.mul(tf.exp(logSoftmax), tf.sum(labels, -1, true));
    const slopes = [tf.neg(logSoftmax), tf.sub(expected, labels)];
    return slopes.map((slope) => tf.mul(tf.expandDims(dy, dy.rank), slope));
  };
  return (...inputsAndSave) => ({value: forward(...inputsAndSave).value, gradFunc});
}

/** Replaces the gradients of the fused ops and of `softmaxCrossEntropy`. */
export function mendCustomGradients(): void {
  const fusedOps = [tf.fused.matMul, tf.fused.conv2d, tf.fused.depthwiseConv2d].map(
    (op) => op.name,
  );
  const engine = tf.engine();
  const customGrad: (forward: Forward) => CustomOp = engine.customGrad.bind(engine);
  engine.customGrad = ((forward: Forward) => {
    const op = engine.state.activeScope?.name;
    if (engine.isTapeOn() && fusedOps.includes(op)) return unfused(forward);
    return customGrad(op === tf.losses.softmaxCrossEntropy.name ? crossEntropy(forward) : forward);
  }) as Engine['customGrad'];
}
