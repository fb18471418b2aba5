// Runs the specs that @tensorflow/tfjs-core ships, all of them, on one of Weft's backends:
//   node upstream.mjs [--backend weft-webgl] [--deferral always] [--filter REGEX]
import {createRequire} from 'node:module';
import path from 'node:path';
import {parseArgs} from 'node:util';
import {compileFunction} from 'node:vm';
import tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-backend-cpu';
import {build} from 'esbuild';
import Jasmine from 'jasmine';
import weft from 'weft-node/backend';
import EXPECTED_FAILURES from './expected_failures/index.mjs';

const SPEC_COUNT = 4225;
const CORE = createRequire(import.meta.url).resolve('@tensorflow/tfjs-core');
const DIST = path.dirname(CORE);

/**
 * The specs are ES modules whose imports have no extensions, so they are bundled. Their `../index`
 * stays the Node build that the backend has; the rest finds its engine through tfjs's globals.
 */
async function defineSpecs(backendName) {
  const environment = {name: backendName, backendName, flags: {}, isDataSync: true};
  const keepCore = ({path: target, resolveDir}) => {
    const file = path.resolve(resolveDir, target);
    return file === DIST || file === path.join(DIST, 'index') ? {path: CORE, external: true} : null;
  };
  const {outputFiles} = await build({
    stdin: {
      resolveDir: DIST,
      contents: `
        require('./public/chained_ops/register_all_chained_ops');
        require('./register_all_gradients');
        require('./jasmine_util').setTestEnvs([${JSON.stringify(environment)}]);
        require('./tests');`,
    },
    bundle: true,
    write: false,
    platform: 'node',
    packages: 'external',
    ignoreAnnotations: true, // Or "sideEffects" in its package.json drops the specs.
    logLevel: 'error',
    plugins: [{name: 'core', setup: (bundler) => bundler.onResolve({filter: /^\./}, keepCore)}],
  });
  compileFunction(outputFiles[0].text, ['require'], {filename: 'specs.js'})(createRequire(CORE));
}

const counts = {passed: 0, failed: 0, pending: 0, excluded: 0, expected: 0};
const mustFail = new Set(EXPECTED_FAILURES.flatMap(({specs}) => specs));

function fail(name, message) {
  counts.failed++;
  console.log(`FAIL ${name}\n     ${message.slice(0, 400)}`);
}

function record({fullName = 'at the top level', status, failedExpectations}) {
  const name = fullName.replace(` ${options.backend} {}`, '');
  const isListed = mustFail.has(name);
  if (status === 'failed' && isListed) counts.expected++;
  else if (status === 'failed') fail(name, failedExpectations[0].message);
  else if (status === 'passed' && isListed) fail(name, 'It is listed as failing, but it passed.');
  else counts[status]++;
}

/** Runs the tests of the right values that stand beside the expected failures. */
async function checkRightValues() {
  for (const {specs, reason, check} of EXPECTED_FAILURES) {
    if (!specs.some((name) => filter.test(name))) continue;
    try {
      await check();
    } catch (error) {
      fail(`the right value, where ${reason}`, error.message);
    }
  }
}

/** An error in `beforeAll`, `afterAll` or a `describe` belongs to no spec. */
function recordStrays(suite) {
  if (suite.failedExpectations.length > 0) record({...suite, status: 'failed'});
}

/**
 * A backend that handed the specs' tiny tensors to the CPU would pass them all. So this notes the
 * specs that, when they read a value, have added to what is on the GPU.
 */
function watchGpu(runner) {
  const specs = new Set();
  let spec, bytesBefore;
  const backend = tf.backend();
  const bytes = () => backend.memory().numBytesInGPU;
  runner.addReporter({specStarted: ({id}) => void ([spec, bytesBefore] = [id, bytes()])});
  const methods = Object.getPrototypeOf(backend); // Each group of specs starts a backend afresh.
  for (const name of ['read', 'readSync']) {
    const method = methods[name];
    methods[name] = function (dataId) {
      const values = method.call(this, dataId);
      if (bytes() > bytesBefore) specs.add(spec);
      return values;
    };
  }
  return specs;
}

const {values: options} = parseArgs({
  options: {
    backend: {type: 'string', default: 'weft'},
    deferral: {type: 'string', default: 'automatic'},
    filter: {type: 'string'},
  },
});
const filter = new RegExp(options.filter ?? '');
weft.setDeferral(options.deferral);
// Otherwise tfjs would fall back to cpu, and every spec would pass.
if (!(await tf.setBackend(options.backend))) throw new Error(`${options.backend} did not start`);
tf.env().platform.fetch = (url) => Promise.reject(new Error(`A spec tried to fetch ${url}`));

await checkRightValues();

const runner = new Jasmine();
runner.exitOnCompletion = false;
runner.jasmine.DEFAULT_TIMEOUT_INTERVAL = 20000;
runner.env.configure({random: false, specFilter: (spec) => filter.test(spec.getFullName())});
runner.clearReporters();
runner.addReporter({specDone: record, suiteDone: recordStrays, jasmineDone: recordStrays});
const onGpu = options.backend === 'weft-webgl' ? watchGpu(runner) : undefined;
await defineSpecs(options.backend);
await runner.execute();

const {passed, expected, failed, pending} = counts;
const ran = passed + expected;
const isComplete =
  options.filter === undefined ? ran === SPEC_COUNT && expected >= mustFail.size : ran > 0;
console.log(
  `${passed} passed, ${expected} failed as expected, ${failed} failed, ${pending} skipped; ` +
    `the suite has ${SPEC_COUNT}`,
);
if (onGpu) console.log(`${onGpu.size} of them read what they had computed on the GPU`);
// The others expect errors, or test what stays on the CPU.
const isGpuUsed = !onGpu || options.filter !== undefined || onGpu.size > SPEC_COUNT / 3;
process.exitCode = isComplete && isGpuUsed && failed === 0 ? 0 : 1;
