// From a saved config, tfjs takes the options that it has and ignores the rest, such as Keras's
// `amsgrad`, `clipnorm` and `weight_decay`, or the `momentum` of its SGD.
import type * as tf from '@tensorflow/tfjs-core';
import {replaceFromConfig} from '../registry';

const OPTIMIZERS = ['Adadelta', 'Adagrad', 'Adam', 'Adamax', 'Momentum', 'RMSProp', 'SGD'];
/** They change no result, or only with another option that is refused. */
const HARMLESS = ['name', 'customObjects', 'jitCompile', 'isLegacyOptimizer', 'emaMomentum'];
/** That of an optimizer that has no such option. */
const EPSILON = Math.fround(1e-7);

export function refuseKerasOptionsOf(name: string): void {
  replaceFromConfig(name, (fromConfig) => (type, config) => {
    if (typeof config.learningRate !== 'number') {
      throw new Error(`${name}: learning_rate must be a number, not a schedule`);
    }
    const optimizer = fromConfig(type, config) as tf.Optimizer;
    const known = [...HARMLESS, ...Object.keys(optimizer.getConfig())];
    for (const [key, value] of Object.entries(config)) {
      const isUsual = key === 'epsilon' && Math.fround(Number(value)) === EPSILON;
      if (!value || isUsual || known.includes(key)) continue;
      optimizer.dispose();
      const option = key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
      throw new Error(`${name} does not support ${option}, which is ${JSON.stringify(value)}`);
    }
    return optimizer;
  });
}

export function refuseKerasOptions(): void {
  OPTIMIZERS.forEach(refuseKerasOptionsOf);
}
