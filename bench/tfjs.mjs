// Times tfjs under Node: node tfjs.mjs BACKEND. It speaks the protocol that harness.h describes.
// The times include reading the results, as a program must to have them.
import {json} from 'node:stream/consumers';
import * as tf from '@tensorflow/tfjs';
import '@tensorflow/tfjs-backend-wasm';
import {timeWorkload} from './tfjs_programs.mjs';

tf.enableProdMode();
if (!(await tf.setBackend(process.argv[2]))) throw new Error(`${process.argv[2]} did not start`);

const times = {};
for (const workload of await json(process.stdin)) {
  times[workload.name] = timeWorkload(tf, workload, (results) => results.map((x) => x.dataSync()));
}
console.log(JSON.stringify(times));
