import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {test} from 'node:test';
import {ROOT} from './script.mjs';

/** About 200 bytes a round. An image takes 3,000. */
const SLACK = 2 ** 21;

test('resident memory is flat over 10,000 rounds of decode and predict', (t) => {
  // Otherwise V8's young generation, and the memory of its helper threads, grow for a long while.
  const flags = ['--expose-gc', '--max-semi-space-size=1', '--single-threaded'];
  const printed = execFileSync(process.execPath, [...flags, `${ROOT}tests/node/serve_uploads.mjs`]);
  const {usual, leaking} = JSON.parse(printed);
  t.diagnostic(`it grew by ${usual} bytes, and by ${leaking} with a leak`);
  assert.ok(usual < SLACK);
  assert.ok(leaking > SLACK, 'a leak would go unseen');
});
