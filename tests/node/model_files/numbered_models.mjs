// Models that can be told apart, and from any mixture of two.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {fileSystem} from 'weft-node/dist/io/file_system';
import {ROOT} from '../script.mjs';

/** All have weights of one length, so only their values can show a mixture. */
export function numbered(number) {
  const weightSpecs = [{name: 'w', shape: [10000], dtype: 'int32'}];
  return {
    modelTopology: {number},
    weightSpecs,
    weightData: new Int32Array(10000).fill(number).buffer,
  };
}

export const save = (folder, number) => fileSystem(folder).save(numbered(number));
export const filesIn = (folder) => fs.readdirSync(folder).sort();
export const TWO_FILES = ['model.json', 'weights.bin'];

/** The start of a script that saves into the folder that is its argument. Without tfjs, it is quick. */
export const SAVER = `
  const {addon} = require(${JSON.stringify(`${ROOT}build/npm/core/addon.js`)});
  function save(number, folder = process.argv[1]) {
    const {modelTopology, weightSpecs, weightData} = (${numbered})(number);
    const weightsManifest = [{paths: ['weights.bin'], weights: weightSpecs}];
    const text = JSON.stringify({modelTopology, weightsManifest});
    return addon.writeModel(folder, text, [new Uint8Array(weightData)]);
  }`;

/** The number of the model in a folder, which must be whole. */
export async function numberIn(folder) {
  const {modelTopology, weightData} = await fileSystem(`${folder}/model.json`).load();
  assert.deepEqual([...new Set(new Int32Array(weightData))], [modelTopology.number]);
  return modelTopology.number;
}
