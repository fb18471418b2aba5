// The kernel `Gradient` on a backend that is not Weft's. It lends the engine copies of its inputs.
import * as tf from '@tensorflow/tfjs-core';
import type {KernelFunc, TensorInfo} from '@tensorflow/tfjs-core';
import {addon} from '../addon';
import {WeftBackend} from '../weft_backend';
import {runNative} from '../wire';

/** tfjs's backends keep a complex tensor as its two parts, and can only be given it as those. */
function complexFrom(pairs: Float32Array, shape: number[]): tf.Tensor {
  const part = (which: number) => tf.tensor(pairs.filter((_, i) => i % 2 === which), shape);
  return tf.tidy(() => tf.complex(part(0), part(1)));
}

function copyingKernel(id: number): KernelFunc {
  return ({inputs, attrs}) => {
    const engine = tf.engine();
    const weft = new WeftBackend();
    const lend = ({dataId, shape, dtype}: TensorInfo): TensorInfo => {
      return {dataId: weft.write(engine.readSync(dataId), shape, dtype), shape, dtype};
    };
    const fetch = ({dataId, shape, dtype}: TensorInfo): TensorInfo => {
      const values = weft.readSync(dataId) as Float32Array;
      return dtype === 'complex64' ? complexFrom(values, shape) : tf.tensor(values, shape, dtype);
    };
    try {
      weft.activate();
      const copies = Object.values(inputs).map((x) => x && lend(x));
      return (runNative(weft, id, copies, attrs, true) as TensorInfo[]).map(fetch);
    } finally {
      weft.dispose();
    }
  };
}

/** Gives the current backend the kernel, if it lacks it. */
export function ensureGradientKernel(): void {
  const [kernelName, backendName] = ['Gradient', tf.getBackend()];
  if (tf.getKernel(kernelName, backendName) !== undefined) return;
  const kernelFunc = copyingKernel(addon.kernels().findIndex(({name}) => name === kernelName));
  tf.registerKernel({kernelName, backendName, kernelFunc});
}
