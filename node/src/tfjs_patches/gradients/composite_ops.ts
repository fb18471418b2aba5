// The gradient of `softmaxCrossEntropy` is wrong for the labels, and for the logits unless the labels
// add up to 1. It, `logSoftmax` and `logSigmoid` get the gradients of the ops that they are made of.
import {logSigmoid, logSoftmax, losses} from '@tensorflow/tfjs-core';
import {interceptCustomGrad, valueOf} from './intercept';

export function seeThroughCompositeOps(): void {
  interceptCustomGrad([losses.softmaxCrossEntropy, logSoftmax, logSigmoid], valueOf);
}
