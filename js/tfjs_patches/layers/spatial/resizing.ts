// The layers that resize sample an image as TensorFlow 1 did, even in a file from a later Keras.
// `resizing` never crops, `centerCrop` is off by a pixel, `randomWidth` acts outside training too,
// and none of those three works in a model.
import * as tf from '@tensorflow/tfjs';
import {
  type CallOptions,
  type Class,
  firstShape,
  onlyInput,
  patch,
  type Shapes,
  type Tensors,
} from '../classes';
import {whenFromKeras} from '../files/keras_files';
import {addOptions, beforeConstruction} from '../options';
import {type Formatted, shapeWithChannelsLast, withChannelsLast} from './channels';

type Size = [height: number, width: number];

interface Resizer extends Formatted {
  interpolation?: 'bilinear' | 'nearest';
  halfPixelCenters: boolean;
}

interface FixedResizer extends Resizer {
  height: number;
  width: number;
  cropToAspectRatio?: boolean;
}

interface UpSampling extends Resizer {
  size: Size;
}

interface RandomWidth extends Resizer {
  widthLower: number;
  widthUpper: number;
  randomGenerator: {next(): number | undefined};
}

const sizeOf = (x: tf.Tensor) => x.shape.slice(-3, -1) as Size;

function resize(
  layer: Resizer,
  x: tf.Tensor,
  size: Size,
  sampling: 'centers' | 'corners' | 'origin',
) {
  const f =
    layer.interpolation === 'nearest' ? tf.image.resizeNearestNeighbor : tf.image.resizeBilinear;
  const isCentered = layer.halfPixelCenters || sampling === 'centers';
  return f(x as tf.Tensor4D, size, !isCentered && sampling === 'corners', isCentered);
}

function cropCenter(x: tf.Tensor, size: Size): tf.Tensor {
  const batch = x.shape.slice(0, -3);
  const start = sizeOf(x).map((length, i) => Math.floor((length - size[i]!) / 2));
  return tf.slice(x, [...batch.map(() => 0), ...start, 0], [...batch, ...size, -1]);
}

function cropToRatio(x: tf.Tensor, [high, wide]: Size): tf.Tensor {
  const [height, width] = sizeOf(x);
  const fit = (length: number, most: number) => Math.max(1, Math.min(Math.floor(length), most));
  return cropCenter(x, [fit((width * high) / wide, height), fit((height * wide) / high, width)]);
}

function toFixedSize(layer: FixedResizer, x: tf.Tensor): tf.Tensor {
  const size: Size = [layer.height, layer.width];
  if (layer.getClassName() === 'CenterCrop') {
    if (sizeOf(x).every((length, i) => length >= size[i]!)) return cropCenter(x, size);
    return tf.cast(resize(layer, cropToRatio(x, size), size, 'origin'), x.dtype);
  }
  if (layer.cropToAspectRatio) return resize(layer, cropToRatio(x, size), size, 'centers');
  return resize(layer, x, size, 'corners');
}

export function mendResizing(): void {
  const classes = 'UpSampling2D Resizing CenterCrop RandomWidth';
  addOptions(classes, {halfPixelCenters: false});
  whenFromKeras(classes, ({class_name: className, config}, {isModern}) => {
    const repeats = className === 'UpSampling2D' && config.interpolation !== 'bilinear';
    if (isModern && !repeats) config.half_pixel_centers = true;
  });

  beforeConstruction('UpSampling2D', (options) => {
    if (typeof options.size === 'number') options.size = [options.size, options.size];
  });
  patch(
    'UpSampling2D',
    (Original: Class<UpSampling>) =>
      class extends Original {
        override call(inputs: Tensors) {
          // From the centres, rounding can't pick the wrong one of the pixels that are repeated.
          const sampling = this.interpolation === 'nearest' ? 'centers' : 'origin';
          const enlarge = (x: tf.Tensor) => {
            const size = sizeOf(x).map((length, i) => length * this.size[i]!) as Size;
            return resize(this, x, size, sampling);
          };
          return tf.tidy(() => withChannelsLast(this, onlyInput(this, inputs), enlarge));
        }
      },
  );

  addOptions('Resizing CenterCrop', {dataFormat: 'channelsLast'});
  patch(
    'Resizing CenterCrop',
    (Original: Class<FixedResizer>) =>
      class extends Original {
        override call(inputs: Tensors) {
          const x = onlyInput(this, inputs);
          return tf.tidy(() =>
            withChannelsLast(this, x, (last) => toFixedSize(this, last), x.rank - 3),
          );
        }

        override computeOutputShape(shapes: Shapes) {
          const fix = (last: tf.Shape) => [
            ...last.slice(0, -3),
            this.height,
            this.width,
            ...last.slice(-1),
          ];
          const shape = firstShape(shapes);
          return shapeWithChannelsLast(this, shape, fix, shape.length - 3);
        }
      },
  );

  beforeConstruction('RandomWidth', (options) => (options.seed ??= undefined));
  patch(
    'RandomWidth',
    (Original: Class<RandomWidth>) =>
      class extends Original {
        override call(inputs: Tensors, options?: CallOptions) {
          const training = options?.training ?? true;
          const x = onlyInput(this, inputs);
          if (!training) return x;
          return tf.tidy(() => {
            const seed = this.randomGenerator.next();
            const [change] = tf
              .randomUniform([1], this.widthLower, this.widthUpper, 'float32', seed)
              .dataSync();
            const [height, width] = sizeOf(x);
            return resize(this, x, [height, Math.round(width * (1 + change!))], 'origin');
          });
        }

        override computeOutputShape(shapes: Shapes) {
          return firstShape(shapes).map((size, i, shape) => (i === shape.length - 2 ? null : size));
        }
      },
  );
}
