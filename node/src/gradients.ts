// Putting our gradients in the place of tfjs's, and keeping them there.
import * as tf from '@tensorflow/tfjs-core';
import type {GradConfig} from '@tensorflow/tfjs-core';
import {mendCustomGradients} from './custom_gradients';
import {GRADIENTS} from './gradient_rules';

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

let isMended = false;

/** Replaces the gradients that tfjs gets wrong, on every backend. A second call does nothing. */
export function mendGradients(): void {
  if (isMended) return;
  isMended = true;
  registerOurs();
  followEachRegistration();
  mendCustomGradients();
}
