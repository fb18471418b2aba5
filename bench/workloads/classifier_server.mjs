// An HTTP classifier on loopback, kept busy by 16 clients while a trivial request is timed.
//
//   node classifier_server.mjs BACKEND SECONDS    prints {p99, perSecond, labels} as JSON
import {fork} from 'node:child_process';
import {once} from 'node:events';
import {readFileSync} from 'node:fs';
import http from 'node:http';
import {createRequire} from 'node:module';
import {buffer, text} from 'node:stream/consumers';
import {setTimeout} from 'node:timers/promises';
import {fileURLToPath} from 'node:url';

const CLIENTS = 16;
const PROBE_EVERY_MS = 10;
const PACKAGES = new URL('../../tests/models/node_modules/@vladmandic/', import.meta.url);
const [backend, seconds] = process.argv.slice(2);

async function serve() {
  const require = createRequire(import.meta.url);
  const tf = require('weft-node');
  if (backend === 'wasm') require('@tensorflow/tfjs-backend-wasm');
  tf.enableProdMode();
  if (!(await tf.setBackend(backend))) throw new Error(`${backend} did not start`);
  const model = await tf.loadGraphModel(new URL('human-models/models/faceres.json', PACKAGES).href);

  async function classify(photo) {
    const image = await tf.node.decodeImageAsync(photo, {channels: 3, size: [224, 224]});
    const label = tf.tidy(() => model.execute(image.toFloat().expandDims(), 'age_pred/Softmax').argMax(1));
    const [value] = await label.data();
    tf.dispose([image, label]);
    return value;
  }
  const server = http.createServer(async (request, response) => {
    response.end(request.method === 'POST' ? String(await classify(await buffer(request))) : 'ok');
  });
  server.listen(0, '127.0.0.1', () => process.send(server.address().port));
  process.on('disconnect', () => process.exit());
}

async function measure() {
  const server = fork(fileURLToPath(import.meta.url), [backend, seconds, 'serve']);
  const [port] = await once(server, 'message');
  const agent = new http.Agent({keepAlive: true});
  const ask = async (body) => {
    const request = http.request({host: '127.0.0.1', port, agent, method: body ? 'POST' : 'GET'});
    return text((await once(request.end(body), 'response'))[0]);
  };
  const photo = readFileSync(new URL('face-api/demo/sample1.jpg', PACKAGES));
  // Each connection is opened first, with one to spare for the probes.
  await Promise.all(Array.from({length: CLIENTS + 1}, () => ask(photo)));

  const start = performance.now();
  const goesOn = () => performance.now() - start < seconds * 1000;
  const labels = [];
  const clients = Array.from({length: CLIENTS}, async () => {
    while (goesOn()) labels.push(await ask(photo));
  });
  // A probe doesn't wait for the one before, or a long stall would count only once.
  const probes = [];
  while (goesOn()) {
    const sent = performance.now();
    probes.push(ask().then(() => performance.now() - sent));
    await setTimeout(PROBE_EVERY_MS);
  }
  await Promise.all(clients);
  const perSecond = (1000 * labels.length) / (performance.now() - start);
  const times = (await Promise.all(probes)).sort((a, b) => a - b);
  const p99 = times[Math.floor(0.99 * times.length)];
  console.log(JSON.stringify({p99, perSecond, labels: [...new Set(labels)]}));
  agent.destroy();
  server.disconnect();
}

await (process.argv[4] === 'serve' ? serve() : measure());
