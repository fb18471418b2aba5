// Mends the ops of tfjs's that spoil a value before any kernel sees it.
import {engine} from '@tensorflow/tfjs-core';
import {meanInMoments} from './complex_moments';
import {keepIntegersExact} from './exact_integers';
import {intercept} from './interceptor';

/** Shared with any other copy of the package. */
const IS_INSTALLED = Symbol.for('weft-node.values');

/** A second call does nothing. */
export function patchValues(): void {
  if (IS_INSTALLED in engine()) return;
  Object.assign(engine(), {[IS_INSTALLED]: true});
  const interceptors = new Map([['Mean', meanInMoments]]);
  keepIntegersExact(interceptors);
  intercept(interceptors);
}
