// The repairs to tfjs's optimizers.
import {isUnpatched} from '../once';
import {mendAdadelta} from './adadelta';
import {addAdamaxWeights} from './adamax_weights';
import {mendCenteredRmsprop} from './centered_rmsprop';
import {followChangedRates} from './changed_rates';
import {applyConstraints} from './constraints';
import {mendDisposal} from './disposal';
import {refuseUnbuiltOptions} from './keras_options';
import {noteLayerWeights} from './layer_weight';
import {mendSetWeights} from './set_weights';
import {keepStateByVariable} from './state_by_variable';

export function patchOptimizers(): void {
  if (!isUnpatched('optimizers')) return;
  noteLayerWeights();
  refuseUnbuiltOptions();
  // Each wraps those before it, so the arithmetic comes first.
  mendAdadelta();
  mendCenteredRmsprop();
  followChangedRates();
  addAdamaxWeights();
  mendSetWeights();
  keepStateByVariable();
  applyConstraints();
  mendDisposal();
}
