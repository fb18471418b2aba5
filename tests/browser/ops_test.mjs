// Runs the C++ tests, compiled to wasm, in Chromium.
import assert from 'node:assert/strict';
import {describe, test} from 'node:test';
import {withPage} from '../../scripts/chromium.mjs';

async function runInPage(filter) {
  const contexts = [];
  const {getContext} = OffscreenCanvas.prototype;
  OffscreenCanvas.prototype.getContext = function (...args) {
    contexts.push(getContext.apply(this, args));
    return contexts.at(-1);
  };
  globalThis.loseEveryContext = () => contexts.forEach((gl) => gl.getExtension('WEBGL_lose_context').loseContext());

  const lines = [];
  const print = (line) => lines.push(line);
  const {default: create} = await import('/build-web/tests/browser/weft_tests.mjs');
  const module = await create({print, printErr: print});
  const status = module.callMain(['--gtest_brief=1', `--gtest_filter=${filter}`]);
  return {status, log: lines.join('\n')};
}

// llvmpipe would spend most of the time optimising shaders that run once.
process.env.GALLIVM_PERF = 'nopt';

describe('in Chromium', {concurrency: 2}, () => {
  for (const [name, driver, filter, atLeast] of [
    ['webgl passes the op tests', 'system', '*webgl*:WebGl*', 400],
    ['cpu passes the op tests', 'none', '*WASM*:Ops/*/cpu_*', 400],
    ['webgl passes on a second driver', 'swiftshader', '*Semantics*webgl:*SpecialValues/webgl*:*Accuracy*webgl*', 100],
    ['a lost context is an error', 'system', 'LostContext*', 1],
  ]) {
    test(name, async (context) => {
      const {status, log} = await withPage('scripts/blank.html', driver, (page) => page.evaluate(runInPage, filter));
      assert.equal(status, 0, log);
      const passed = Number(/PASSED {2}\] (\d+)/.exec(log)[1]);
      assert.ok(passed >= atLeast, log);
      context.diagnostic(`${passed} tests`);
    });
  }
});
