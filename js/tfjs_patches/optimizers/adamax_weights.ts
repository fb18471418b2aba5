// tfjs's Adamax has no `getWeights` or `setWeights`, so a model can't be saved with it.
import * as tf from '@tensorflow/tfjs-core';
import {slotLists} from './slots';

export function addAdamaxWeights(): void {
  const {prototype} = tf.AdamaxOptimizer;

  prototype.getWeights = async function (this: tf.AdamaxOptimizer) {
    const slots = [...slotLists(this).values()].flat();
    const named = slots.map(({originalName, variable}) => ({name: originalName, tensor: variable}));
    return [await this.saveIterations(), ...named];
  };

  prototype.setWeights = async function (this: tf.AdamaxOptimizer, weights) {
    const slots = (await this['extractIterations'](weights)).map(({name, tensor}) => ({
      originalName: name,
      variable: tf.variable(tensor, false),
    }));
    Object.assign(this, {
      accumulatedFirstMoment: slots.slice(0, slots.length / 2),
      accumulatedWeightedInfNorm: slots.slice(slots.length / 2),
    });
    tf.tidy(() => {
      (this['iteration'] as tf.Variable).assign(tf.scalar(this.iterations));
      (this['accBeta1'] as tf.Variable).assign(tf.scalar(this['beta1'] ** (this.iterations + 1)));
    });
  };
}
