// The repairs to `tf.losses`.
import {isUnpatched} from '../once';
import {mendCrossEntropies} from './cross_entropies';
import {mendWeights} from './weights';
import {cancelInfinities} from './zero_labels';

export function patchLosses(): void {
  if (!isUnpatched('losses')) return;
  mendCrossEntropies();
  cancelInfinities();
  mendWeights();
}
