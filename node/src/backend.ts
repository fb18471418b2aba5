// `weft-node/backend`. Importing it registers the backend `weft` with tfjs, and selects it.
import {registerBackend, setBackend} from '@tensorflow/tfjs-core';
import {mendGradients} from './gradients';
import {registerKernels} from './kernels';
import {WeftBackend} from './weft_backend';

export * from './runtime';

/** Above those of tfjs's own backends, so that `weft` is also the one that tfjs falls back to. */
const PRIORITY = 4;

if (registerBackend('weft', () => new WeftBackend(), PRIORITY)) {
  registerKernels('weft');
  mendGradients();
}
// A backend that starts at once is selected at once, though a promise is returned.
void setBackend('weft');
