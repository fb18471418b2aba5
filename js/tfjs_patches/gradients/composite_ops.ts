// `logSoftmax` and `logSigmoid` have gradients of their own in tfjs, which lose terms when they are
// differentiated again. They get those of the ops that they are made of.
import {logSigmoid, logSoftmax} from '@tensorflow/tfjs-core';
import {interceptCustomGrad, valueOf} from './intercept';

export function seeThroughCompositeOps(): void {
  interceptCustomGrad([logSoftmax, logSigmoid], valueOf);
}
