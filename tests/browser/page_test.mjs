// Uses the example page as a person would. It leaves a screenshot in build-web.
import assert from 'node:assert/strict';
import {test} from 'node:test';
import {withPage} from '../../scripts/chromium.mjs';

const PAGE = 'build-web/site/index.html';

async function errorOnceDone(page, start) {
  const text = await page.locator('#status.done', {hasText: start}).textContent();
  assert.match(text, /in \d+ ms/);
  return Number(/error of ([\d.]+)/.exec(text)[1]);
}

function coloursShown(page) {
  return page.locator('#result').evaluate((canvas) => {
    const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size;
  });
}

/** Drops a picture of three stripes, or a file of this text. */
function drop(page, name, text) {
  return page.evaluate(async ([name, text]) => {
    const canvas = new OffscreenCanvas(33, 21);
    const context = canvas.getContext('2d');
    ['red', 'green', 'blue'].forEach((colour, i) => {
      context.fillStyle = colour;
      context.fillRect(11 * i, 0, 11, 21);
    });
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text ?? (await canvas.convertToBlob())], name));
    document.body.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true}));
  }, [name, text]);
}

test('the page reduces a photograph alike on both backends', () =>
  withPage(PAGE, 'system', async (page) => {
    const onCpu = await errorOnceDone(page, '16 colours on cpu');
    await page.selectOption('#backend', 'webgl');
    const onGpu = await errorOnceDone(page, '16 colours on webgl');
    assert.ok(onCpu > 0 && Math.abs(onCpu - onGpu) < 0.05, `${onCpu} and ${onGpu}`);
    assert.equal(await coloursShown(page), 16);
    await page.screenshot({path: 'build-web/page.png'});

    await drop(page, '<b>stripes</b>.png');
    await page.getByText('<b>stripes</b>.png, 33 × 21').waitFor();
    await page.fill('#colours', '4');
    await page.press('#colours', 'Tab');
    assert.equal(await errorOnceDone(page, '4 colours on webgl'), 0);
    assert.equal(await coloursShown(page), 3);

    await drop(page, 'notes.txt', 'no picture');
    await page.locator('#status.failed', {hasText: 'notes.txt is not a picture'}).waitFor();
    await page.fill('#colours', '0');
    await page.press('#colours', 'Tab');
    await page.locator('#status.failed', {hasText: 'Colours:'}).waitFor();
  }));

test('the page works without WebGL', () =>
  withPage(PAGE, 'none', async (page) => {
    await errorOnceDone(page, '16 colours on cpu');
    assert.match(await page.locator('option:disabled').getAttribute('title'), /no WebGL2 context/);
  }));
