// No optimizer applies the constraints of the layers' weights that it moves.
import * as tf from '@tensorflow/tfjs';
import {AdamWOptimizer} from '../optimizers/adamw';
import {layerWeightOf, noteLayerWeights} from '../optimizers/layer_weight';
import {
  type Gradients,
  listGradients,
  STATEFUL_OPTIMIZERS,
  variableNamed,
} from '../optimizers/slots';

let isStepping = false;

/** Of steps within steps, only the outermost constrains, since twice can differ from once. */
function stepAndConstrain(gradients: Gradients, step: () => void): void {
  if (isStepping) return step();
  isStepping = true;
  try {
    step();
  } finally {
    isStepping = false;
  }
  for (const {name, tensor} of listGradients(gradients)) {
    if (!tensor) continue;
    const variable = variableNamed(name);
    const constraint = layerWeightOf(variable)?.['constraint'];
    if (constraint) tf.tidy(() => variable.assign(constraint.apply(tf.clone(variable))));
  }
}

export function applyConstraints(): void {
  noteLayerWeights(tf.LayerVariable);
  const stateful = [AdamWOptimizer.prototype, ...STATEFUL_OPTIMIZERS.map(([p]) => p)];
  for (const prototype of [tf.SGDOptimizer.prototype, ...stateful]) {
    const step = Reflect.get(prototype, 'applyGradients');
    prototype.applyGradients = function (this: tf.Optimizer, gradients: Gradients) {
      stepAndConstrain(gradients, () => step.call(this, gradients));
    };
  }

  // This serves the optimizers that users write, whose `applyGradients` is their own.
  tf.Optimizer.prototype.minimize = function (this: tf.Optimizer, f, returnCost, varList) {
    const {value, grads} = this.computeGradients(f, varList);
    const listed = [...new Set(varList)].map(({name}) => ({
      name,
      tensor: grads[name] as tf.Tensor,
    }));
    const gradients = varList ? listed : grads;
    let cost = null;
    try {
      stepAndConstrain(gradients, () => this.applyGradients(gradients));
      if (returnCost) cost = value;
      return cost;
    } finally {
      tf.dispose(grads);
      if (!cost) value.dispose();
    }
  };
}
