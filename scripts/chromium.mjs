// Opens pages of this repository in headless Chromium, for the tests and the benchmark.
import {execFileSync} from 'node:child_process';
import {once} from 'node:events';
import {createServer} from 'node:http';
import {fileURLToPath} from 'node:url';
import {chromium} from 'playwright-core';
import sirv from 'sirv';

const DRIVERS = {
  // The driver that native programs get: a GPU's, or else Mesa's llvmpipe.
  system: ['--use-angle=gl-egl', '--ignore-gpu-blocklist', '--enable-gpu'],
  swiftshader: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader'],
  none: ['--disable-gpu', '--disable-software-rasterizer'],
};

/** Calls `use(page)` with a page at `path`. CHROMIUM names the browser, if it isn't on the PATH. */
export async function withPage(path, driver, use) {
  const root = fileURLToPath(new URL('..', import.meta.url));
  // Only an isolated page gets a fine clock.
  const setHeaders = (response) => {
    response.setHeader('Cross-Origin-Opener-Policy', 'same-origin');
    response.setHeader('Cross-Origin-Embedder-Policy', 'require-corp');
  };
  const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], {encoding: 'utf8'}).trim();
  const browser = await chromium.launch({executablePath, args: [...DRIVERS[driver], '--disable-gpu-watchdog']});
  const server = createServer(sirv(root, {dev: true, setHeaders})).listen(0, '127.0.0.1');
  try {
    await once(server, 'listening');
    const page = await browser.newPage({viewport: {width: 1000, height: 680}});
    page.setDefaultTimeout(120_000);
    await page.goto(`http://127.0.0.1:${server.address().port}/${path}`);
    return await use(page);
  } finally {
    server.close();
    await browser.close();
  }
}
