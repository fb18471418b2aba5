// The constraints throw a `TypeError` without an object of options, though every option has a default.
import * as tf from '@tensorflow/tfjs';

export function allowNoOptions(): void {
  for (const name of ['maxNorm', 'minMaxNorm', 'unitNorm'] as const) {
    const make = tf.constraints[name];
    Object.assign(tf.constraints, {[name]: (options?: object) => make(options ?? {})});
  }
}
