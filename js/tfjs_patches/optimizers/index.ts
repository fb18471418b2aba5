// The repairs to tfjs's optimizers. They need only tfjs-core.
import {isUnpatched} from '../once';
import {mendAdadelta} from './adadelta';
import {addAdamaxWeights} from './adamax_weights';
import {mendCenteredRmsprop} from './centered_rmsprop';
import {followChangedRates} from './changed_rates';
import {disposeVariablesOnce, freeMomentumRate} from './disposal';
import {refuseForeignState} from './foreign_state';
import {refuseKerasOptions} from './keras_options';
import {mendSetWeights} from './set_weights';
import {STATEFUL_OPTIMIZERS} from './slots';
import {keepStateByVariable} from './state_by_variable';

export function patchOptimizers(): void {
  if (!isUnpatched('optimizers')) return;
  refuseKerasOptions();
  // Each wraps those before it, so the arithmetic comes first.
  mendCenteredRmsprop();
  followChangedRates();
  addAdamaxWeights();
  mendSetWeights();
  for (const [prototype] of STATEFUL_OPTIMIZERS) keepStateByVariable(prototype);
  disposeVariablesOnce();
}

/** The faults that tfjs-core's own specs pin, which `weft-node/backend` therefore leaves. */
export function patchOptimizersAgainstSpecs(): void {
  if (!isUnpatched('optimizersAgainstSpecs')) return;
  mendAdadelta();
  refuseForeignState();
  freeMomentumRate();
}
