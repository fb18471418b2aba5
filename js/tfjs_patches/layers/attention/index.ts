// Adds `tf.layers.multiHeadAttention`, and reads how Keras 3 saves a call of it.
import * as tf from '@tensorflow/tfjs';
import {checkRates} from '../basic/noise';
import type {Options} from '../classes';
import {isEntry, whenFromKeras} from '../files/keras_files';
import {refuse, refuseOptions} from '../options';
import {MultiHeadAttention, type MultiHeadAttentionArgs} from './multi_head_attention';

export type {MultiHeadAttentionArgs};

declare module '@tensorflow/tfjs-layers/dist/exports_layers' {
  /** Keras 3's `MultiHeadAttention`. Apply it to `[query, value]`, or `[query, value, key]`. */
  function multiHeadAttention(args: MultiHeadAttentionArgs): MultiHeadAttention;
}

const NAME = MultiHeadAttention.className;

/** The order in which Keras takes them. */
const ARGUMENTS = (
  'query value key query_mask value_mask key_mask attention_mask return_attention_scores ' +
  'training use_causal_mask'
).split(' ');

/** The tensors become the inputs, and their own masks go under the name that other layers use. */
function rewriteCall(node: {args: unknown[]; kwargs?: Options}): void {
  const named: Options = {...node.kwargs};
  ARGUMENTS.slice(0, node.args.length).forEach((name, i) => (named[name] = node.args[i]));
  const {query, value, key, attention_mask: mask, ...others} = named;
  const {query_mask, value_mask, key_mask, ...rest} = others;
  if (mask && !(isEntry(mask) && mask.class_name === '__keras_tensor__')) {
    refuse(NAME, 'attentionMask', {}, 'It must be an input of the model, or come from a layer');
  }
  node.args = mask ? [query, value, key ?? value, mask] : [query, value, key];
  node.kwargs = {...rest, mask: [query_mask, value_mask, key_mask]};
}

export function addMultiHeadAttention(): void {
  tf.serialization.registerClass(MultiHeadAttention);
  const multiHeadAttention = (args: MultiHeadAttentionArgs) => new MultiHeadAttention(args);
  Object.assign(tf.layers, {multiHeadAttention});
  checkRates(NAME, ['dropout']);
  // Keras gives it to each of the projections.
  refuseOptions(NAME, {activityRegularizer: null});
  whenFromKeras(NAME, ({inbound_nodes: nodes}) => {
    for (const node of Array.isArray(nodes) ? nodes : []) {
      if (Array.isArray((node as Options | null)?.args)) rewriteCall(node as {args: unknown[]});
    }
  });
}
