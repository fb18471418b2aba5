// Putting our gradients in the place of tfjs's, and keeping them there.
import {engine, fused, type GradConfig, registerGradient, type Tensor} from '@tensorflow/tfjs-core';
import {GRADIENTS, sumTo} from './gradient_rules';

/** The kernel whose gradient tfjs registers after all the others. */
const LAST_OF_TFJS = 'ZerosLike';

function registerOurs(): void {
  GRADIENTS.forEach((config) => registerGradient(config));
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

/** The gradient of `fused.matMul` is not in the registry: each call hands it to `customGrad`. */
function mendFusedMatMul(): void {
  const tfjs = engine();
  const customGrad = tfjs.customGrad.bind(tfjs);
  tfjs.customGrad = (f) => {
    if (tfjs.state.activeScope?.name !== fused.matMul.name) return customGrad(f);
    return customGrad((...inputs) => {
      const {value, gradFunc} = f(...inputs);
      const summed = (gradient: Tensor, i: number) => sumTo(gradient, (inputs[i] as Tensor).shape);
      return {value, gradFunc: (dy, saved) => (gradFunc(dy, saved) as Tensor[]).map(summed)};
    });
  };
}

/** Makes the gradients of ops that broadcast right, on every backend. */
export function mendGradients(): void {
  registerOurs();
  followEachRegistration();
  mendFusedMatMul();
}
