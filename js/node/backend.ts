// `weft-node/backend`. Importing it registers `weft` and `weft-webgl` with tfjs, and selects `weft`.
import {registerBackend, setBackend} from '@tensorflow/tfjs-core';
import {installGradients} from '../core/gradients';
import {registerKernels} from '../core/kernels';
import {patchGraphModels} from '../tfjs_patches/graph_models';
import {patchLosses} from '../tfjs_patches/losses';
import {patchOptimizers} from '../tfjs_patches/optimizers';
import {patchValues} from '../tfjs_patches/values';
import {registerWebGl} from './webgl';
import {WeftBackend} from '../core/weft_backend';

export * from '../core/runtime';

/** Above those of tfjs's own backends, so that `weft` is also the one that tfjs falls back to. */
const PRIORITY = 4;

if (registerBackend('weft', () => new WeftBackend(), PRIORITY)) {
  registerKernels('weft');
  registerWebGl();
  installGradients();
  patchValues();
}
patchGraphModels();
patchLosses();
patchOptimizers();
// A backend that starts at once is selected at once, though a promise is returned.
void setBackend('weft');
