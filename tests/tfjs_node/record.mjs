// Makes every call on tfjs-node, over the stand-in binding, and writes down its answers:
//   scripts/conda.sh tensorflow node tests/tfjs_node/record.mjs ANSWERS.json
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {createRequire} from 'node:module';
import {agrees, answerTo} from './answer.mjs';
import {makeBinding} from './binding.mjs';
import {CALLS} from './calls.mjs';

// tfjs-node's entry point would look for its binary, so this does the little else that it does.
const require = createRequire(import.meta.url);
const tf = require('@tensorflow/tfjs');
const {NodeJSKernelBackend} = require('@tensorflow/tfjs-node/dist/nodejs_kernel_backend');
require('@tensorflow/tfjs-node/dist/register_all_kernels');
tf.registerBackend('tensorflow', () => new NodeJSKernelBackend(makeBinding(), '@tensorflow/tfjs-node'), 3);
assert.ok(await tf.setBackend('tensorflow'));

const unused = new Set();
for (const kernel of tf.getKernelsForBackend('tensorflow')) {
  const {kernelName, kernelFunc} = kernel;
  unused.add(kernelName);
  kernel.kernelFunc = (call) => {
    const result = kernelFunc(call);
    unused.delete(kernelName);
    return result;
  };
}

const answers = {};
for (const call of CALLS) answers[call] = await answerTo(tf, call);
fs.writeFileSync(process.argv[2], JSON.stringify(answers));
assert.deepEqual([...unused], [], "Each of tfjs-node's kernels needs a call that works.");

const kept = Object.entries(require('./kept_answers.json'));
const stale = kept.filter(([call, answer]) => !(call in answers && agrees(answer, answers[call])));
assert.deepEqual(stale, [], 'The answers that are kept for the quick tests must be among these.');
