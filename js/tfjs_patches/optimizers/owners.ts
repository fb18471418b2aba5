// Which variable each place in an optimizer's lists of slots belongs to.
import type * as tf from '@tensorflow/tfjs-core';
import {shared} from '../once';
import {type Slot, slotLists} from './slots';

/** A slot from `setWeights` has none until a variable claims it. */
const owners = shared('slotOwners', new WeakMap<Slot, tf.Variable>());

/** One for each place. */
export function leadingSlots(optimizer: tf.Optimizer): Slot[] {
  const [first = []] = slotLists(optimizer).values();
  return first;
}

export function ownersOf(optimizer: tf.Optimizer): (tf.Variable | undefined)[] {
  return leadingSlots(optimizer).map((slot) => owners.get(slot));
}

export function setOwner(optimizer: tf.Optimizer, place: number, owner: tf.Variable): void {
  for (const [kind, list] of slotLists(optimizer)) {
    const slot = list[place];
    if (!slot) continue;
    slot.originalName = `${owner.name}/${kind}`;
    owners.set(slot, owner);
  }
}

/** Frees the state of the variables that have been disposed of. */
export function dropOrphans(optimizer: tf.Optimizer): void {
  const variables = ownersOf(optimizer);
  for (let place = variables.length - 1; place >= 0; place--) {
    if (!variables[place]?.isDisposed) continue;
    for (const list of slotLists(optimizer).values()) list.splice(place, 1)[0]?.variable.dispose();
  }
}

/** Moves the state of these variables to the front, in this order. */
export function listFirst(optimizer: tf.Optimizer, variables: tf.Variable[]): void {
  const listed = new Map<unknown, number>(variables.map((variable, i) => [variable, i]));
  const ranks = ownersOf(optimizer).map(
    (owner, place) => listed.get(owner) ?? variables.length + place,
  );
  for (const list of slotLists(optimizer).values()) {
    const rankOf = new Map(list.map((slot, place) => [slot, ranks[place] ?? 0]));
    list.sort((a, b) => (rankOf.get(a) ?? 0) - (rankOf.get(b) ?? 0));
  }
}
