// Compares weft-node with the answers that record.mjs wrote down:
//   node tests/tfjs_node/compare.mjs ANSWERS.json [--backend weft-webgl] [--package FOLDER]
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {createRequire} from 'node:module';
import path from 'node:path';
import {fileURLToPath} from 'node:url';
import {parseArgs} from 'node:util';
import {PLAINLY_WRONG} from './differences.mjs';
import {verdictOn} from './verdict.mjs';

const {values: options, positionals: [file]} = parseArgs({
  allowPositionals: true,
  options: {
    backend: {type: 'string', default: 'tensorflow'},
    package: {type: 'string', default: fileURLToPath(new URL('../..', import.meta.url))},
  },
});
const require = createRequire(path.resolve(options.package, 'package.json'));
const tf = require('weft-node');
require('weft-node/backend');
assert.ok(await tf.setBackend(options.backend));

const answers = JSON.parse(fs.readFileSync(file, 'utf8'));
const counts = {refused: 0, same: 0, mended: 0, chosen: 0, failed: 0};
const unneeded = new Set(PLAINLY_WRONG);
for (const [call, theirs] of Object.entries(answers)) {
  const {kind, difference, report} = await verdictOn(tf, call, theirs);
  counts[kind]++;
  unneeded.delete(difference);
  if (kind === 'failed') console.log(`FAIL ${report}`);
}
for (const {reason} of unneeded) console.log(`No call is mended where ${reason}`);

const {refused, same, mended, chosen, failed} = counts;
console.log(
  `Of ${same + mended + chosen + failed} calls that work on tfjs-node, ${same} give its result, ` +
    `${mended} give the right one where it was plainly wrong, ${chosen} differ by choice, and ` +
    `${failed} fail. It refuses ${refused} more.`,
);
process.exitCode = same > 0 && failed === 0 && unneeded.size === 0 ? 0 : 1;
