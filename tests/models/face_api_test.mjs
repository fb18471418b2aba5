// @vladmandic/face-api's entry for Node, on its own photographs.
import assert from 'node:assert/strict';
import {before, test} from 'node:test';
import {fileURLToPath} from 'node:url';
import * as tf from '@tensorflow/tfjs-node';
import faceapi from '@vladmandic/face-api';
import {assertAgreesWithWasm} from './agreement.mjs';
import {groupPhoto, packageUrl} from './samples.mjs';

const NETS = ['ssdMobilenetv1', 'tinyFaceDetector', 'faceLandmark68Net', 'faceLandmark68TinyNet',
  'faceRecognitionNet', 'faceExpressionNet', 'ageGenderNet'];
const SSD = {detector: new faceapi.SsdMobilenetv1Options(), tinyLandmarks: false};
const TINY = {detector: new faceapi.TinyFaceDetectorOptions(), tinyLandmarks: true};
/** How many people each photograph shows. */
const FACES = [3, 3, 3, 4, 5, 4];

before(async () => {
  const folder = fileURLToPath(packageUrl('@vladmandic/face-api/model'));
  for (const net of NETS) await faceapi.nets[net].loadFromDisk(folder);
});

async function describeFaces(number, {detector, tinyLandmarks}) {
  const photo = tf.node.decodeImage(groupPhoto(number), 3);
  const faces = await faceapi.detectAllFaces(photo, detector)
    .withFaceLandmarks(tinyLandmarks)
    .withFaceExpressions()
    .withAgeAndGender()
    .withFaceDescriptors();
  photo.dispose();
  assert.ok(faces.length >= FACES[number - 1], `it found only ${faces.length} faces`);
  return {
    scores: faces.map(({detection}) => detection.score),
    boxes: faces.map(({detection: {box}}) => [box.x, box.y, box.width, box.height]),
    landmarks: faces.map(({landmarks}) => landmarks.positions.map(({x, y}) => [x, y])),
    expressions: faces.map(({expressions}) => Object.values(expressions)),
    ages: faces.map(({age}) => age),
    genders: faces.map(({gender, genderProbability: p}) => (gender === 'female' ? p : 1 - p)),
    descriptors: faces.map(({descriptor}) => descriptor),
  };
}

for (const number of [1, 2, 3, 4, 5, 6]) {
  test(`sample${number}.jpg, with SSD`, (t) =>
    assertAgreesWithWasm(t, () => describeFaces(number, SSD)));
}

test('sample6.jpg, with the tiny detector and landmarks', (t) =>
  assertAgreesWithWasm(t, () => describeFaces(6, TINY)));
