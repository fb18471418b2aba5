// Times Weft's or tfjs's webgl backend in Chromium: node browser.mjs weft|tfjs. It speaks the
// protocol that measure.h describes. Each run ends by waiting for the GPU, and reads no result.
import {createInterface} from 'node:readline';
import {withPage} from '../../scripts/chromium.mjs';

async function timeWeft(workload) {
  const input = new TextEncoder().encode(JSON.stringify(workload));
  const lines = [];
  let read = 0;
  const {default: create} = await import('/build-web/bench/weft_bench.mjs');
  await create({arguments: ['webgl'], stdin: () => input[read++] ?? null, print: (line) => lines.push(line)});
  return JSON.parse(lines.at(-1));
}

async function timeTfjs(workload) {
  const {tf} = globalThis;
  const {timeWorkload} = await import('/bench/workloads/tfjs_programs.mjs');
  tf.enableProdMode();
  if (!(await tf.setBackend('webgl'))) throw new Error("tfjs's webgl backend did not start");

  // The same wait as Weft's: clear a pixel after all the other work, and read it.
  const {gl} = tf.backend().gpgpu;
  const marker = gl.createFramebuffer();
  const wait = () => {
    const previous = gl.getParameter(gl.FRAMEBUFFER_BINDING);
    gl.bindFramebuffer(gl.FRAMEBUFFER, marker);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
    gl.bindFramebuffer(gl.FRAMEBUFFER, previous);
  };
  const pixel = gl.createRenderbuffer();
  gl.bindRenderbuffer(gl.RENDERBUFFER, pixel);
  gl.renderbufferStorage(gl.RENDERBUFFER, gl.RGBA8, 1, 1);
  gl.bindFramebuffer(gl.FRAMEBUFFER, marker);
  gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, pixel);
  return timeWorkload(tf, workload, wait);
}

const isTfjs = process.argv[2] === 'tfjs';
await withPage('scripts/blank.html', process.env.WEFT_BENCH_DRIVER ?? 'system', async (page) => {
  for await (const line of createInterface({input: process.stdin})) {
    await page.reload();
    if (isTfjs) await page.addScriptTag({url: '/node_modules/@tensorflow/tfjs/dist/tf.min.js'});
    console.log(await page.evaluate(isTfjs ? timeTfjs : timeWeft, JSON.parse(line)));
  }
});
