// The backend `weft-webgl`.
import {engine, registerBackend} from '@tensorflow/tfjs-core';
import {devices} from '../core/device';
import {registerKernels} from '../core/kernels';
import {WeftBackend} from '../core/weft_backend';

const NAME = 'weft-webgl';
/** Below those of tfjs's own backends, so that GL is loaded only for a program that asks. */
const PRIORITY = 0;

function startsOrWarns(): boolean {
  try {
    devices.startDevice('webgl');
    return true;
  } catch (error) {
    const cause = (error as Error).message.replace(/^webgl: /, '');
    console.warn(`The backend '${NAME}' can't start: ${cause}`);
    return false;
  }
}

/** Registers it with tfjs, and loads nothing of GL. */
export function registerWebGl(): void {
  if (!registerBackend(NAME, () => new WeftBackend('webgl'), PRIORITY)) return;
  registerKernels(NAME);

  // When a factory throws, tfjs warns twice, and has already let go of the current backend.
  const tfjs = engine();
  const setBackend = tfjs.setBackend.bind(tfjs);
  tfjs.setBackend = (name) =>
    name !== NAME || startsOrWarns() ? setBackend(name) : Promise.resolve(false);
}
