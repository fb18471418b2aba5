// Saving models to files, whatever happens meanwhile.
import assert from 'node:assert/strict';
import {execFileSync, spawn} from 'node:child_process';
import {once} from 'node:events';
import fs from 'node:fs';
import {test} from 'node:test';
import {pathToFileURL} from 'node:url';
import {Worker} from 'node:worker_threads';
import {fileSystem, nodeFileSystemRouter} from 'weft-node/dist/io/file_system';
import {makeFolder} from '../folder.mjs';
import {filesIn, numbered, numberIn, save, SAVER, TWO_FILES} from './numbered_models.mjs';
import {ROOT} from '../script.mjs';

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
  await assert.rejects(save(`${folder}/model.json`, 2), /model.json: it can't be made a folder/);
  await assert.rejects(save(`${folder}/odd`, 2), /weights.bin: .* is not a regular file/);
  assert.deepEqual(filesIn(`${folder}/odd`), ['weights.bin']);
  assert.equal(await numberIn(folder), 1);
});

test('a read-only model is refused', async (t) => {
  for (const name of TWO_FILES) {
    const folder = makeFolder(t);
    await save(folder, 1);
    fs.chmodSync(`${folder}/${name}`, 0o444);
    await assert.rejects(save(folder, 2), {
      code: 'EACCES',
      message: `${folder}/${name}: it can't be written: Permission denied`,
    });
    assert.deepEqual([await numberIn(folder), filesIn(folder)], [1, TWO_FILES]);
  }
});

const AS_ROOT = {skip: process.getuid() !== 0 && 'only root can act for other users'};

test("root's save leaves a model to its owner, and another user's is refused", AS_ROOT, async (t) => {
  const folder = makeFolder(t, {'model.json': '{}'});
  fs.chmodSync(folder, 0o777);
  fs.chownSync(`${folder}/model.json`, 1234, 5678);
  fs.chmodSync(`${folder}/model.json`, 0o640);
  const saveAs = (user, number) => {
    const source = `${SAVER} process.setgid(5678); process.setuid(${user});
      save(${number}).catch((error) => console.log(util.getSystemErrorName(error.errno)));`;
    return execFileSync(process.execPath, ['-e', source, folder], {encoding: 'utf8'});
  };
  for (const [user, number, printed] of [[0, 1, ''], [0, 2, ''], [1234, 3, ''], [4321, 4, 'EACCES\n']]) {
    assert.equal(saveAs(user, number), printed);
    for (const name of TWO_FILES) {
      const {uid, gid, mode} = fs.statSync(`${folder}/${name}`);
      assert.deepEqual([uid, gid, mode & 0o777], [1234, 5678, 0o640]);
    }
  }
  assert.equal(await numberIn(folder), 3);
});

test('a link is replaced, and what it led to stays as it was', async (t) => {
  const root = makeFolder(t, {'linked/x': ''});
  await save(`${root}/cache`, 1);
  for (const name of TWO_FILES) fs.symlinkSync(`../cache/${name}`, `${root}/linked/${name}`);
  await save(`${root}/linked`, 2);
  assert.deepEqual([await numberIn(`${root}/cache`), await numberIn(`${root}/linked`)], [1, 2]);
});

test('a true URL is decoded, and a plain path is not', async (t) => {
  const assertSavesIn = async (name, urlFor) => {
    const folder = `${makeFolder(t)}/${name}`;
    for (const number of [1, 2]) {
      await nodeFileSystemRouter(urlFor(folder)).save(numbered(number));
      assert.equal(await numberIn(folder), number);
    }
  };
  for (const name of ['my modèle', 'new 猫/x#y?z', '100%', 'a%20b']) {
    await assertSavesIn(name, (folder) => pathToFileURL(folder).href);
  }
  for (const name of ['my modèle', '100%', '95%best', 'top10%50', 'a b%20c', 'a%2Fb']) {
    await assertSavesIn(name, (folder) => `file://${folder}`);
  }
  const root = makeFolder(t, {'a%20b/x': ''});
  await nodeFileSystemRouter(`file://${root}/a%20b`).save(numbered(1));
  assert.deepEqual([filesIn(root), await numberIn(`${root}/a%20b`)], [['a%20b'], 1]);
});

test('two weights may share a name, as in tfjs', async (t) => {
  const folder = makeFolder(t);
  const weightSpecs = Array(2).fill({name: 'w', shape: [5000], dtype: 'int32'});
  await fileSystem(folder).save({...numbered(1), weightSpecs});
  assert.deepEqual((await fileSystem(`${folder}/model.json`).load()).weightSpecs, weightSpecs);
});

test('text that was cut inside a character is saved and loaded as it is', async (t) => {
  const folder = makeFolder(t);
  const userDefinedMetadata = {cut: '😀😀'.slice(1, 3), whole: '😀', escape: '\\ud83d'};
  await fileSystem(folder).save({...numbered(1), userDefinedMetadata});
  const loaded = await fileSystem(`${folder}/model.json`).load();
  assert.deepEqual(loaded.userDefinedMetadata, userDefinedMetadata);
});

test('a save that runs out of room says so, and leaves the old model', async (t) => {
  const folder = makeFolder(t);
  await save(folder, 1);
  const source = `${SAVER} save(2).catch(({errno, message}) =>
    console.log(util.getSystemErrorName(errno), message));`;
  const command = ['-c', 'ulimit -f 8 && exec "$@"', 'sh', process.execPath, '-e', source, folder];
  const output = execFileSync('sh', command, {cwd: ROOT, encoding: 'utf8'});
  assert.ok(output.startsWith(`EFBIG ${folder}/weights.bin: it can't be written`), output);
  assert.deepEqual([await numberIn(folder), filesIn(folder)], [1, TWO_FILES]);
});

test('of saves that are not awaited, the last stays', async (t) => {
  const folder = makeFolder(t);
  await Promise.all([1, 2, 3, 4, 5, 6].map((number) => save(folder, number)));
  assert.deepEqual([await numberIn(folder), filesIn(folder)], [6, TWO_FILES]);
});

test('a save waits for the lock on its folder, while the event loop runs', async (t) => {
  const folder = makeFolder(t);
  const holder = spawn('flock', [folder, 'sh', '-c', 'echo held && cat']);
  await once(holder.stdout, 'data');
  const saving = save(folder, 1);
  const elsewhere = makeFolder(t);
  execFileSync(process.execPath, ['-e', `${SAVER} save(2);`, elsewhere]);
  assert.deepEqual([await numberIn(elsewhere), filesIn(folder)], [2, []]);
  holder.stdin.end();
  await saving;
  assert.equal(await numberIn(folder), 1);
});

test('a worker that is terminated as it saves leaves a whole model', async (t) => {
  const folder = makeFolder(t);
  const source = `${SAVER} (async () => {
    for (let number = 1; ; number++) {
      await save(number, ${JSON.stringify(folder)});
      require('node:worker_threads').parentPort.postMessage(number);
    }
  })();`;
  const worker = new Worker(source, {eval: true});
  await once(worker, 'message');
  await worker.terminate();
  await numberIn(folder);
  assert.deepEqual(filesIn(folder), TWO_FILES);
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
