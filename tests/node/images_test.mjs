// The arguments and results of tf.node's image functions. tests/formats/image tests the formats.
import assert from 'node:assert/strict';
import {afterEach, test} from 'node:test';
import tf from 'weft-node';
import {imageSamples} from './image_samples.mjs';

const {decodeBmp, decodeGif, decodeImage, decodeJpeg, decodePng, decodeWebp} = tf.node;
const {encodeJpeg, encodePng} = tf.node;
const files = imageSamples();
const JPEG = files['options/photo.jpg'];
const PNG = files['options/photo.png'];
const GIF = files['good/animated-gif.3.gif'];
const WEBP = files['good/animated-webp.4.webp'];

tf.enableProdMode();
afterEach(() => tf.setBackend('tensorflow'));

function assertPixels(image, npy, convert = (value) => value) {
  const file = files[npy];
  const start = file.indexOf('\n') + 1;
  const shape = /\((.*)\)/.exec(file.toString('latin1', 10, start))[1].split(',').map(Number);
  assert.deepEqual([image.dtype, image.shape], ['int32', shape]);
  const values = new Int32Array(new Uint8Array(file.subarray(start)).buffer);
  assert.deepEqual(image.dataSync(), values.map(convert));
}

for (const backend of ['tensorflow', 'cpu']) {
  test(`each format decodes, and images encode, on ${backend}`, async () => {
    await tf.setBackend(backend);
    assertPixels(decodePng(files['good/4x8-bits-png.4.png']), 'good/4x8-bits-png.npy');
    assertPixels(decodeBmp(files['good/runs-8-bmp.3.bmp'], 4), 'good/runs-8-bmp.npy');
    assertPixels(decodeWebp(WEBP), 'good/animated-webp.npy');
    const opaque = tf.fill([3, 19, 13, 1], 255, 'int32');
    assertPixels(decodeGif(GIF).concat(opaque, 3), 'good/animated-gif.npy');
    const photo = decodeImage(PNG);
    assert.deepEqual(Buffer.from(await encodeJpeg(photo)), files['options/usual.jpg']);
    assert.deepEqual(decodePng(await encodePng(photo)).dataSync(), photo.dataSync());
  });

  test(`nothing is left behind on ${backend}`, async () => {
    const weft = tf.findBackend('tensorflow');
    await tf.setBackend(backend);
    const counts = () => [tf.memory().numTensors, weft.memory().numBytesStored];
    const before = counts();
    const image = tf.tidy(() => [decodeImage(GIF), decodeImage(PNG)][1]);
    await assert.rejects(encodePng(image, 10));
    const encoded = encodePng(image);
    image.dispose();
    await encoded;
    assert.deepEqual(counts(), before);
  });
}

test('the contents decide the format, and the function the rank', () => {
  for (const [image, shape] of [
    [decodeImage(JPEG, 1), [80, 64, 1]],
    [decodeImage(GIF, 4), [3, 19, 13, 3]],
    [decodeImage(GIF, 0, 'int32', false), [19, 13, 3]],
    [decodeImage(GIF, 0, 'int32', null), [19, 13, 3]],
    [decodeImage(files['good/still-gif.3.gif']), [1, 19, 13, 3]],
    [decodeImage(WEBP, 3), [3, 19, 13, 3]],
    [decodeWebp(WEBP, 0, 'int32', false), [19, 13, 4]],
    [decodeWebp(GIF, 4, 'int32', 0), [19, 13, 3]],
    [decodeWebp(files['good/lossy-colour-webp.3.webp']), [19, 13, 3]],
    [decodeJpeg(PNG), [80, 64, 3]],
    [decodePng(GIF), [19, 13, 3]],
    [decodeGif(JPEG), [1, 80, 64, 3]],
    [decodePng(new Uint8Array([0, ...PNG]).subarray(1)), [80, 64, 3]],
  ]) {
    assert.deepEqual(image.shape, shape);
  }
});

test("decodeJpeg's arguments take effect, and the fast DCT is the default", () => {
  assertPixels(decodeJpeg(JPEG, 3, 4, true, false, 1, 'INTEGER_ACCURATE'), 'options/ratio-4.npy');
  assertPixels(decodeJpeg(JPEG, 0, 1, true, false, 1, 'INTEGER_ACCURATE'), 'options/accurate.npy');
  assertPixels(decodeJpeg(JPEG, 0, 1, false), 'options/draft.npy');
  const fast = decodeJpeg(JPEG, 0, 1, true, false, 1, 'INTEGER_FAST');
  assert.deepEqual(decodeImage(JPEG).dataSync(), fast.dataSync());
  const part = JPEG.subarray(0, -300);
  assert.throws(() => decodeJpeg(part), /^Error: decodeJpeg: the JPEG is damaged: the file is cut/);
  assert.equal(decodeJpeg(part, 0, 1, true, true).dataSync().at(-1), 128);
  assert.equal(decodeJpeg(part, 0, 1, true, false, 0.3).dataSync().at(-1), 0);
});

test("the encoders' arguments take effect", async () => {
  const photo = decodePng(PNG);
  const jpeg = async (...args) => Buffer.from(await encodeJpeg(photo, ...args));
  assert.deepEqual(await jpeg('rgb', 95, true), files['options/progressive.jpg']);
  const small = await jpeg('', 30, false, true, false, 'in', 72, 96);
  assert.deepEqual(small, files['options/small.jpg']);
  const tagged = await jpeg('', 95, false, false, true, 'cm', 1, 2, '<é/>');
  assert.ok(tagged.includes('JFIF\0\x01\x01\x02\0\x01\0\x02'));
  assert.ok(tagged.includes('http://ns.adobe.com/xap/1.0/\0<é/>'));
  assert.ok((await encodePng(photo, 0)).length > photo.size);
  assert.deepEqual(await encodePng(photo), await encodePng(photo, 1));
  const floats = await encodePng(tf.tensor3d([-3, 1.9, 254.9, 300], [1, 4, 1]));
  assert.deepEqual([...decodePng(floats).dataSync()], [0, 1, 254, 255]);
});

test('bad files and arguments are errors that name the cause', async () => {
  const bad = Object.keys(files).filter((name) => name.startsWith('bad/'));
  assert.ok(bad.length > 25);
  for (const name of bad) {
    assert.throws(() => decodeImage(files[name]), new RegExp(name.split(/[/.]/)[1]));
  }
  assert.throws(() => decodeImage(new Uint8Array()), /decodeImage: the file is empty/);
  assert.throws(() => decodeImage('cat.png'), /must be a Uint8Array or a Buffer/);
  assert.throws(() => decodeImage(PNG, 0, 'float32'), /dtype must be 'int32', but is 'float32'/);
  assert.throws(() => decodePng(PNG, '3'), /decodePng: channels must be a number/);
  assert.throws(() => decodePng(PNG, 2 ** 32 + 3), /channels must be a whole number/);
  assert.throws(() => decodeJpeg(JPEG, 0, 1, 'no'), /fancyUpscaling must be true or false/);
  assert.throws(() => decodeJpeg(JPEG, 0, 1, true, false, 1, 'FLOAT'), /dctMethod must be/);
  await assert.rejects(encodeJpeg(decodePng(PNG), 'grayscale'), /doesn't suit shape \[80,64,3\]/);
  await assert.rejects(encodeJpeg([[[1]]]), /encodeJpeg: the image must be a tensor/);
  await assert.rejects(encodePng(decodeGif(GIF)), /the shape is \[3,19,13,3\]/);
  await assert.rejects(encodePng(tf.tensor3d([[['a']]])), /must be real, but is string/);
});

test('photos are turned upright, unless a flag says not to', (t) => {
  const decoders = {
    jpeg: (file) => decodeJpeg(file, 0, 1, true, false, 1, 'INTEGER_ACCURATE'),
    png: decodePng,
    webp: decodeImage,
  };
  t.after(() => tf.env().set('WEFT_IGNORE_EXIF', false));
  for (const suffix of ['', '-stored']) {
    for (const [format, decode] of Object.entries(decoders)) {
      assertPixels(decode(files[`turned/${format}-6.${format}`]), `turned/${format}-6${suffix}.npy`);
    }
    tf.env().set('WEFT_IGNORE_EXIF', true);
  }
});

test('what tfjs-node takes gives its result', async () => {
  const deep = decodePng(files['good/4x16-bits-png.4.png']);
  assertPixels(deep, 'good/4x16-bits-png.npy', (value) => value >> 8);
  const photo = decodePng(PNG);
  const jpeg = await encodeJpeg(photo, 'rgb', 28);
  assert.deepEqual(await encodeJpeg(photo.expandDims(), 'rgb', 0.29 * 100), jpeg);
  assert.deepEqual(await encodePng(photo.expandDims(), 6.5), await encodePng(photo, 6));
  assert.deepEqual(decodeGif(GIF.subarray(0, -1)).dataSync(), decodeGif(GIF).dataSync());
});

test('a flag lowers the limit', (t) => {
  const usual = tf.env().get('WEFT_MAX_PIXELS');
  t.after(() => tf.env().set('WEFT_MAX_PIXELS', usual));
  tf.env().set('WEFT_MAX_PIXELS', 5000);
  assert.throws(() => decodeImage(PNG), /64 x 80 pixels are past the limit of 5000/);
  tf.env().set('WEFT_MAX_PIXELS', 0);
  assert.throws(() => decodeImage(PNG), /decodeImage: WEFT_MAX_PIXELS must be/);
});

test('decodeImageAsync gives what decodeImage does, and keeps no hold on its buffer', async () => {
  for (const file of [JPEG, PNG, GIF]) {
    const copy = Buffer.from(file);
    const decoding = tf.node.decodeImageAsync(copy);
    copy.fill(0);
    assert.deepEqual((await decoding).arraySync(), decodeImage(file).arraySync());
  }
  await assert.rejects(tf.node.decodeImageAsync(PNG.subarray(0, 60)), /decodeImageAsync: the PNG is damaged/);
  await assert.rejects(tf.node.decodeImageAsync(PNG, {size: [0, 4]}), /size must be a height and a width/);
  await assert.rejects(tf.node.decodeImageAsync(PNG, {size: [1e5, 1e5]}), /past the limit/);
});

test('decodeImageAsync shrinks to a size by averaging', async () => {
  // Stripes that skipping pixels would turn black or white, under a ramp from left to right.
  const ramp = tf.linspace(0, 127, 128).reshape([1, 128, 1]);
  const image = tf.range(0, 96).mod(4).less(1).mul(100).reshape([96, 1, 1]).add(ramp);
  const expected = tf.avgPool(image, [12, 8], [12, 8], 'valid');
  for (const file of [await encodePng(image), await encodeJpeg(image)]) {
    const small = await tf.node.decodeImageAsync(file, {size: [8, 16]});
    assert.deepEqual([small.dtype, small.shape], ['int32', [8, 16, 1]]);
    assert.ok(small.sub(expected).abs().max().arraySync() <= 2);
  }
  assert.deepEqual((await tf.node.decodeImageAsync(GIF, {size: [5, 40]})).shape, [3, 5, 40, 3]);
});
