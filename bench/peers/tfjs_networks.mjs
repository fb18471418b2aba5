// Times models.json and training.json under Node. It speaks the protocol that measure.h describes.
//
//   node tfjs_networks.mjs tensorflow|weft|weft-webgl|wasm|cpu    the first is weft-node's main entry
import {readFileSync} from 'node:fs';
import {createRequire} from 'node:module';
import {createInterface} from 'node:readline';
import {fileURLToPath} from 'node:url';
import {medianMs, noise} from '../harness/measure.mjs';
import {timeGraph} from '../workloads/tfjs_graph.mjs';

const backend = process.argv[2];
const require = createRequire(import.meta.url);
// Under wasm, weft-node still reads the files. tfjs cpu trains without it, on tfjs's own gradients.
const tf = require(backend === 'cpu' ? '@tensorflow/tfjs' : 'weft-node');
if (backend === 'wasm') require('@tensorflow/tfjs-backend-wasm');
if (backend.startsWith('weft')) require('weft-node/backend');

async function timeFaces({name, timing}) {
  const folder = fileURLToPath(new URL('../../tests/models/node_modules/@vladmandic/face-api', import.meta.url));
  const faceapi = require(folder);
  const {ssdMobilenetv1, faceLandmark68Net, faceRecognitionNet} = faceapi.nets;
  for (const net of [ssdMobilenetv1, faceLandmark68Net, faceRecognitionNet]) {
    if (!net.isLoaded) await net.loadFromDisk(`${folder}/model`);
  }
  const photo = tf.node.decodeImage(readFileSync(`${folder}/demo/${name}`), 3);
  let faces;
  const ms = await medianMs(async () => {
    faces = await faceapi.detectAllFaces(photo).withFaceLandmarks().withFaceDescriptors();
  }, timing);
  photo.dispose();
  const points = faces.flatMap(({landmarks}) => landmarks.positions.flatMap(({x, y}) => [x, y]));
  return {ms, results: [points, faces.flatMap(({descriptor}) => [...descriptor])]};
}

function networkOf({images, weights}) {
  const model = tf.sequential({layers: [tf.layers.inputLayer({inputShape: images.slice(1)})]});
  weights.forEach((shape, i) => {
    const outputs = shape.at(-1);
    const scale = Math.sqrt((24 * outputs) / tf.util.sizeFromShape(shape));
    const layer = {
      weights: [tf.tensor(noise(shape, i + 1), shape).mul(scale), tf.zeros([outputs])],
      activation: i === weights.length - 1 ? 'softmax' : 'relu',
    };
    if (shape.length === 4) {
      model.add(tf.layers.conv2d({...layer, filters: outputs, kernelSize: shape[0], padding: 'same'}));
      model.add(tf.layers.maxPooling2d({poolSize: 2}));
    } else {
      if (weights[i - 1].length === 4) model.add(tf.layers.flatten());
      model.add(tf.layers.dense({...layer, units: outputs}));
    }
  });
  model.compile({optimizer: tf.train.adam(), loss: 'categoricalCrossentropy'});
  return model;
}

/** A run is a whole call of `fit`, on one batch. */
async function timeFit(workload) {
  const [batchSize] = workload.images;
  const classes = workload.weights.at(-1).at(-1);
  const images = tf.tensor(noise(workload.images, 0), workload.images);
  const labels = tf.oneHot(Array.from({length: batchSize}, (_, i) => i % classes), classes).toFloat();
  const model = networkOf(workload);
  const losses = [];
  const ms = await medianMs(async () => {
    const {history} = await model.fit(images, labels, {batchSize, verbose: 0});
    losses.push(...history.loss);
  }, workload.timing);
  return {ms, results: [losses.slice(0, 3)]};
}

const programs = {graph: (workload) => timeGraph(tf, workload), faces: timeFaces, train: timeFit};

tf.enableProdMode();
if (!(await tf.setBackend(backend))) throw new Error(`${backend} did not start`);
for await (const line of createInterface({input: process.stdin})) {
  const workload = JSON.parse(line);
  const answer = await programs[workload.program](workload);
  if (tf.getBackend() !== backend) throw new Error(`${workload.name} ran on ${tf.getBackend()}`);
  console.log(JSON.stringify(answer));
}
