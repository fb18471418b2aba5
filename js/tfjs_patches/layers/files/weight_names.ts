// tfjs can't place Keras 3's weights: their names may start with their model's, and a depthwise
// convolution's is plain `kernel`.
import type * as tf from '@tensorflow/tfjs';
import {type Class, type Layer, patch} from '../classes';

interface Model extends Layer {
  loadWeights(weights: tf.NamedTensorMap, strict?: boolean): void;
}

/** The names by which tfjs may know a weight, the likeliest first. */
function candidates(name: string): string[] {
  const parts = name
    .split('/')
    .filter((part, i, all) => !/_cell$/.test(part) || i !== all.length - 2);
  const endings = parts.slice(0, -1).map((_, i) => parts.slice(i).join('/'));
  return endings.flatMap((end) => [end, end.replace(/\/kernel$/, '/depthwise_kernel')]);
}

export function mendWeightNames(): void {
  patch(
    'Model',
    (Original: Class<Model>) =>
      class extends Original {
        override loadWeights(weights: tf.NamedTensorMap, strict?: boolean) {
          // Where weights may be left out, a like name may be that of another model's weight.
          if (strict === false) return super.loadWeights(weights, strict);
          const own = new Set(this.weights.map((weight) => weight.originalName));
          // A name that is right as it stands keeps its weight.
          const free = new Set([...own].filter((name) => !(name in weights)));
          const renamed = Object.entries(weights).map(([name, value]) => {
            const match = own.has(name)
              ? name
              : candidates(name).find((other) => free.delete(other));
            return [match ?? name, value] as const;
          });
          super.loadWeights(Object.fromEntries(renamed), strict);
        }
      },
  );
}
