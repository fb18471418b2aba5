// tfjs judges a list of callbacks by its first. After a `Callback`, a plain object throws; after a
// plain object, a `Callback` such as `earlyStopping` is called without its own `this`.
import * as tf from '@tensorflow/tfjs';

type Callback = tf.CallbackList['callbacks'][number];
const BaseCallback = Object.getPrototypeOf(tf.Callback) as new () => Callback;

/**
 * Those from `registerCallbackConstructor`. tfjs shows them only to the list that its own loop makes,
 * between a logger and a history, so this runs that loop for no epochs.
 */
function registeredCallbacks(verbose: number): Callback[] {
  const {prototype} = tf.CallbackList;
  const setParams = Reflect.get(prototype, 'setParams');
  let found: Callback[] = [];
  prototype.setParams = function (this: tf.CallbackList) {
    found = this.callbacks.splice(0).slice(1, -1);
  };
  try {
    const idle = {checkNumSamples: () => 0};
    void tf.LayersModel.prototype.fitLoop.call(idle, () => [], [], [], 1, 0, verbose);
  } finally {
    prototype.setParams = setParams;
  }
  return found;
}

export function listCallbacks(args: tf.ModelFitArgs, verbose: number): Callback[] {
  // Even an empty object lets timers and sockets have their turn.
  const given = [args.callbacks ?? {}].flat().map((each) => {
    if (each instanceof BaseCallback) return each;
    return new tf.CustomCallback(each, args.yieldEvery);
  });
  return [...registeredCallbacks(verbose), ...given];
}
