// Times tfjs under Node. It speaks the protocol that measure.h describes.
//
//   node tfjs.mjs cpu|wasm|weft    the times include reading the results, as a program must
//   node tfjs.mjs weft evaluate    the results are computed, but not copied out
import {createRequire} from 'node:module';
import {createInterface} from 'node:readline';
import {timeWorkload} from '../workloads/tfjs_programs.mjs';

const [backend, mode] = process.argv.slice(2);
const require = createRequire(import.meta.url);
const tf = require('@tensorflow/tfjs');
const weft = backend === 'weft' ? require('weft-node/backend') : null;
if (backend === 'wasm') require('@tensorflow/tfjs-backend-wasm');

tf.enableProdMode();
if (!(await tf.setBackend(backend))) throw new Error(`${backend} did not start`);

const read = (results) => results.map((x) => x.dataSync());
const finish = mode === 'evaluate' ? (results) => weft.evaluate(...results) : read;
for await (const line of createInterface({input: process.stdin})) {
  console.log(await timeWorkload(tf, JSON.parse(line), finish));
}
