// The tarball, installed in a project of its own.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import {tmpdir} from 'node:os';
import path from 'node:path';
import {after, before, test} from 'node:test';
import {ROOT, runScript} from './script.mjs';

const project = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'weft-')));
const inProject = (...names) => path.join(project, ...names);
const npm = (cwd, ...args) => execFileSync('npm', [...args, '--silent'], {cwd, encoding: 'utf8'});

before(() => {
  // What `prepack` would build is built already.
  const tarball = npm(ROOT, 'pack', '--ignore-scripts', '--pack-destination', project).trim();
  fs.writeFileSync(inProject('package.json'), '{}');
  npm(project, 'install', tarball, '--offline', '--legacy-peer-deps', '--cache', 'cache');
  const peers = 'node_modules/@tensorflow';
  fs.symlinkSync(path.join(ROOT, peers), inProject(peers));
});
after(() => fs.rmSync(project, {recursive: true}));

test('it installs with no script and no other package', () => {
  const {packages} = JSON.parse(fs.readFileSync(inProject('package-lock.json')));
  assert.deepEqual(Object.keys(packages), ['', 'node_modules/weft-node']);
  assert.equal(packages['node_modules/weft-node'].hasInstallScript, undefined);
});

test('it works from CommonJS and from an ES module', () => {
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
  assert.deepEqual(added.filter((file) => !isOurs(file) && !isRuntime(file)), []);
});

test('its types are found', () => {
  const source = `
    import {passes, setDeferral, type Pass} from 'weft-node/backend';
    export const list: Pass[] = passes(() => {});
    // @ts-expect-error
    setDeferral('often');`;
  fs.writeFileSync(inProject('use.mts'), source);
  const tsc = path.join(ROOT, 'node_modules/.bin/tsc');
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'node16'];
  assert.equal(execFileSync(tsc, [...flags, 'use.mts'], {cwd: project, encoding: 'utf8'}), '');
});
