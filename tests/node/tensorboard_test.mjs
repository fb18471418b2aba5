// The logs for TensorBoard. `make tensorboard-test` reads such logs with TensorBoard itself.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import {test} from 'node:test';
import {Worker} from 'node:worker_threads';
import {once} from 'node:events';
import * as tf from 'weft-node';
import {makeFolder} from './folder.mjs';
import {ROOT} from './script.mjs';

function crc32c(bytes) {
  let sum = ~0;
  for (const byte of bytes) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0x82f63b78 : 0);
  }
  return ~sum >>> 0;
}

/** The checksum that follows these bytes must be theirs. */
function checked(file, start, length) {
  const bytes = file.subarray(start, start + length);
  const sum = crc32c(bytes);
  const masked = (((sum >>> 15) | (sum << 17)) + 0xa282ead8) >>> 0;
  assert.equal(file.readUInt32LE(start + length), masked);
  return bytes;
}

/** A protocol buffer's fields by number: an integer, or else the bytes. */
function fieldsOf(bytes) {
  let at = 0;
  const varint = () => {
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      value |= BigInt(bytes[at] & 127) << shift;
      if (bytes[at++] < 128) return Number(BigInt.asIntN(64, value));
    }
  };
  const take = (length) => bytes.subarray(at, (at += length));
  const readers = {0: varint, 1: () => take(8), 2: () => take(varint()), 5: () => take(4)};
  const fields = {};
  while (at < bytes.length) {
    const key = varint();
    fields[key >> 3] = readers[key & 7]();
  }
  return fields;
}

/** [name, step, a number or buckets], and then a description if there is one. */
function summaryOf({2: step, 5: summary}) {
  const {1: name, 2: number, 8: tensor, 9: metadata} = fieldsOf(fieldsOf(summary)[1]);
  const doubles = (tensor && fieldsOf(tensor)[6]) ?? [];
  const buckets = Array.from({length: doubles.length / 24}, (_, i) =>
    [0, 8, 16].map((offset) => doubles.readDoubleLE(24 * i + offset)),
  );
  const description = fieldsOf(metadata)[3]?.toString() ?? [];
  return [`${name}`, step, number ? number.readFloatLE() : buckets].concat(description);
}

/** Those of all a folder's files, in the order of their names. */
function summariesIn(...folder) {
  const names = fs.readdirSync(path.join(...folder)).sort();
  return names.flatMap((name) => {
    assert.match(name, /^events\.out\.tfevents\.\d+\./);
    const file = fs.readFileSync(path.join(...folder, name));
    const events = [];
    for (let at = 0; at < file.length;) {
      const length = Number(checked(file, at, 8).readBigUInt64LE());
      events.push(fieldsOf(checked(file, at + 12, length)));
      at += length + 16;
    }
    assert.equal(`${events[0][3]}`, 'brain.Event:2');
    assert.ok(Math.abs(events.at(-1)[1].readDoubleLE() - Date.now() / 1000) < 3600);
    return events.slice(1).map(summaryOf);
  });
}

test("this file's checksum is CRC-32C", () => {
  assert.equal(crc32c(Buffer.from('123456789')), 0xe3069283);
});

test('scalars are in the file at once', (t) => {
  const folder = path.join(makeFolder(t), 'new/run');
  const writer = tf.node.summaryFileWriter(folder);
  assert.equal(tf.node.summaryFileWriter(`${folder}/`), writer);
  writer.scalar('loss', 0.5, 0);
  writer.scalar('größe/a', tf.scalar(3, 'int32'), 2 ** 40, 'In *metres*');
  writer.scalar('loss', NaN, -1);
  assert.deepEqual(summariesIn(folder), [
    ['loss', 0, 0.5],
    ['größe/a', 2 ** 40, 3, 'In *metres*'],
    ['loss', -1, NaN],
  ]);
  assert.match(fs.readdirSync(folder)[0], /\.v2$/);
});

test('a histogram counts the finite values', (t) => {
  const folder = makeFolder(t);
  const writer = tf.node.summaryFileWriter(folder);
  const inputs = [[0, 1, 2, NaN, 3, 4, -Infinity], [7, 7], [], [NaN], [-(2 ** 127), 2 ** 127]];
  inputs.forEach((values, i) => writer.histogram('h', tf.tensor1d(values), i, 2));
  writer.histogram('h', tf.range(0, 31, 1, 'int32'), 5);
  assert.deepEqual(
    summariesIn(folder).map(([, , buckets]) => buckets),
    [
      [[0, 2, 2], [2, 4, 3]],
      [[6.5, 7.5, 2]],
      [],
      [],
      [[-(2 ** 127), 0, 1], [0, 2 ** 127, 1]],
      Array.from({length: 30}, (_, i) => [i, i + 1, i < 29 ? 1 : 2]),
    ],
  );
});

test('bad arguments are named, and write nothing', (t) => {
  const folder = makeFolder(t, {file: ''});
  const writer = tf.node.summaryFileWriter(`${folder}/run`);
  const x = tf.ones([2]);
  for (const [call, message] of [
    [() => tf.node.summaryFileWriter(''), /logdir must be a non-empty string/],
    [() => tf.node.summaryFileWriter(`${folder}/file/run`), /run: it can't be written: Not a dir/],
    [() => tf.node.summaryFileWriter(folder, 1, 1, '/x'), /can't have a slash/],
    [() => writer.scalar('a', x, 0), /but is float32 of shape \[2\]/],
    [() => writer.scalar('a', 1), /step must be an integer, but is undefined/],
    [() => writer.scalar('', 1, 0), /the name is empty/],
    [() => writer.histogram('a', tf.tensor(['a']), 0), /must be a real tensor/],
    [() => writer.histogram('a', x, 0, 0), /buckets must be from 1/],
    [() => writer.histogram('a', x, 0, 2 ** 40), /buckets must be from 1/],
    [() => tf.node.tensorBoard(folder, {updateFreq: 'step'}), /updateFreq must be/],
    [() => tf.node.tensorBoard(folder, {histogramFreq: 0.5}), /histogramFreq must be/],
  ]) {
    assert.throws(call, message);
  }
  assert.deepEqual(summariesIn(folder, 'run'), []);
});

test('a folder that was cleared is made again', (t) => {
  const folder = path.join(makeFolder(t), 'run');
  const writer = tf.node.summaryFileWriter(folder);
  fs.rmSync(folder, {recursive: true});
  writer.flush();
  writer.scalar('a', 1, 2);
  assert.deepEqual(summariesIn(folder), [['a', 2, 1]]);
});

test("a second writer on a folder leaves the first one's events", async (t) => {
  const folder = makeFolder(t);
  const writer = tf.node.summaryFileWriter(folder);
  writer.scalar('first', 1, 0);
  const source = `require(${JSON.stringify(ROOT)}).node
    .summaryFileWriter(${JSON.stringify(folder)}).scalar('second', 2, 0)`;
  await once(new Worker(source, {eval: true}), 'exit');
  writer.scalar('first', 3, 1);
  assert.deepEqual(summariesIn(folder), [['first', 0, 1], ['first', 1, 3], ['second', 0, 2]]);
});

test('neither a failed write nor a kill damages the log', (t) => {
  const folder = makeFolder(t);
  const input = `const tf = require('weft-node');
    const writer = tf.node.summaryFileWriter(${JSON.stringify(folder)});
    try {
      writer.histogram('large', tf.range(0, 9), 0, 1000);
    } catch (error) {
      require('node:fs').writeSync(1, error.message);
    }
    writer.scalar('small', 1, 0);
    process.kill(process.pid, 'SIGKILL');`;
  const command = ['-c', 'ulimit -f 4 && exec "$0"', process.execPath];
  const {stdout, signal} = spawnSync('sh', command, {cwd: ROOT, input, encoding: 'utf8'});
  assert.match(stdout, /it can't be written: File too large/);
  assert.equal(signal, 'SIGKILL');
  assert.deepEqual(summariesIn(folder), [['small', 0, 1]]);
});

test('the callback logs fit under the names and steps of tfjs-node', async (t) => {
  const folder = makeFolder(t, {file: ''});
  const model = tf.sequential({
    layers: [tf.layers.dense({units: 1, inputShape: [1], useBias: false, name: 'line'})],
  });
  model.compile({optimizer: 'sgd', loss: 'meanSquaredError'});
  const x = tf.tensor([1, 2, 3, 4]);
  const options = {epochs: 3, batchSize: 2, validationData: [x, x], verbose: 0};
  const fit = (...args) => model.fit(x, x, {...options, callbacks: tf.node.tensorBoard(...args)});
  const before = tf.memory().numTensors;
  const {history} = await fit(folder, {updateFreq: 'batch', histogramFreq: 2});
  const curve = (values) => values.map((value, i) => ['epoch_loss', i + 1, Math.fround(value)]);
  const named = (name) => summariesIn(folder, 'train').filter(([tag]) => tag === name);
  assert.deepEqual(summariesIn(folder, 'val'), curve(history.val_loss));
  assert.deepEqual(named('epoch_loss'), curve(history.loss));
  assert.deepEqual(named('batch_loss').map(([, step]) => step), [1, 2, 3, 4, 5, 6]);
  assert.deepEqual(named('line/kernel').map(([, step]) => step), [0, 2]);

  await fit(`${folder}/plain`);
  assert.equal(summariesIn(folder, 'plain/train').length, 3);
  const weight = model.getWeights()[0].arraySync();
  await assert.rejects(fit(`${folder}/file`), /can't be written/);
  assert.deepEqual(model.getWeights()[0].arraySync(), weight);
  assert.equal(tf.memory().numTensors, before);
});
