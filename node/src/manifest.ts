// What a weights manifest must say, and how many bytes it calls for.
import {type io, util} from '@tensorflow/tfjs-core';

type Entry = io.WeightsManifestEntry;
/** Weights, and the files that hold them end to end. */
export type Group = io.WeightsManifestConfig[number];

/** A string is its length, in this many bytes, and then its bytes. */
const LENGTH_BYTES = 4;
const PLAIN_BYTES = new Map([
  ['bool', 1],
  ['int32', 4],
  ['float32', 4],
  ['complex64', 8],
  ['string', LENGTH_BYTES],
]);
const QUANTIZED_BYTES = new Map([
  ['uint8', 1],
  ['uint16', 2],
  ['float16', 2],
]);

function elementBytes({dtype, quantization}: Entry): number | undefined {
  return quantization ? QUANTIZED_BYTES.get(quantization.dtype) : PLAIN_BYTES.get(dtype);
}

function isListOf(list: unknown, isItem: (item: never) => boolean): boolean {
  return Array.isArray(list) && list.every((item) => item != null && isItem(item as never));
}

/** Throws an error that names `source`, unless this is a manifest whose sizes can be worked out. */
export function checkManifest(manifest: io.WeightsManifestConfig, source: string): void {
  const isGroup = ({paths, weights}: Group) =>
    isListOf(paths, util.isString) && isListOf(weights, ({name}: Entry) => util.isString(name));
  if (!isListOf(manifest, isGroup)) {
    throw new Error(`${source}: a manifest must be a list of groups, with paths and named weights`);
  }
  for (const entry of manifest.flatMap((group) => group.weights)) {
    const weight = `${source}: weight '${entry.name}'`;
    if (!isListOf(entry.shape, (length: number) => Number.isSafeInteger(length) && length >= 0)) {
      throw new Error(`${weight} has the invalid shape ${JSON.stringify(entry.shape)}`);
    }
    if (elementBytes(entry) === undefined) {
      throw new Error(`${weight} has the unknown dtype ${(entry.quantization ?? entry).dtype}`);
    }
  }
}

/** The bytes that these weights take. Any string that `data` doesn't reach counts as empty. */
export function bytesNeeded(entries: Entry[], data: DataView): number {
  let total = 0;
  for (const entry of entries) {
    let count = util.sizeFromShape(entry.shape);
    if (entry.dtype === 'string') {
      for (; count > 0 && total + LENGTH_BYTES <= data.byteLength; count--) {
        total += LENGTH_BYTES + data.getUint32(total, true);
      }
    }
    total += count * (elementBytes(entry) as number);
  }
  return total;
}
