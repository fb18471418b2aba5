// Replacing model.json and weights.bin so that the folder holds one whole model at every instant.
import {randomBytes} from 'node:crypto';
import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';
import type {io} from '@tensorflow/tfjs-core';
import {addon} from './addon';
import {bytesNeeded, checkManifest} from './manifest';

const MODEL = 'model.json';
const WEIGHTS = 'weights.bin';
/** The name of any file that a save makes on its way. */
const DRAFT = /^weft-save-[0-9a-f]{16}\.(bin|json)$/;
const LOCK_POLL_MS = 10;
const LOCK_WAIT_MS = 60000;

/** A model, ready to be written. */
interface Contents {
  weights: Buffer;
  /** The text of a model.json whose weights are in the file with this name. */
  json(weightsName: string): string;
}

function contentsOf(artifacts: io.ModelArtifacts, folder: string): Contents {
  const {weightSpecs = [], weightData = [], ...fields} = artifacts;
  const manifest = (name: string) => [{paths: [name], weights: weightSpecs}];
  checkManifest(manifest(WEIGHTS), folder);
  const weights = Buffer.concat([weightData].flat().map((part) => Buffer.from(part)));
  const view = new DataView(weights.buffer, weights.byteOffset, weights.length);
  const needed = bytesNeeded(weightSpecs, view);
  if (needed !== weights.length) {
    throw new Error(
      `${folder}: the weights to save need ${needed} bytes, but have ${weights.length}`,
    );
  }
  return {weights, json: (name) => JSON.stringify({...fields, weightsManifest: manifest(name)})};
}

/** The permissions that a file's replacement takes over, if there is such a file. */
async function modeOf(file: string): Promise<number | undefined> {
  const status = await fs.stat(file).catch(() => undefined);
  if (status?.isFile() === false) throw new Error(`${file} is not a regular file`);
  return status && status.mode & 0o777;
}

/** Some file systems have no permissions, or no way to sync a directory. */
function ignoreUnsupported(error: NodeJS.ErrnoException): void {
  if (!['EINVAL', 'ENOSYS', 'ENOTSUP', 'EPERM'].includes(error.code ?? '')) throw error;
}

async function writeToDisk(file: string, data: Buffer | string, mode?: number): Promise<void> {
  const handle = await fs.open(file, 'wx', mode);
  try {
    if (mode !== undefined) await handle.chmod(mode).catch(ignoreUnsupported);
    await handle.writeFile(data);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/**
 * Two files can't be renamed at once. So model.json first names the new weights under another name,
 * which switches models in one step and leaves weights.bin free to be replaced.
 */
async function replace(
  folder: string,
  directory: fs.FileHandle,
  contents: Contents,
): Promise<void> {
  const [model, weights] = [path.join(folder, MODEL), path.join(folder, WEIGHTS)];
  const [modelMode, weightsMode] = [await modeOf(model), await modeOf(weights)];
  const draft = (type: string) =>
    path.join(folder, `weft-save-${randomBytes(8).toString('hex')}.${type}`);
  const [interimWeights, interimModel] = [draft('bin'), draft('json')];
  const [finalWeights, finalModel] = [draft('bin'), draft('json')];
  const sync = () => directory.sync().catch(ignoreUnsupported);
  const remove = (files: string[]) => Promise.all(files.map((file) => fs.rm(file, {force: true})));

  try {
    await writeToDisk(interimWeights, contents.weights, weightsMode);
    // Not every file system has hard links.
    await fs
      .link(interimWeights, finalWeights)
      .catch(() => writeToDisk(finalWeights, contents.weights, weightsMode));
    await writeToDisk(interimModel, contents.json(path.basename(interimWeights)), modelMode);
    await writeToDisk(finalModel, contents.json(WEIGHTS), modelMode);
    await sync();
    await fs.rename(interimModel, model);
  } catch (error) {
    await remove([interimWeights, interimModel, finalWeights, finalModel]);
    throw error;
  }
  // Each step reaches the disk before the next, in case the power fails.
  await sync();
  await fs.rename(finalWeights, weights);
  await sync();
  await fs.rename(finalModel, model);
  await sync();

  // Those of any save that was killed go too.
  const drafts = (await fs.readdir(folder)).filter((name) => DRAFT.test(name));
  await remove(drafts.map((name) => path.join(folder, name)));
}

/** Keeps other processes' saves out until the directory is closed. */
async function lock(directory: fs.FileHandle): Promise<void> {
  const deadline = performance.now() + LOCK_WAIT_MS;
  while (!addon.tryLock(directory.fd)) {
    if (performance.now() > deadline) throw new Error('another process keeps it locked');
    await sleep(LOCK_POLL_MS);
  }
}

async function write(folder: string, contents: Contents): Promise<void> {
  await fs.mkdir(folder, {recursive: true});
  const directory = await fs.open(folder, 'r');
  try {
    await lock(directory);
    await replace(folder, directory, contents);
  } finally {
    await directory.close();
  }
}

/** Saves run in the order of their calls, so that the last one stays even if none was awaited. */
let lastSave: Promise<unknown> = Promise.resolve();

/** Writes model.json and weights.bin into a folder, which it makes if there is none. */
export async function writeModel(folder: string, artifacts: io.ModelArtifacts): Promise<void> {
  const contents = contentsOf(artifacts, folder);
  const saving = lastSave.then(() => write(folder, contents));
  lastSave = Promise.allSettled([saving]).then(() => {});
  await saving.catch((cause: NodeJS.ErrnoException) => {
    const reason = cause.code === 'EEXIST' ? 'it exists as a file' : cause.message;
    const error = new Error(`${folder}: a model can't be saved there: ${reason}`, {cause});
    throw Object.assign(error, {code: cause.code});
  });
}
