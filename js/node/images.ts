// The image functions of `tf.node`. As in TensorFlow, a file's contents decide how it is decoded,
// and a function's name decides only the rank of the result.
import {inspect, types} from 'node:util';
import {
  engine,
  env,
  Tensor,
  tensor,
  type Tensor3D,
  type Tensor4D,
  util,
} from '@tensorflow/tfjs-core';
import {addon, type Handle} from '../core/addon';
import {copyIn, copyOut} from '../core/values';
import {currentStore} from '../core/weft_backend';

/** Fields of the structs in <weft/image.h>. The addon checks them. */
type Options = Record<string, boolean | number | string>;

interface Decoded {
  handle: Handle;
  shape: number[];
}

interface Codecs {
  /** Errors name `caller`. */
  decodeImage(contents: Uint8Array, options: Options, caller: string): Decoded;
  /** The same off the event loop. With a `height` and a `width`, it gives that size. */
  decodeImageLater(contents: Uint8Array, options: Options, caller: string): Promise<Decoded>;
  encodeJpeg(image: Handle, shape: number[], options: Options): Uint8Array;
  encodePng(image: Handle, shape: number[], options: Options): Uint8Array;
}
const codecs = addon as typeof addon & Codecs;

const MOST_PIXELS = 2 ** 28;
// A server can lower this, since a valid file of 20 KB may hold that many pixels.
env().registerFlag('WEFT_MAX_PIXELS', () => MOST_PIXELS);
// Gives the pixels as stored, where Exif would turn them.
env().registerFlag('WEFT_IGNORE_EXIF', () => false);

function maxPixels(caller: string): number {
  const limit = env().getNumber('WEFT_MAX_PIXELS');
  if (Number.isInteger(limit) && limit >= 1 && limit <= MOST_PIXELS) return limit;
  throw new Error(`${caller}: WEFT_MAX_PIXELS must be a whole number from 1 to 2^28, not ${limit}`);
}

function checkChoice(caller: string, name: string, value: unknown, ...choices: string[]): void {
  if (choices.includes(value as string)) return;
  const listed = choices.map((choice) => `'${choice}'`).join(' or ');
  throw new Error(`${caller}: ${name} must be ${listed}, but is '${String(value)}'`);
}

function isGif(contents: unknown): boolean {
  return types.isUint8Array(contents) && String.fromCharCode(...contents.subarray(0, 3)) === 'GIF';
}

function channelsOf(image: Tensor): number | undefined {
  return image.rank > 2 ? image.shape.at(-1) : 1;
}

function withDefaults(caller: string, contents: Uint8Array, options: Options): Options {
  if (!types.isUint8Array(contents)) {
    throw new Error(`${caller}: the contents must be a Uint8Array or a Buffer`);
  }
  const ignoreExif = env().getBool('WEFT_IGNORE_EXIF');
  return {fastDct: true, maxPixels: maxPixels(caller), ignoreExif, ...options};
}

/** A still image gains an axis for its one frame if `hasFrames`. */
function adopt({handle, shape: sizes}: Decoded, hasFrames = false): Tensor {
  const store = currentStore();
  // Always a copy, since in a sandbox such as Jest's, the addon's `Array` is another class.
  const shape = hasFrames && sizes.length === 3 ? [1, ...sizes] : [...sizes];
  if (store) return engine().makeTensorFromTensorInfo(store.adopt(handle, shape, 'int32'));
  try {
    const values = copyOut({handle, size: util.sizeFromShape(shape), dtype: 'int32'}, false);
    return tensor(values, shape, 'int32');
  } finally {
    addon.release(handle);
  }
}

function decode(caller: string, contents: Uint8Array, options: Options, hasFrames = false): Tensor {
  const decoded = codecs.decodeImage(contents, withDefaults(caller, contents, options), caller);
  return adopt(decoded, hasFrames);
}

/** As in tfjs-node, `expand` may be any value, and only its truth counts. */
function decodeToOwnRank(
  caller: string,
  contents: Uint8Array,
  channels: number,
  dtype: string,
  expand: unknown,
): Tensor3D | Tensor4D {
  checkChoice(caller, 'dtype', dtype, 'int32');
  const options = {channels: isGif(contents) ? 3 : channels, expandAnimations: Boolean(expand)};
  return decode(caller, contents, options) as Tensor3D | Tensor4D;
}

async function encode(
  caller: 'encodeJpeg' | 'encodePng',
  image: Tensor3D | Tensor4D,
  options: Options,
): Promise<Uint8Array> {
  if (!(image instanceof Tensor)) throw new Error(`${caller}: the image must be a tensor`);
  const store = currentStore();
  if (store) return codecs[caller](store.handleOf(image), image.shape, options);
  const {handle} = copyIn(await image.data(), image.dtype);
  try {
    return codecs[caller](handle, image.shape, options);
  } finally {
    addon.release(handle);
  }
}

/**
 * A JPEG, PNG, GIF, WebP or BMP as int32, of shape [height, width, channels]. A GIF or an animated
 * WebP is [frames, height, width, channels], or else just its first frame. It is turned upright as
 * its Exif says, unless the flag WEFT_IGNORE_EXIF is set.
 * @param channels 1 for grey, 3 for RGB, 4 for RGBA, or 0 for the file's own. A GIF always has 3.
 */
export function decodeImage(
  contents: Uint8Array,
  channels = 0,
  dtype = 'int32',
  expandAnimations = true,
): Tensor3D | Tensor4D {
  return decodeToOwnRank('decodeImage', contents, channels, dtype, expandAnimations);
}

export interface DecodeOptions {
  /** As for `decodeImage`. */
  channels?: number;
  expandAnimations?: boolean;
  /** The height and width to give. A JPEG is shrunk as it is decoded, which saves most of the time. */
  size?: [height: number, width: number];
}

/** `decodeImage`, while the event loop goes on. */
export async function decodeImageAsync(
  contents: Uint8Array,
  {channels = 0, expandAnimations = true, size}: DecodeOptions = {},
): Promise<Tensor3D | Tensor4D> {
  const caller = 'decodeImageAsync';
  const options = withDefaults(caller, contents, {
    channels: isGif(contents) ? 3 : channels,
    expandAnimations,
  });
  if (size !== undefined) {
    const isLength = (length: number) => Number.isInteger(length) && length > 0;
    if (!Array.isArray(size) || size.length !== 2 || !size.every(isLength)) {
      throw new Error(`${caller}: size must be a height and a width, but is ${inspect(size)}`);
    }
    if (size[0] * size[1] > maxPixels(caller)) {
      throw new Error(`${caller}: size ${size.join(' x ')} is past the limit of WEFT_MAX_PIXELS`);
    }
    [options.height, options.width] = size;
  }
  return adopt(await codecs.decodeImageLater(contents, options, caller)) as Tensor3D | Tensor4D;
}

/**
 * A JPEG as int32, of shape [height, width, channels].
 * @param channels 1 for grey, 3 for RGB, 4 for RGBA, or 0 for the file's own.
 * @param ratio Shrinks each side by 1, 2, 4 or 8, which saves time.
 * @param fancyUpscaling Interpolates colour that is stored at a lower resolution.
 * @param tryRecoverTruncated Makes up the pixels that are missing or damaged.
 * @param acceptableFraction The share of rows that must be whole. The rest are black.
 * @param dctMethod 'INTEGER_FAST', which '' stands for, or 'INTEGER_ACCURATE'.
 */
export function decodeJpeg(
  contents: Uint8Array,
  channels = 0,
  ratio = 1,
  fancyUpscaling = true,
  tryRecoverTruncated = false,
  acceptableFraction = 1,
  dctMethod = '',
): Tensor3D {
  checkChoice('decodeJpeg', 'dctMethod', dctMethod, '', 'INTEGER_FAST', 'INTEGER_ACCURATE');
  return decode('decodeJpeg', contents, {
    channels,
    expandAnimations: false,
    ratio,
    fancyUpscaling,
    tryRecoverTruncated,
    acceptableFraction,
    fastDct: dctMethod !== 'INTEGER_ACCURATE',
  }) as Tensor3D;
}

/** A PNG as int32, of shape [height, width, channels]. `channels` is as for `decodeImage`. */
export function decodePng(contents: Uint8Array, channels = 0, dtype = 'int32'): Tensor3D {
  checkChoice('decodePng', 'dtype', dtype, 'int32');
  return decode('decodePng', contents, {channels, expandAnimations: false}) as Tensor3D;
}

/** A BMP as int32, of shape [height, width, channels]. `channels` is as for `decodeImage`. */
export function decodeBmp(contents: Uint8Array, channels = 0): Tensor3D {
  return decode('decodeBmp', contents, {channels, expandAnimations: false}) as Tensor3D;
}

/** A GIF as int32, of shape [frames, height, width, 3]. */
export function decodeGif(contents: Uint8Array): Tensor4D {
  return decode('decodeGif', contents, {channels: 3}, true) as Tensor4D;
}

/** A WebP, still or animated, with the arguments and the result of `decodeImage`. */
export function decodeWebp(
  contents: Uint8Array,
  channels = 0,
  dtype = 'int32',
  expandAnimations = true,
): Tensor3D | Tensor4D {
  return decodeToOwnRank('decodeWebp', contents, channels, dtype, expandAnimations);
}

/**
 * A JPEG of an image with 1 or 3 channels, which may be a batch of one. Values are rounded down,
 * and held within 0 to 255.
 * @param format Insists on 1 channel or on 3, unless it is ''.
 * @param quality From 0 to 100.
 * @param progressive Orders the file from coarse to fine.
 * @param optimizeSize Takes longer, for the same pixels in fewer bytes.
 * @param chromaDownsampling Stores colour at half the resolution.
 * @param densityUnit What `xDensity` and `yDensity` count the pixels in.
 * @param xmpMetadata Embedded unless it is empty.
 */
export async function encodeJpeg(
  image: Tensor3D | Tensor4D,
  format: '' | 'grayscale' | 'rgb' = '',
  quality = 95,
  progressive = false,
  optimizeSize = false,
  chromaDownsampling = true,
  densityUnit: 'in' | 'cm' = 'in',
  xDensity = 300,
  yDensity = 300,
  xmpMetadata = '',
): Promise<Uint8Array> {
  checkChoice('encodeJpeg', 'format', format, '', 'grayscale', 'rgb');
  const channels = format === 'rgb' ? 3 : 1;
  if (format !== '' && image instanceof Tensor && channelsOf(image) !== channels) {
    throw new Error(`encodeJpeg: format '${format}' doesn't suit shape [${image.shape.join()}]`);
  }
  return encode('encodeJpeg', image, {
    quality,
    progressive,
    optimizeSize,
    chromaDownsampling,
    densityUnit,
    xDensity,
    yDensity,
    xmpMetadata,
  });
}

/**
 * A PNG of an image with 1 to 4 channels. Values are as for `encodeJpeg`.
 * @param compression zlib's level, from 0 to 9, or -1 for its default.
 */
export async function encodePng(image: Tensor3D | Tensor4D, compression = 1): Promise<Uint8Array> {
  return encode('encodePng', image, {compression});
}
