// A model's config takes a layer's symbolic initial states for arguments that it must warn about. And
// a file from Keras may mean them otherwise than tfjs does.
import * as tf from '@tensorflow/tfjs';
import {type CallOptions, type Class, type Options, patch, toList} from '../classes';
import {entriesIn, type Entry, isEntry, whenFromKeras} from '../files/keras_files';
import {refuse} from '../options';
import {RECURRENT} from './recurrent_steps';

const CLASSES = `${RECURRENT} Bidirectional`;

/** The named arguments of each of a layer's calls, as Keras 3 writes them. */
const argumentsOf = ({inbound_nodes: nodes}: Entry) =>
  toList(nodes).map((node) => (node as {kwargs?: Options} | null | undefined)?.kwargs ?? {});

/** Keras 2 lists the states as further inputs. */
const isGivenStates = (entry: Entry) =>
  toList(entry.inbound_nodes).some(
    (node) => Array.isArray(node) && node.length > 1 && Array.isArray(node[0]),
  ) || argumentsOf(entry).some((named) => named.initial_state);

export function mendInitialStates(): void {
  whenFromKeras(CLASSES, (entry) => {
    const {config} = entry;
    const layers = [entry, ...[config.layer, config.backward_layer].filter(isEntry)];
    // Keras 3 hands no mask to a layer that it gives states.
    if (argumentsOf(entry).some((named) => named.initial_state && !named.mask)) {
      for (const layer of layers.length > 1 ? layers.slice(1) : layers)
        layer.config.ignores_mask = true;
    }

    if (!entriesIn(config).some((inner) => inner.class_name === 'StackedRNNCells')) return;
    const advice = 'tfjs lists the states of stacked cells in reverse';
    if (layers.some((layer) => layer.config.return_state))
      refuse('RNN', 'returnState', true, advice);
    if (isGivenStates(entry)) refuse('RNN', 'initialState', {}, advice);
  });

  patch(
    'RNN Bidirectional',
    (Original: Class) =>
      class extends Original {
        override apply(inputs: tf.SymbolicTensor, options?: CallOptions) {
          const copy = {...options};
          const outputs = super.apply(inputs, copy);
          // The node keeps this object, and has the states among its inputs.
          if (toList<unknown>(copy.initialState)[0] instanceof tf.SymbolicTensor)
            delete copy.initialState;
          return outputs;
        }
      },
  );
}
