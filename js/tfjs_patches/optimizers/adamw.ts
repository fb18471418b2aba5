// tfjs lacks AdamW. This one has Keras's arguments, defaults and results.
import * as tf from '@tensorflow/tfjs-core';
import {registry} from '../registry';
import {refuseKerasOptionsOf} from './keras_options';
import {type Gradients, runningMean, stepBy} from './slots';
import {keepStateByVariable} from './state_by_variable';

/** Its state is Adam's, and is saved and restored as that is. */
export class AdamWOptimizer extends tf.AdamOptimizer {
  static override get className(): string {
    return 'AdamW';
  }

  constructor(
    learningRate: number,
    public weightDecay: number,
    beta1: number,
    beta2: number,
    epsilon: number,
  ) {
    const given = {learningRate, weightDecay, beta1, beta2, epsilon};
    for (const [name, value] of Object.entries(given)) {
      const isRate = name.startsWith('beta');
      if (Number.isFinite(value) && value >= 0 && (!isRate || value < 1)) continue;
      const range = isRate ? 'at least 0 and less than 1' : 'at least 0';
      throw new Error(`adamw: ${name} must be a number that is ${range}, but is ${value}`);
    }
    super(learningRate, beta1, beta2, epsilon);
  }

  override applyGradients(gradients: Gradients): void {
    const {learningRate, weightDecay, beta1, beta2, epsilon} = this;
    const step = this.iterations + 1;
    const rate = (learningRate * Math.sqrt(1 - beta2 ** step)) / (1 - beta1 ** step);
    const rule = (value: tf.Tensor, gradient: tf.Tensor, [m, v]: tf.Tensor[]) => {
      const mean = runningMean(m!, gradient, beta1);
      const meanSquare = runningMean(v!, tf.square(gradient), beta2);
      // In float32, a factor of 1 minus the decay would lose a small decay.
      const decayed = tf.sub(value, tf.mul(value, learningRate * weightDecay));
      const move = tf.div(tf.mul(mean, rate), tf.add(tf.sqrt(meanSquare), epsilon));
      return [tf.sub(decayed, move), mean, meanSquare];
    };
    stepBy(rule, this, gradients);
  }

  override getConfig(): tf.serialization.ConfigDict {
    return {...super.getConfig(), weightDecay: this.weightDecay};
  }

  static override fromConfig<T extends tf.serialization.Serializable>(
    _: tf.serialization.SerializableConstructor<T>,
    config: tf.serialization.ConfigDict,
  ): T {
    const {learningRate, weightDecay, beta1, beta2, epsilon} = config as Record<string, number>;
    return adamw(learningRate, weightDecay, beta1, beta2, epsilon) as unknown as T;
  }
}

/** Adam, which also takes `learningRate * weightDecay` of each weight off it at every step. */
export function adamw(
  learningRate = 0.001,
  weightDecay = 0.004,
  beta1 = 0.9,
  beta2 = 0.999,
  epsilon = 1e-7,
): AdamWOptimizer {
  return new AdamWOptimizer(learningRate, weightDecay, beta1, beta2, epsilon);
}

export function addAdamW(): void {
  keepStateByVariable(AdamWOptimizer.prototype);
  Object.assign(tf.train, {adamw});
  // A program may have registered its own.
  if (registry.AdamW) return;
  tf.serialization.registerClass(AdamWOptimizer);
  refuseKerasOptionsOf('AdamW');
}
