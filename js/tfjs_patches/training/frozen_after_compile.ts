// A GAN's discriminator is compiled, and then frozen for the sake of the model that contains it. Its
// own steps must still train it, as in Keras 2. tfjs throws, or trains only the models inside it.
import {type Layer, layersWithin} from '../layers/classes';
import {layersModel, type Model, replaceMethods} from './internals';

const thawedAtCompile = new WeakMap<Model, Layer[]>();

/** Takes a step. If all that was compiled for training is frozen, it is thawed meanwhile. */
export function asCompiled(model: Model, step: () => void): void {
  const weights = model.collectedTrainableWeights;
  if (weights.some((weight) => weight.trainable)) return step();
  const layers = thawedAtCompile.get(model)?.filter((layer) => !layer.trainable) ?? [];
  const setTrainable = (value: boolean) => {
    for (const weight of weights) weight.trainable = value;
    // The setter would reach layers that were frozen all along.
    for (const layer of layers) layer['trainable_'] = value;
  };
  setTrainable(true);
  try {
    step();
  } finally {
    setTrainable(false);
  }
}

export function noteThawedLayers(): void {
  const compile = Reflect.get(layersModel, 'compile');
  replaceMethods(layersModel, {
    compile(...args: Parameters<Model['compile']>) {
      compile.apply(this, args);
      const thawed = layersWithin(this as unknown as Layer).filter((layer) => layer.trainable);
      thawedAtCompile.set(this, thawed);
    },
  });
}
