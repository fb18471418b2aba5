// Runs the tests of graph models' ops, and writes each graph that they load into the current folder.
import fs from 'node:fs';
import * as tf from '@tensorflow/tfjs';
import {Graph} from '../node/graph_models/graphs.mjs';

function described([values, shape, dtype]) {
  return {dtype, shape: shape ?? tf.tidy(() => tf.tensor(values).shape), values: [values].flat(Infinity)};
}

const written = new WeakSet();
let count = 0;
const {load} = Graph.prototype;
Graph.prototype.load = function (more) {
  if (!written.has(this)) {
    const given = Object.entries({...this.weights, ...this.feeds});
    const tensors = Object.fromEntries(given.map(([name, value]) => [name, described(value)]));
    const finite = (_, x) => (typeof x === 'number' && !Number.isFinite(x) ? 3e38 : x);
    fs.writeFileSync(`${count++}.json`, JSON.stringify({modelTopology: this.topology, ...more, tensors}, finite));
  }
  written.add(this);
  return load.call(this, more);
};
await import('../node/graph_models/ops_test.mjs');
