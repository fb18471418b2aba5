// Saving models to files, whatever happens meanwhile.
import assert from 'node:assert/strict';
import {execFileSync, spawn} from 'node:child_process';
import {once} from 'node:events';
import fs from 'node:fs';
import {test} from 'node:test';
import {fileSystem} from 'weft-node/dist/io/file_system';
import {addon} from '../../build/npm/addon.js';
import {makeFolder} from './folder.mjs';
import {ROOT} from './script.mjs';

/** All have weights of one length, so only their values can show a mixture of two. */
function numbered(number) {
  const weightSpecs = [{name: 'w', shape: [10000], dtype: 'int32'}];
  return {
    modelTopology: {number},
    weightSpecs,
    weightData: new Int32Array(10000).fill(number).buffer,
  };
}

const save = (folder, number) => fileSystem(folder).save(numbered(number));
const filesIn = (folder) => fs.readdirSync(folder).sort();
const TWO_FILES = ['model.json', 'weights.bin'];
/** The start of a script that saves as this file does, into the folder that is its argument. */
const SAVER = `
  const {fileSystem} = require('weft-node/dist/io/file_system');
  const save = (number) => fileSystem(process.argv[1]).save((${numbered})(number));`;

/** The number of the model in a folder, which must be whole. */
async function numberIn(folder) {
  const {modelTopology, weightData} = await fileSystem(`${folder}/model.json`).load();
  assert.deepEqual([...new Set(new Int32Array(weightData))], [modelTopology.number]);
  return modelTopology.number;
}

/** Calls `before` ahead of each change that is made to the disk, until the mocks are restored. */
async function watchChanges(t, before) {
  const handle = await fs.promises.open(ROOT);
  await handle.close();
  const watch = (object, names) => {
    for (const name of names) {
      const original = object[name];
      t.mock.method(object, name, async function (...args) {
        await before(name);
        return original.apply(this, args);
      });
    }
  };
  watch(fs.promises, ['open', 'link', 'rename', 'rm']);
  watch(Object.getPrototypeOf(handle), ['writeFile', 'sync']);
}

test("a save makes its folder and tfjs-node's two files, and keeps every field", async (t) => {
  const folder = `${makeFolder(t)}/new/my modèle`;
  const names = `modelTopology trainingConfig format generatedBy convertedBy signature
    userDefinedMetadata modelInitializer initializerSignature`.split(/\s+/);
  const fields = Object.fromEntries(names.map((name) => [name, {name}]));
  const weightSpecs = [{name: 'w', shape: [3], dtype: 'bool'}];
  const weightData = [Uint8Array.of(1).buffer, Uint8Array.of(0, 1).buffer];
  const {modelArtifactsInfo} = await fileSystem(folder).save({...fields, weightSpecs, weightData});

  assert.equal(modelArtifactsInfo.weightDataBytes, 3);
  assert.deepEqual(filesIn(folder), TWO_FILES);
  const weightsManifest = [{paths: ['weights.bin'], weights: weightSpecs}];
  assert.deepEqual(JSON.parse(fs.readFileSync(`${folder}/model.json`)), {
    ...fields,
    weightsManifest,
  });
  const loaded = await fileSystem(`${folder}/model.json`).load();
  assert.deepEqual(loaded, {...fields, weightSpecs, weightData: Uint8Array.of(1, 0, 1).buffer});
});

test('a save leaves other files alone, and keeps the permissions of those it replaces', async (t) => {
  const others = {'group1-shard1of1.bin': '', 'weft-save-notes.json': ''};
  const folder = makeFolder(t, {...others, 'model.json': 'damaged', 'weights.bin': ''});
  const modes = [0o666, 0o600];
  TWO_FILES.forEach((name, i) => fs.chmodSync(`${folder}/${name}`, modes[i]));
  await save(folder, 1);
  assert.deepEqual(filesIn(folder), [...Object.keys(others), ...TWO_FILES].sort());
  assert.deepEqual(
    TWO_FILES.map((name) => fs.statSync(`${folder}/${name}`).mode & 0o777),
    modes,
  );
});

test("what can't be saved is refused before anything changes", async (t) => {
  const folder = makeFolder(t, {'odd/weights.bin/x': ''});
  await save(folder, 1);
  const saveWith = (fields) => fileSystem(folder).save({...numbered(2), ...fields});
  await assert.rejects(saveWith({weightData: undefined}), /need 40000 bytes, but have 0/);
  await assert.rejects(saveWith({modelTopology: new ArrayBuffer(1)}), /binary topology is not/);
  await assert.rejects(save([folder, folder], 2), /one path, not two/);
  await assert.rejects(save(`${folder}/model.json`, 2), /model.json: .* exists as a file/);
  await assert.rejects(save(`${folder}/odd`, 2), /weights.bin is not a regular file/);
  assert.deepEqual(filesIn(`${folder}/odd`), ['weights.bin']);
  assert.equal(await numberIn(folder), 1);
});

test('a save that stops at any step leaves a whole model, and the next one tidies up', async (t) => {
  const folder = makeFolder(t);
  await save(folder, 1);
  const copies = [];
  await watchChanges(t, () => {
    copies.push(makeFolder(t));
    fs.cpSync(folder, copies.at(-1), {recursive: true});
  });
  await save(folder, 2);
  t.mock.restoreAll();

  assert.match((await Promise.all(copies.map(numberIn))).join(''), /^1{5,}2{5,}$/);
  for (const copy of copies) {
    await save(copy, 3);
    assert.deepEqual([await numberIn(copy), filesIn(copy)], [3, TWO_FILES]);
  }
});

test('a save that fails at any step leaves a whole model', async (t) => {
  const outcomes = [];
  for (let failing = 0, step = 0; failing <= step; failing++) {
    const folder = makeFolder(t);
    await save(folder, 1);
    step = 0;
    await watchChanges(t, () => assert.notEqual(step++, failing));
    const [{status}] = await Promise.allSettled([save(folder, 2)]);
    t.mock.restoreAll();
    const number = await numberIn(folder);
    if (number === 1 || status === 'fulfilled') assert.deepEqual(filesIn(folder), TWO_FILES);
    outcomes.push(`${status} ${number}`);
  }
  assert.deepEqual(new Set(outcomes), new Set(['rejected 1', 'rejected 2', 'fulfilled 2']));
});

test('a save that runs out of room says so, and leaves the old model', async (t) => {
  const folder = makeFolder(t);
  await save(folder, 1);
  const source = `${SAVER} save(2).catch((error) => console.log(error.code, error.message));`;
  const command = ['-c', 'ulimit -f 8 && exec "$@"', 'sh', process.execPath, '-e', source, folder];
  const output = execFileSync('sh', command, {cwd: ROOT, encoding: 'utf8'});
  assert.ok(output.startsWith(`EFBIG ${folder}: a model can't be saved there`), output);
  assert.deepEqual([await numberIn(folder), filesIn(folder)], [1, TWO_FILES]);
});

test('of saves that are not awaited, the last stays', async (t) => {
  const folder = makeFolder(t);
  await Promise.all([1, 2, 3, 4, 5, 6].map((number) => save(folder, number)));
  assert.deepEqual([await numberIn(folder), filesIn(folder)], [6, TWO_FILES]);
});

test('a save waits for the lock on its folder, but not for ever', async (t) => {
  const folder = makeFolder(t);
  const holder = fs.openSync(folder);
  assert.ok(addon.tryLock(holder));
  let now = 0;
  t.mock.method(performance, 'now', () => (now += 10000));
  await assert.rejects(save(folder, 1), /another process keeps it locked/);
  assert.deepEqual(filesIn(folder), []);

  t.mock.restoreAll();
  setTimeout(() => fs.closeSync(holder), 30);
  await save(folder, 2);
  assert.equal(await numberIn(folder), 2);
});

test('a save works where there are no hard links', async (t) => {
  const folder = makeFolder(t);
  const link = t.mock.method(fs.promises, 'link', () => Promise.reject(new Error('EPERM')));
  await save(folder, 1);
  assert.deepEqual(
    [link.mock.callCount(), await numberIn(folder), filesIn(folder)],
    [1, 1, TWO_FILES],
  );
});

test('a load that a save overtakes gives the new model', async (t) => {
  const folder = makeFolder(t);
  await save(folder, 1);
  let opened = 0;
  await watchChanges(t, (name) => name === 'open' && ++opened === 2 && save(folder, 2));
  assert.equal(await numberIn(folder), 2);
});

test('a load that is always overtaken gives up', async (t) => {
  const folder = makeFolder(t);
  await save(folder, 1);
  await watchChanges(t, () => {
    fs.copyFileSync(`${folder}/model.json`, `${folder}/next`);
    fs.renameSync(`${folder}/next`, `${folder}/model.json`);
  });
  await assert.rejects(numberIn(folder), /model.json was replaced during each of 100 attempts/);
});

test('processes that save at once, and are killed, leave a whole model', async (t) => {
  const folder = makeFolder(t);
  const savers = [1, 2].map((number) => {
    const source = `${SAVER} (async () => { for (;;) console.log(await save(${number})); })();`;
    return spawn(process.execPath, ['-e', source, folder], {
      cwd: ROOT,
      stdio: ['ignore', 'pipe', 2],
    });
  });
  const exits = savers.map((saver) => once(saver, 'exit'));
  const saves = savers.map((saver, i) => Promise.race([once(saver.stdout, 'data'), exits[i]]));
  try {
    await Promise.all(saves);
    for (let i = 0; i < 50; i++) await numberIn(folder);
  } finally {
    for (const saver of savers) saver.kill('SIGKILL');
  }
  for (const exit of exits) assert.deepEqual(await exit, [null, 'SIGKILL']);
  await numberIn(folder);
  await save(folder, 3);
  assert.deepEqual([await numberIn(folder), filesIn(folder)], [3, TWO_FILES]);
});
