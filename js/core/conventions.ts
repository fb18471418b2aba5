// How tfjs calls its kernels. It names their inputs, where Weft takes them in order.
import * as tf from '@tensorflow/tfjs-core';
import type {NamedTensorInfoMap, TensorInfo} from '@tensorflow/tfjs-core';
import {addon} from './addon';

/** The kernels that we call, and those whose names tfjs exports. Two only share a handle. */
const CALLED = new Set<unknown>(['Attention', 'Gradient', 'Recurrent', ...Object.values(tf)]);
CALLED.delete('Identity');
CALLED.delete('Reshape');

/** These return a list even when it has one tensor. */
const RETURNS_LIST = /^(Gradient|RaggedGather|SplitV|Unpack)$/;

/** tfjs's tests compare the errors of these with whole texts, which don't start with an op. */
const HAS_BARE_ERRORS = /^(Einsum|Ragged(Gather|Range)|Sparse(FillEmptyRows|Reshape|Segment.*))$/;

type OrderedInputs = (TensorInfo | undefined)[];

export interface Convention {
  id: number;
  kernelName: string;
  /** Puts the inputs in order. One that holds a list of tensors is spliced in at its place. */
  order: (inputs: NamedTensorInfoMap) => OrderedInputs;
  returnsList: boolean;
  hasBareErrors: boolean;
}

/** `name?` is optional, and `...name` is a list. One that is all the inputs comes with no name. */
function orderOf(kernelName: string, signature: string): Convention['order'] {
  if (/^\.\.\.\w*$/.test(signature)) return Object.values;
  const parameters = (signature.match(/\S+/g) ?? []).map((word) => ({
    name: word.replace(/[?.]/g, ''),
    isOptional: word.endsWith('?'),
  }));
  const order = (inputs: NamedTensorInfoMap) =>
    parameters.map(({name, isOptional}) => {
      const input = inputs[name] ?? undefined;
      if (input !== undefined || isOptional) return input;
      throw new Error(`${kernelName}: input '${name}' is missing`);
    });
  // Most calls are of these two kinds, and V8 finds a property far sooner by a name that it knows.
  if (signature === 'x') return (inputs) => (inputs.x ? [inputs.x] : order(inputs));
  if (signature === 'a b') {
    return (inputs) => (inputs.a && inputs.b ? [inputs.a, inputs.b] : order(inputs));
  }
  return signature.includes('...') ? (inputs) => order(inputs).flat() : order;
}

export const CONVENTIONS: readonly Convention[] = addon
  .kernels()
  .map(({name, inputs}, id) => ({
    id,
    kernelName: name,
    order: orderOf(name, inputs.replaceAll('*', '')),
    returnsList: RETURNS_LIST.test(name),
    hasBareErrors: HAS_BARE_ERRORS.test(name),
  }))
  .filter(({kernelName}) => CALLED.has(kernelName));
