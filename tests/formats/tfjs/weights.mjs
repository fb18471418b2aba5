// tfjs's side of weights_test.cpp. Unlike ops/tfjs.mjs, it has real 32-bit floats.
//   node weights.mjs OUT.json          writes a tensor of each dtype
//   node weights.mjs OUT.json IN.json  decodes those weights, and writes them unquantized
import {readFileSync, writeFileSync} from 'node:fs';
import {createRequire} from 'node:module';
import {basename, dirname, join} from 'node:path';

const require = createRequire(import.meta.url);
const tf = require('@tensorflow/tfjs-core');
require('@tensorflow/tfjs-backend-cpu');
tf.enableProdMode();

const samples = () => ({
  floats: tf.tensor([[0.1, -2, Infinity], [NaN, 1e-40, 3e38]]),
  flags: tf.tensor([true, false, true]),
  texts: tf.tensor([['', 'é'], ['a\0b', 'weft']]),
  whole: tf.scalar(-16777217, 'int32'),
  complex: tf.complex([1, 2], [3, 4]),
  empty: tf.zeros([0, 3]),
});

function read(path) {
  const shard = (name) => new Uint8Array(readFileSync(join(dirname(path), name))).buffer;
  const groups = JSON.parse(readFileSync(path, 'utf8')).weightsManifest;
  return Object.assign(
      {}, ...groups.map(({paths, weights}) => tf.io.decodeWeights(paths.map(shard), weights)));
}

const [output, input] = process.argv.slice(2);
const {data, specs} = await tf.io.encodeWeights(input ? read(input) : samples());
writeFileSync(`${output}.bin`, Buffer.from(data));
writeFileSync(output, JSON.stringify([{paths: [`${basename(output)}.bin`], weights: specs}]));
