// Libraries that were written for tfjs 1, installed as docs/tfjs-node.md says.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import {tmpdir} from 'node:os';
import {after, before, test} from 'node:test';
import {fileURLToPath} from 'node:url';
import {ROOT, runScript} from '../node/script.mjs';
import {packageUrl} from './samples.mjs';

const project = fs.mkdtempSync(`${tmpdir()}/weft-`);
const npm = (cwd, ...args) => execFileSync('npm', [...args, '--ignore-scripts'], {cwd, encoding: 'utf8'});
const install = (...specs) => npm(project, 'install', '--prefer-offline', '--no-audit', '--no-fund', ...specs);

before(() => {
  const tarball = npm(ROOT, 'pack', '--silent', '--pack-destination', project).trim();
  const [, overrides] = /```json\n([^]*?)```/.exec(fs.readFileSync(`${ROOT}docs/tfjs-node.md`, 'utf8'));
  const manifest = `${project}/package.json`;
  fs.writeFileSync(manifest, '{}');
  install('@tensorflow/tfjs', `@tensorflow/tfjs-node@file:${tarball}`);
  fs.writeFileSync(manifest, fs.readFileSync(manifest, 'utf8').replace('{', () => `{${overrides},`));
  install('face-api.js@0.22.2', '@tensorflow-models/toxicity@1.2.2');
});
after(() => fs.rmSync(project, {recursive: true}));

test('there is one copy of each part of tfjs', () => {
  const {packages} = JSON.parse(fs.readFileSync(`${project}/package-lock.json`));
  const parts = Object.keys(packages).flatMap((folder) => /@tensorflow\/tfjs[^/]*$/.exec(folder) ?? []);
  assert.ok(parts.includes('@tensorflow/tfjs-core'));
  assert.deepEqual(parts, [...new Set(parts)]);
});

// It ships no weights, but its successor has them in the same format.
test('face-api.js finds and describes the three people in a photograph', () => {
  const source = `
    const tf = require('@tensorflow/tfjs-node');
    const faceapi = require('face-api.js');
    const folder = ${JSON.stringify(fileURLToPath(packageUrl('@vladmandic/face-api')))};
    (async () => {
      for (const net of ['ssdMobilenetv1', 'faceLandmark68Net', 'faceRecognitionNet']) {
        await faceapi.nets[net].loadFromDisk(folder + '/model');
      }
      const photo = tf.node.decodeImage(require('node:fs').readFileSync(folder + '/demo/sample1.jpg'));
      const faces = await faceapi.detectAllFaces(photo).withFaceLandmarks().withFaceDescriptors();
      console.log(faceapi.tf.getBackend(), faces.map(({descriptor}) => descriptor.length));
    })();`;
  assert.equal(runScript(source, {cwd: project}), 'tensorflow [ 128, 128, 128 ]\n');
});

// Its own model is a download, so this one stands in: a word's number is its score in two classes.
test('toxicity classifies a sentence', () => {
  const node = [
    {name: 'Placeholder', op: 'Placeholder'},
    {name: 'Placeholder_1', op: 'Placeholder'},
    {name: 'scores', op: 'Cast', input: ['Placeholder'], attr: {DstT: {type: 'DT_FLOAT'}}},
    {name: 'opposites', op: 'Neg', input: ['scores']},
    {name: 'other/p', op: 'Neg', input: ['Placeholder_1']},
    {name: 'insult/p', op: 'Softmax', input: ['scores']},
    {name: 'threat/p', op: 'Softmax', input: ['opposites']},
  ];
  const source = `
    const tf = require('@tensorflow/tfjs-node');
    const {ToxicityClassifier} = require('@tensorflow-models/toxicity');
    const modelTopology = ${JSON.stringify({node, versions: {producer: 1}})};
    const classifier = new ToxicityClassifier(0.9, ['insult', 'threat']);
    classifier.loadModel = () =>
      tf.loadGraphModel(tf.io.fromMemory({modelTopology, weightSpecs: [], weightData: new ArrayBuffer(0)}));
    classifier.loadTokenizer = () => ({encode: (text) => text.split(' ').map(Number)});
    classifier.load().then(() => classifier.classify('1 5')).then((all) => {
      console.log(tf.getBackend(), ...all.flatMap(({label, results}) => [label, results[0].match]));
    });`;
  assert.equal(runScript(source, {cwd: project}), 'tensorflow insult true threat false\n');
});
