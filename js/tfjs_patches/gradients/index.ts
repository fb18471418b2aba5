import type {Recorder} from '../../core/gradients';
import {seeThroughCompositeOps} from './composite_ops';
import {recordWithinCustomGrad} from './custom_grad';
import {recordDivNoNan} from './div_no_nan';
import {unfuseUnderTape} from './fused_ops';

/** Mends the gradients that tfjs doesn't take from its registry. */
export function patchGradients(recorder: Recorder): void {
  recordWithinCustomGrad();
  seeThroughCompositeOps();
  unfuseUnderTape();
  recordDivNoNan(recorder);
}
