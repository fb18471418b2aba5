// Saves that are killed, or that fail, at each call that changes the disk. strace sees to that.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import {test} from 'node:test';
import {makeFolder} from '../folder.mjs';
import {filesIn, numberIn, save, SAVER, TWO_FILES} from './numbered_models.mjs';

/** Of these, each architecture has some. */
const RENAME = '?rename,?renameat,?renameat2';

/** Saves model 2 over model 1, in a process that strace tampers with. */
async function saveUnder(t, ...options) {
  const folder = makeFolder(t);
  await save(folder, 1);
  const command = [process.execPath, '-e', `${SAVER} save(2);`, folder];
  const {error, status, stderr} = spawnSync('strace', ['-f', ...options, ...command]);
  assert.ifError(error);
  return {folder, isDone: status === 0, trace: String(stderr), number: await numberIn(folder)};
}

/** Each outcome of a fault at the first of these calls, then at the second, and so on. */
async function* faultsAt(t, calls, fault) {
  for (let nth = 1; ; nth++) {
    const inject = `inject=${calls}:${fault}:when=${nth}`;
    const outcome = await saveUnder(t, '-e', `trace=${calls}`, '-e', inject);
    if (!/INJECTED|killed by/.test(outcome.trace)) return;
    yield outcome;
  }
}

for (const calls of ['fsync', 'linkat', RENAME]) {
  test(`a save that is killed at ${calls} leaves a whole model, and the next tidies up`, async (t) => {
    let numbers = '';
    for await (const {folder, number} of faultsAt(t, calls, 'signal=KILL')) {
      numbers += number;
      await save(folder, 3);
      assert.deepEqual([await numberIn(folder), filesIn(folder)], [3, TWO_FILES]);
    }
    assert.match(numbers, /^1+2+$/);
  });
}

test('a save that fails at any step leaves a whole model, and the old one as it was', async (t) => {
  const outcomes = new Set();
  for (const calls of ['fsync', RENAME]) {
    for await (const {folder, isDone, number} of faultsAt(t, calls, 'error=EIO')) {
      if (number === 1) assert.deepEqual(filesIn(folder), TWO_FILES);
      outcomes.add(`${isDone} ${number}`);
    }
  }
  assert.deepEqual(outcomes, new Set(['false 1', 'false 2']));
});

test('each step reaches the disk before the next', async (t) => {
  const {trace, folder} = await saveUnder(t, '-y', '-e', `trace=fsync,${RENAME},?unlink,?unlinkat`);
  const steps = [...trace.matchAll(/(fsync|rename|unlink)\w*\((.*)\) += 0/g)].map(([, call, args]) =>
    call === 'fsync' && !args.endsWith(`<${folder}>`) ? 'write' : call,
  );
  const order = 'fsync write write write fsync rename fsync rename fsync rename fsync unlink';
  assert.equal(steps.join(' '), order);
});

test('a save works on a file system without hard links or unnamed files', async (t) => {
  const calls = 'linkat,?access,?faccessat';
  const {folder, isDone, number, trace} = await saveUnder(
    t,
    ...['-e', `trace=${calls}`, '-e', `inject=${calls}:error=EPERM`],
  );
  assert.match(trace, /linkat\(.*\.weights\.bin\.weft-0\.tmp.*INJECTED/);
  assert.deepEqual([isDone, number, filesIn(folder)], [true, 2, TWO_FILES]);
});
