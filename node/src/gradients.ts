// Putting our gradients in the place of tfjs's, and keeping them there.
import * as tf from '@tensorflow/tfjs-core';
import type {GradConfig, Tensor} from '@tensorflow/tfjs-core';
import {GRADIENTS, sumTo} from './gradient_rules';

/** The kernel whose gradient tfjs registers after all the others. */
const LAST_OF_TFJS = 'ZerosLike';

function registerOurs(): void {
  GRADIENTS.forEach((config) => tf.registerGradient(config));
}

/**
 * Importing tfjs or tfjs-layers registers every gradient of tfjs's again. Ours follow at once, and
 * not when they are first needed, so that one that the user registers later stays.
 */
function followEachRegistration(): void {
  const {_tfGlobals: globals} = globalThis as {_tfGlobals?: Map<string, unknown>};
  const registry = globals?.get('gradRegistry') as Map<string, GradConfig> | undefined;
  if (registry === undefined) return;
  const set = registry.set.bind(registry);
  registry.set = (kernelName, config) => {
    set(kernelName, config);
    if (kernelName === LAST_OF_TFJS) registerOurs();
    return registry;
  };
}

/** The gradients of the fused ops are not in the registry: each call hands one to `customGrad`. */
function mendFusedOps(): void {
  const scopes = [tf.fused.matMul, tf.fused.conv2d, tf.fused.depthwiseConv2d].map((op) => op.name);
  const engine = tf.engine();
  const customGrad = engine.customGrad.bind(engine);
  engine.customGrad = (forward) => {
    if (!scopes.includes(engine.state.activeScope?.name)) return customGrad(forward);
    return customGrad((...inputsAndSave) => {
      const shapes = inputsAndSave.slice(0, -1).map((input) => (input as Tensor).shape);
      const {value, gradFunc} = forward(...inputsAndSave);
      const mended: typeof gradFunc = (dy, saved) => {
        if (dy.size === 0) return shapes.map((shape) => tf.zeros(shape));
        // The third that each saves is its kernel's output, whose rank may not be the op's.
        const reshaped = tf.reshape(dy, (saved[2] as Tensor).shape) as typeof dy;
        const stretched = gradFunc(reshaped, saved) as Tensor[];
        return shapes.map((shape, i) => sumTo(stretched[i] as Tensor, shape));
      };
      return {value, gradFunc: mended};
    });
  };
}

let isMended = false;

/** Replaces the gradients that tfjs gets wrong, on every backend. A second call does nothing. */
export function mendGradients(): void {
  if (isMended) return;
  isMended = true;
  registerOurs();
  followEachRegistration();
  mendFusedOps();
}
