// The one kernel in JavaScript: it paints a canvas, which only JavaScript can reach.
import type {DrawAttrs, KernelFunc, TensorInfo} from '@tensorflow/tfjs-core';
import type {WeftBackend} from './weft_backend';

export const draw: KernelFunc = ({inputs, attrs, backend}) => {
  const image = inputs.image as TensorInfo;
  const {canvas, options: {contextOptions, imageOptions} = {}} = attrs as unknown as DrawAttrs;
  const contextType = contextOptions?.contextType || '2d';
  if (contextType !== '2d') throw new Error(`draw: the context must be 2d, but is ${contextType}`);
  const settings: CanvasRenderingContext2DSettings = contextOptions?.contextAttributes ?? {};
  const context = canvas.getContext('2d', settings);
  if (context == null) throw new Error('draw: the canvas has no 2d context');

  const [height = 0, width = 0, depth = 1] = image.shape;
  const values = (backend as WeftBackend).readSync(image.dataId) as Float32Array | Int32Array;
  const white = image.dtype === 'float32' ? 1 : 255;
  const stray = values.find((value) => value < 0 || value > white);
  if (stray !== undefined) {
    throw new Error(`draw: ${image.dtype} values must be from 0 to ${white}, but one is ${stray}`);
  }

  // The context makes the pixels because Node has no global ImageData.
  const pixels = context.createImageData(width, height);
  const opacity = 255 * (imageOptions?.alpha || 1);
  for (let i = 0; i < pixels.data.length; i++) {
    const [pixel, channel] = [i >>> 2, i & 3];
    const value = values[pixel * depth + (depth === 1 ? 0 : channel)] as number;
    pixels.data[i] = Math.round(channel === 3 && depth < 4 ? opacity : value * (255 / white));
  }
  canvas.width = width;
  canvas.height = height;
  context.putImageData(pixels, 0, 0);
  return [];
};
