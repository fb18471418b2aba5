// Times tfjs under Node: node tfjs.mjs BACKEND. It speaks the protocol that harness.h describes.
// The times include reading the results, as a program must to have them.
import {createInterface} from 'node:readline';
import * as tf from '@tensorflow/tfjs';
import '@tensorflow/tfjs-backend-wasm';
import {timeWorkload} from './tfjs_programs.mjs';

tf.enableProdMode();
if (!(await tf.setBackend(process.argv[2]))) throw new Error(`${process.argv[2]} did not start`);

for await (const line of createInterface({input: process.stdin})) {
  console.log(timeWorkload(tf, JSON.parse(line), (results) => results.map((x) => x.dataSync())));
}
