// tfjs finds a variable's state by its place in each call's list of gradients. When the list
// changes, as it does when a layer is frozen, variables get each other's state.
import type * as tf from '@tensorflow/tfjs-core';
import {dropOrphans, ownersOf, setOwner} from './owners';
import {claimForStep} from './restored_state';
import {type Gradients, listGradients, variableNamed} from './slots';

export function keepStateByVariable(prototype: tf.Optimizer): void {
  const step = Reflect.get(prototype, 'applyGradients');
  prototype.applyGradients = function (this: tf.Optimizer, gradients) {
    const given = new Map(
      listGradients(gradients).map(({name, tensor}) => [variableNamed(name), tensor]),
    );
    const variables = [...given.keys()];
    dropOrphans(this);
    claimForStep(this, variables);
    const owners = ownersOf(this);
    const known = new Set(owners);
    const newcomers = variables.filter((variable) => !known.has(variable));
    // Every variable keeps its place, with no gradient if it has none in this step.
    const list = [...owners, ...newcomers].map((variable) => ({
      name: variable?.name,
      tensor: variable && given.get(variable),
    }));
    try {
      step.call(this, list as Gradients);
    } finally {
      newcomers.forEach((variable, i) => setOwner(this, owners.length + i, variable));
    }
  };
}
