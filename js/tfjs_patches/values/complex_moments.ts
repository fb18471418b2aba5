// `moments` drops the imaginary parts of its input, but not that of the mean, which then spoils the
// variance. As on tfjs-node, both are those of the real parts.
import {moments, real} from '@tensorflow/tfjs-core';
import {type Interceptor, runningOp} from './interceptor';

export const meanInMoments: Interceptor = (run, name, {x}, attrs) =>
  x?.dtype === 'complex64' && runningOp(2) === moments.name ? run(name, {x: real(x)}, attrs) : undefined;
