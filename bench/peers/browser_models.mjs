// Times graph models on tfjs's webgl backend in Chromium. It speaks the protocol that measure.h
// describes. With the argument `driver` it prints instead which GL driver that backend gets.
import {createInterface} from 'node:readline';
import {withPage} from '../../scripts/chromium.mjs';

async function start() {
  const {tf} = globalThis;
  tf.enableProdMode();
  if (!(await tf.setBackend('webgl'))) throw new Error("tfjs's webgl backend did not start");
  const {gl} = tf.backend().gpgpu;
  return gl.getParameter(gl.getExtension('WEBGL_debug_renderer_info').UNMASKED_RENDERER_WEBGL);
}

async function time(workload) {
  const {timeGraph} = await import('/bench/workloads/tfjs_graph.mjs');
  return timeGraph(globalThis.tf, workload);
}

await withPage('scripts/blank.html', 'system', async (page) => {
  await page.addScriptTag({url: '/node_modules/@tensorflow/tfjs/dist/tf.min.js'});
  const driver = await page.evaluate(start);
  if (process.argv[2] === 'driver') return console.log(driver);
  for await (const line of createInterface({input: process.stdin})) {
    console.log(JSON.stringify(await page.evaluate(time, JSON.parse(line))));
  }
});
