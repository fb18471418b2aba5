// The tarball, installed in a project of its own: under its name, and under tfjs-node's.
import assert from 'node:assert/strict';
import {execFileSync, spawnSync} from 'node:child_process';
import fs from 'node:fs';
import {tmpdir} from 'node:os';
import path from 'node:path';
import {after, before, test} from 'node:test';
import {makeFolder} from './folder.mjs';
import {ROOT, runScript} from './script.mjs';

const project = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'weft-')));
const inProject = (...names) => path.join(project, ...names);
const npm = (cwd, ...args) => execFileSync('npm', [...args, '--silent'], {cwd, encoding: 'utf8'});
const OFFLINE = ['--offline', '--legacy-peer-deps', '--cache', inProject('cache')];

before(() => {
  // What `prepack` would build is built already.
  const tarball = npm(ROOT, 'pack', '--ignore-scripts', '--pack-destination', project).trim();
  fs.writeFileSync(inProject('package.json'), '{}');
  npm(project, 'install', tarball, `@tensorflow/tfjs-node@file:${tarball}`, ...OFFLINE);
  for (const name of ['tfjs', 'tfjs-core', 'tfjs-layers']) {
    const peer = `node_modules/@tensorflow/${name}`;
    fs.symlinkSync(path.join(ROOT, peer), inProject(peer));
  }
});
after(() => fs.rmSync(project, {recursive: true}));

test('it installs with no script and no other package', () => {
  const {packages} = JSON.parse(fs.readFileSync(inProject('package-lock.json')));
  const folders = ['', 'node_modules/@tensorflow/tfjs-node', 'node_modules/weft-node'];
  assert.deepEqual(Object.keys(packages), folders);
  assert.equal(packages['node_modules/weft-node'].hasInstallScript, undefined);
});

test('under the alias, it saves and loads from CommonJS and from an ES module', () => {
  const use = `
    const model = tf.sequential({layers: [layers.dense({units: 1, inputShape: [2], kernelInitializer: 'ones'})]});
    model.save('file://saved')
      .then(() => tf.loadLayersModel(new NodeFileSystem('saved/model.json')))
      .then((loaded) => loaded.predict(tf.tensor([[3, 4]])).arraySync())
      .then((y) => console.log(tf.getBackend(), y, decodeImage === tf.node.decodeImage));`;
  // The second copy of the package must not register a second handler for file://.
  const required = `
    const tf = require('@tensorflow/tfjs-node');
    const {layers} = require('weft-node');
    const {decodeImage} = require('@tensorflow/tfjs-node/dist/image');
    const {NodeFileSystem} = require('@tensorflow/tfjs-node/dist/io/file_system');`;
  const imported = `
    import tf, {layers} from '@tensorflow/tfjs-node';
    import {decodeImage} from '@tensorflow/tfjs-node/dist/image.js';
    import {NodeFileSystem} from '@tensorflow/tfjs-node/dist/io/file_system.js';`;
  const output = 'tensorflow [ [ 7 ] ] true\n';
  assert.equal(runScript(required + use, {cwd: project}), output);
  assert.equal(runScript(imported + use, {cwd: project, type: 'module'}), output);
});

test('the backend needs no part of tfjs but its core', () => {
  // It loads the converter if that is installed, to run its graph models. So here it is not.
  const source = `
    const Module = require('node:module');
    const resolve = Module._resolveFilename;
    Module._resolveFilename = (name, ...rest) => resolve(name.replace('tfjs-converter', 'absent'), ...rest);
    require('weft-node/backend');
    const parts = Object.keys(require.cache).map((file) => /@tensorflow.([\\w-]+)/.exec(file)?.[1]);
    console.log(...new Set(parts.filter(Boolean)));`;
  assert.equal(runScript(source, {cwd: project}), 'tfjs-core\n');
});

test('the backend works from CommonJS and from an ES module', () => {
  const use = `
    const y = tf.squaredDifference([1, 4], 3);
    evaluate(y);
    console.log(tf.getBackend(), y.arraySync());`;
  const required = `
    const tf = require('@tensorflow/tfjs-core');
    const {evaluate} = require('weft-node/backend');`;
  const imported = `
    import * as tf from '@tensorflow/tfjs-core';
    import {evaluate} from 'weft-node/backend';`;
  assert.equal(runScript(required + use, {cwd: project}), 'weft [ 4, 1 ]\n');
  assert.equal(runScript(imported + use, {cwd: project, type: 'module'}), 'weft [ 4, 1 ]\n');
});

test('it loads no library from outside itself, bar the C and C++ runtimes', () => {
  const source = `
    const loaded = () => process.report.getReport().sharedObjects;
    const before = new Set(loaded());
    require('weft-node/backend');
    console.log(JSON.stringify(loaded().filter((file) => !before.has(file))));`;
  const added = JSON.parse(runScript(source, {cwd: project}));
  const isOurs = (file) => file.startsWith(inProject('node_modules/weft-node/'));
  const isRuntime = (file) => /\/lib(m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/.test(file);
  assert.ok(added.some(isOurs));
  assert.deepEqual(
    added.filter((file) => !isOurs(file) && !isRuntime(file)),
    [],
  );
});

test('it has the licence of each library that it bundles', () => {
  const folder = inProject('node_modules/weft-node/build/npm');
  const libraries = fs.readdirSync(folder).filter((file) => file.includes('.so'));
  assert.ok(libraries.length > 0);
  for (const name of [...libraries, 'json', 'Apache-2.0']) {
    const file = `${folder}/licenses/${name.replace(/\.so.*/, '')}.txt`;
    assert.match(fs.readFileSync(file, 'utf8'), /copyright/i);
  }
});

test('an addon that is missing or for another machine is an error that says what to do', (t) => {
  const folder = makeFolder(t, {'core/addon.js': fs.readFileSync(`${ROOT}build/npm/core/addon.js`)});
  const source = `try { require('./core/addon.js'); } catch (error) { console.log(error.message); }`;
  assert.match(runScript(source, {cwd: folder}), /Cannot find module.*\n.*npm ci && npm pack/);
  fs.writeFileSync(`${folder}/weft.node`, 'not a library');
  assert.match(runScript(source, {cwd: folder}), /no addon that works.*weft.node.*\n.*npm pack/);
});

/** A repository with our install scripts, where building only checks for packages and leaves a mark. */
function makeRepository(t) {
  const {name, version, files, scripts} = JSON.parse(fs.readFileSync(`${ROOT}package.json`));
  const build = scripts.build.replace(/cmake.*/, 'mkdir -p build/npm/node && echo built >> build/npm/node/index.js');
  const manifest = JSON.stringify({name, version, files, scripts: {...scripts, build}});
  const checkout = makeFolder(t, {'package.json': manifest});
  fs.cpSync(`${ROOT}scripts/packages.sh`, `${checkout}/scripts/packages.sh`);
  const author = ['-c', 'user.name=test', '-c', 'user.email=', '-c', 'commit.gpgSign=false'];
  for (const command of [['init'], ['add', '.'], ['commit', '--message', 'Start']]) {
    execFileSync('git', [...author, ...command], {cwd: checkout, stdio: 'pipe'});
  }
  return checkout;
}

/** Installs it on a stand-in for Debian that lacks one package, and where none may be installed. */
function installFromGit(t, checkout, missing) {
  const leaveMark = '#!/bin/sh\ntouch "$(dirname "$0")/../installed"';
  const user = makeFolder(t, {
    'package.json': '{}',
    'bin/sudo': leaveMark,
    'bin/apt-get': leaveMark,
    'bin/dpkg-query': `#!/bin/sh\n[ "$4" = ${missing} ] || echo install ok installed`,
  });
  for (const name of fs.readdirSync(`${user}/bin`)) fs.chmodSync(`${user}/bin/${name}`, 0o755);
  const args = ['install', `@tensorflow/tfjs-node@git+file://${checkout}`, '--allow-git=all', ...OFFLINE];
  const env = {...process.env, PATH: `${user}/bin:${process.env.PATH}`};
  const {status, stderr} = spawnSync('npm', args, {cwd: user, env, encoding: 'utf8'});
  assert.ok(!fs.existsSync(`${user}/installed`));
  return {user, status, stderr};
}

test('installing from git builds it, and installing in a checkout does not', (t) => {
  const checkout = makeRepository(t);
  npm(checkout, 'install', ...OFFLINE);
  assert.ok(!fs.existsSync(`${checkout}/build`));

  const {user, status, stderr} = installFromGit(t, checkout, 'nothing');
  assert.equal(status, 0, stderr);
  const built = `${user}/node_modules/@tensorflow/tfjs-node/build/npm/node/index.js`;
  assert.equal(fs.readFileSync(built, 'utf8'), 'built\n');
});

test('installing from git names a missing system package, and installs none', (t) => {
  const {status, stderr} = installFromGit(t, makeRepository(t), 'libhwy-dev');
  assert.notEqual(status, 0);
  assert.match(stderr, /apt-get install libhwy-dev$/m);
});

test('its types are found', () => {
  const source = `
    import {passes, setDeferral, type Pass} from 'weft-node/backend';
    export const list: Pass[] = passes(() => {});
    // @ts-expect-error
    setDeferral('often');

    import * as tf from '@tensorflow/tfjs-node';
    import type {TFSavedModel} from '@tensorflow/tfjs-node/dist/saved_model';
    export const model: Promise<tf.LayersModel> = tf.loadLayersModel(tf.io.fileSystem('a'));
    export const saved: Promise<TFSavedModel> = tf.node.loadSavedModel('a');
    export const heads: tf.layers.Layer = tf.layers.multiHeadAttention({numHeads: 1, keyDim: 2});
    export const optimizer: tf.Optimizer = tf.train.adamw(0.1);
    export const callback: tf.CustomCallback = tf.node.tensorBoard('a', {updateFreq: 'batch'});
    // @ts-expect-error
    tf.io.fileSystem(1);`;
  fs.writeFileSync(inProject('use.mts'), source);
  const tsc = path.join(ROOT, 'node_modules/.bin/tsc');
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'node16'];
  assert.equal(execFileSync(tsc, [...flags, 'use.mts'], {cwd: project, encoding: 'utf8'}), '');
});
