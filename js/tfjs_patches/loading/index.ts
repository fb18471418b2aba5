// The repairs to how tfjs reads a model.
import {isUnpatched} from '../once';
import {freeFailedLoads} from './failed_loads';
import {limitLayerCount} from './layer_count';
import {connectLayersInOrder} from './layer_graph';
import {checkOpGraphs} from './op_graph';
import {limitStringWeights} from './string_weights';

export function patchLoading(): void {
  if (!isUnpatched('loading')) return;
  connectLayersInOrder();
  limitLayerCount();
  limitStringWeights();
  freeFailedLoads();
  checkOpGraphs();
}
