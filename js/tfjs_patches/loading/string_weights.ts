// `decodeWeights` looks for as many strings as a weight's shape says, long after its data has ended.
import {io, util} from '@tensorflow/tfjs-core';

/** Before each string stands its length. */
const LENGTH_BYTES = 4;

export function limitStringWeights(): void {
  const {decodeWeights} = io;
  const checked: typeof decodeWeights = (data, specs) => {
    for (const {name, dtype, shape} of specs ?? []) {
      if (dtype !== 'string') continue;
      const bytes = [data].flat().reduce((sum, part) => sum + (part?.byteLength ?? 0), 0);
      const count = util.sizeFromShape(shape);
      if (count * LENGTH_BYTES > bytes) {
        throw new Error(`The weight '${name}' has ${count} strings, but there are ${bytes} bytes`);
      }
    }
    return decodeWeights(data, specs);
  };
  Object.assign(io, {decodeWeights: checked});
}
