// tfjs loses masks outside a model and at a nested model's edge, and several layers drop them.
// Here a mask travels with its tensor, as `kerasMask`, and is disposed of with it.
import * as tf from '@tensorflow/tfjs';
import {type CallOptions, type Class, type Layer, patch, type Tensors, toList} from '../classes';
import {afterConstruction, refuse} from '../options';

export type Mask = tf.Tensor | null | undefined;

export function setMask(x: tf.Tensor, mask: Mask): tf.Tensor {
  const old = x.kerasMask;
  if (mask || old) x.kerasMask = mask ? tf.keep(mask.clone()) : undefined;
  old?.dispose();
  return x;
}

function passOnMasks(layer: Layer, inputs: Tensors, masks: Mask[], outputs: tf.Tensor[]): void {
  tf.tidy(() => {
    const given = (Array.isArray(inputs) ? masks : masks[0]) as Tensors;
    const computed: Mask[] = toList(layer.computeMask(inputs, given));
    outputs.forEach((y, i) => setMask(y, computed[computed.length === outputs.length ? i : 0]));
  });
}

export function mendMasks(): void {
  patch(
    'Layer',
    (Original: Class) =>
      class extends Original {
        override apply(
          inputs: Tensors | tf.SymbolicTensor | tf.SymbolicTensor[],
          options?: CallOptions,
        ) {
          const list = toList<unknown>(inputs);
          const given = toList<unknown>(options?.mask);
          if (!list.every((x) => x instanceof tf.Tensor)) {
            if (
              given.some((mask) => mask instanceof tf.SymbolicTensor || typeof mask === 'string')
            ) {
              refuse(
                this.name,
                'mask',
                {},
                'In a model, it must come from an embedding or a masking',
              );
            }
            return super.apply(inputs, options);
          }
          const masks = list.map((x, i) =>
            given[i] instanceof tf.Tensor ? given[i] : x.kerasMask,
          );
          const outputs = super.apply(
            inputs,
            masks[0] && !options?.mask ? {...options, mask: masks[0]} : options,
          ) as Tensors;
          if (this.supportsMasking) passOnMasks(this, inputs as Tensors, masks, toList(outputs));
          return outputs;
        }
      },
  );
  // This is tfjs's own step, which knows nothing of the inputs' masks.
  Reflect.set(tf.layers.Layer.prototype, 'setMaskMetadata', () => {});

  afterConstruction('LeakyReLU ELU ThresholdedReLU Softmax', (layer) => {
    layer.supportsMasking = true;
  });
}
