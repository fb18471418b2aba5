// Loading models from files.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import {test} from 'node:test';
import {pathToFileURL} from 'node:url';
import * as tf from 'weft-node';
import {makeFolder} from '../folder.mjs';

const PAIR = {name: 'w', shape: [2], dtype: 'float32'};
const WORDS = {name: 'words', shape: [2], dtype: 'string'};
const WORDS_BYTES = Buffer.from('\x02\0\0\0hi\x03\0\0\0you', 'latin1');
const floats = (...values) => Buffer.from(Float32Array.from(values).buffer);

/** A graph that multiplies its input by `w`. */
function graph(paths, weights = [PAIR], ...otherGroups) {
  const attr = {dtype: {type: 'DT_FLOAT'}};
  const node = [
    {name: 'x', op: 'Placeholder', attr},
    {name: 'w', op: 'Const', attr},
    {name: 'y', op: 'Mul', input: ['x', 'w'], attr: {}},
  ];
  const weightsManifest = [{paths, weights}, ...otherGroups];
  return JSON.stringify({modelTopology: {node, versions: {}}, weightsManifest}, null, 1);
}

const MODEL = {'model.json': graph(['w.bin']), 'w.bin': floats(2, 3)};
const load = (folder) => tf.io.fileSystem(`${folder}/model.json`).load();

async function assertLoads(source) {
  const model = await tf.loadGraphModel(source);
  assert.deepEqual(model.predict(tf.tensor([10, 100])).arraySync(), [20, 300]);
}

test('a path may be absolute, relative or a true URL, with any characters', async (t) => {
  const folder = makeFolder(t);
  const cwd = process.cwd();
  process.chdir(folder);
  try {
    for (const name of ['plain', 'my modèle 猫', '100%', 'a%20b', 'x#y?z']) {
      fs.cpSync(makeFolder(t, MODEL), name, {recursive: true});
      await assertLoads(`file://${folder}/${name}/model.json`);
      await assertLoads(`file://${name}/model.json`);
      await assertLoads(pathToFileURL(`${name}/model.json`).href);
      await assertLoads(tf.io.fileSystem(`./${name}/model.json`));
    }
  } finally {
    process.chdir(cwd);
  }
});

test('a byte order mark and Windows line ends change nothing', async (t) => {
  const text = `\ufeff${MODEL['model.json'].replaceAll('\n', '\r\n')}\r\n`;
  await assertLoads(`file://${makeFolder(t, {...MODEL, 'model.json': text})}/model.json`);
});

test('weights may be in groups and shards, quantized, or strings', async (t) => {
  const small = (name, quantization) => ({name, shape: [2], dtype: 'float32', quantization});
  const quantized = [
    small('u', {dtype: 'uint8', min: 1, scale: 0.5}),
    small('h', {dtype: 'float16'}),
  ];
  const folder = makeFolder(t, {
    'model.json': graph(['./a', 'empty', 'sub/b'], [PAIR], {
      paths: ['c'],
      weights: [WORDS, ...quantized],
    }),
    a: floats(2, 3).subarray(0, 3),
    empty: '',
    'sub/b': floats(2, 3).subarray(3),
    c: Buffer.concat([WORDS_BYTES, Buffer.from([0, 4, 0x00, 0x3c, 0x00, 0xc0])]),
  });
  const {weightData, weightSpecs} = await load(folder);
  const weights = Object.values(tf.io.decodeWeights(weightData, weightSpecs));
  assert.deepEqual(
    weights.map((x) => x.arraySync()),
    [
      [2, 3],
      ['hi', 'you'],
      [1, 3],
      [1, -2],
    ],
  );
});

test('a pair of paths gives a binary topology and its weights', async (t) => {
  const manifest = JSON.stringify([{paths: ['w.bin'], weights: [PAIR]}]);
  const folder = makeFolder(t, {...MODEL, 'graph.pb': 'bytes', 'weights.json': manifest});
  const [handler] = tf.io.getLoadHandlers([
    `file://${folder}/graph.pb`,
    `file://${folder}/weights.json`,
  ]);
  const {modelTopology, weightSpecs, weightData} = await handler.load();
  assert.deepEqual([String(modelTopology), weightSpecs], ['bytes', [PAIR]]);
  assert.deepEqual(Buffer.from(weightData), floats(2, 3));
  assert.throws(() => tf.io.fileSystem(['a', 'b', 'c']), /must have 2 paths, but has 3/);
});

const strings = (bytes) => ({'model.json': graph(['w.bin'], [WORDS]), 'w.bin': bytes});
const listing = (weight) => ({'model.json': graph(['w.bin'], [{...PAIR, ...weight}])});

const FAULTS = {
  'missing weights': [
    {'model.json': graph(['gone.bin'])},
    /need 8 bytes, but \S+gone.bin does not exist/,
  ],
  'short weights': [{'w.bin': floats(2)}, /need 8 bytes, but \S+w.bin has 4$/],
  'long weights': [{'w.bin': floats(2, 3, 4)}, /need 8 bytes, but \S+w.bin has 12$/],
  'a short shard': [
    {'model.json': graph(['a', 'b']), a: '1234', b: '5'},
    /need 8 bytes, but its 2 files have 5; \S+a has 4; \S+b has 1$/,
  ],
  'groups whose errors cancel': [
    {
      'model.json': graph(['a'], [PAIR], {paths: ['b'], weights: [PAIR]}),
      a: floats(1),
      b: floats(1, 2, 3),
    },
    /need 8 bytes, but \S+a has 4$/,
  ],
  'a shard listed again and again': [
    {'model.json': graph(Array(2400).fill('w.bin'), [{...PAIR, shape: [4800]}])},
    /it lists 'w.bin' more than once$/,
  ],
  'a short string': [
    strings(WORDS_BYTES.subarray(0, 12)),
    /at least 13 bytes, but \S+w.bin has 12$/,
  ],
  'bytes after a string': [strings(`${WORDS_BYTES}!`), /need 13 bytes, but \S+w.bin has 14$/],
  'a vast shape': [
    listing({shape: [1e7, 1e7], dtype: 'string'}),
    /at least 400000000000000 bytes/,
  ],
  'a negative shape': [listing({shape: [-1, -2]}), /weight 'w': its shape has -1/],
  'an unknown dtype': [listing({dtype: 'float64'}), /weight 'w': .*'float64' is not one of/],
  'an unknown quantization': [listing({quantization: {dtype: 'int4'}}), /'int4' is not one of/],
  'a malformed manifest': [{'model.json': graph('w.bin')}, /'paths', which must be an array/],
  'a folder for weights': [{'model.json': graph(['sub']), 'sub/x': ''}, /sub: it is a directory/],
  'cut JSON': [{'model.json': '{"modelTop'}, /model.json: it is not valid JSON/],
  'JSON that is no model': [{'model.json': 'null'}, /model.json: it holds no JSON object/],
  "Keras's own JSON": [{'model.json': '{"class_name": "Sequential"}'}, /is not a tfjs model/],
};

for (const [name, [files, message]] of Object.entries(FAULTS)) {
  test(`a model with ${name} is an error that names the file`, async (t) => {
    const folder = makeFolder(t, {...MODEL, ...files});
    await assert.rejects(load(folder), (error) => {
      assert.match(error.message, message);
      return error.message.startsWith(folder);
    });
  });
}

test('a path to nothing, to a folder or to a pipe is an error', async (t) => {
  const folder = makeFolder(t);
  await assert.rejects(load(folder), {code: 'ENOENT', message: /model.json: it can't be read/});
  await assert.rejects(
    tf.loadLayersModel(`file://${folder}`),
    /is a directory, but must be a file/,
  );
  execFileSync('mkfifo', [`${folder}/model.json`]);
  await assert.rejects(load(folder), /model.json: it is not a regular file/);
});

test("a manifest can't name a file outside its folder", async (t) => {
  const root = makeFolder(t, {'w.bin': floats(2, 3), 'model2/w.bin': floats(2, 3), 'model/x': ''});
  fs.symlinkSync('../w.bin', `${root}/model/link`);
  fs.symlinkSync('..', `${root}/model/up`);
  const names = ['../w.bin', '../gone', '../model2/w.bin', 'a/../../w.bin', `${root}/w.bin`];
  for (const name of [...names, 'link', 'up/w.bin']) {
    fs.writeFileSync(`${root}/model/model.json`, graph([name]));
    await assert.rejects(load(`${root}/model`), {message: new RegExp(`'${name}' is .*outside`)});
  }
});

test('a model may be reached through links, as caches keep it', async (t) => {
  const root = makeFolder(t, {
    'real/model.json': graph(['..w']),
    'real/..w': floats(2, 3),
    'both/x': '',
  });
  fs.symlinkSync('real', `${root}/folder`);
  fs.symlinkSync('real/model.json', `${root}/model.json`);
  for (const name of ['model.json', '..w'])
    fs.symlinkSync(`../real/${name}`, `${root}/both/${name}`);
  for (const folder of ['folder', '.', 'both'])
    await assertLoads(`file://${root}/${folder}/model.json`);
});

test("a server's manifest can name a shard only once", async () => {
  const loadFrom = (paths, streamWeights) => {
    const files = {'model.json': graph(paths), 'a': floats(2), 'b': floats(3)};
    const fetchFunc = async (url) => new Response(files[url.split('/').at(-1)]);
    return tf.loadGraphModel('http://127.0.0.1/model.json', {fetchFunc, streamWeights});
  };
  for (const streamWeights of [false, true]) {
    assert.deepEqual((await loadFrom(['a', 'b'], streamWeights)).weights.w[0].arraySync(), [2, 3]);
    await assert.rejects(loadFrom(['a', 'a'], streamWeights), /json: it lists 'a' more than once/);
  }
});
