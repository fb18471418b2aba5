// The repairs to how tfjs reads a model's topology.
import {isUnpatched} from '../once';
import {limitLayerCount} from './layer_count';
import {connectLayersInOrder} from './layer_graph';
import {checkOpGraphs} from './op_graph';
import {limitStringWeights} from './string_weights';

export function patchLoading(): void {
  if (!isUnpatched('loading')) return;
  connectLayersInOrder();
  limitLayerCount();
  limitStringWeights();
  checkOpGraphs();
}
