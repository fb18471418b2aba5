// A layer counts each use as a reference, but a model gives back only one, so shared layers leak.
import * as tf from '@tensorflow/tfjs';
import {type Class, type Layer, patch} from '../classes';

interface Model extends Layer {
  layers: Layer[];
  containerNodes: Set<string>;
}

export function mendModelDisposal(): void {
  patch(
    'Model',
    (Original: Class<Model>) =>
      class extends Original {
        override dispose() {
          // A sequential model lists a layer once for each use.
          const isLast = this._refCount === 1 && !(this instanceof tf.Sequential);
          for (const layer of isLast ? this.layers : []) {
            const uses = layer.inboundNodes.filter((_, i) =>
              this.containerNodes.has(`${layer.name}_ib-${i}`),
            );
            uses.slice(1).forEach(() => layer.dispose());
          }
          return super.dispose();
        }
      },
  );
}
