// Mends the ops of tfjs's that spoil a value before any kernel sees it.
import {engine} from '@tensorflow/tfjs-core';
import {isUnpatched} from '../once';
import {meanInMoments} from './complex_moments';
import {keepIntegersExact} from './exact_integers';
import {intercept} from './interceptor';

/** A second call does nothing. */
export function patchValues(): void {
  if (!isUnpatched('values', engine())) return;
  const interceptors = new Map([['Mean', meanInMoments]]);
  keepIntegersExact(interceptors);
  intercept(interceptors);
}
