import createWeft from './weft.mjs';

// A larger photograph is scaled down: the page couldn't show more, and would hang for longer.
const MAX_PIXELS = 1e6;

const [form] = document.forms;
const element = (id) => document.getElementById(id);
const weft = await createWeft();
const backends = weft.backends();
let photograph;

function report(text, state) {
  element('status').textContent = text;
  element('status').className = state;
}

function paint(canvas, image) {
  canvas.width = image.width;
  canvas.height = image.height;
  canvas.getContext('2d').putImageData(image, 0, 0);
}

async function run() {
  if (!photograph) return;
  report('Working…', 'working');
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  if (!form.checkValidity()) return report(`Colours: ${element('colours').validationMessage}`, 'failed');

  const {data, width, height} = photograph;
  const colours = element('colours').valueAsNumber;
  const backend = backends[element('backend').selectedIndex];
  const {failure, pixels, error, milliseconds} = weft.quantize(data, width, height, colours, backend.name);
  if (failure) return report(failure, 'failed');

  paint(element('result'), new ImageData(pixels, width, height));
  element('device').textContent = `${backend.name}: ${backend.description}`;
  report(`${colours} colours on ${backend.name} in ${milliseconds.toFixed(0)} ms, with an error of ${error.toFixed(2)} in 255`, 'done');
}

async function open(blob, name) {
  const bitmap = await createImageBitmap(blob).catch(() => null);
  if (!bitmap) return report(`${name} is not a picture that this browser can read`, 'failed');

  const scale = Math.min(1, Math.sqrt(MAX_PIXELS / (bitmap.width * bitmap.height)));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.ceil(side * scale));
  const context = new OffscreenCanvas(width, height).getContext('2d');
  context.fillStyle = 'white';
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0, width, height);
  photograph = context.getImageData(0, 0, width, height);

  paint(element('original'), photograph);
  element('caption').textContent = `${name}, ${scale < 1 ? 'scaled to ' : ''}${width} × ${height}`;
  await run();
}

for (const {name, available, description} of backends) {
  element('backend').add(Object.assign(new Option(name), {disabled: !available, title: description}));
}
form.addEventListener('submit', (event) => event.preventDefault());
form.addEventListener('change', ({target}) => {
  const file = target.files?.[0];
  return file ? open(file, file.name) : run();
});
addEventListener('dragover', (event) => event.preventDefault());
addEventListener('drop', (event) => {
  event.preventDefault();
  const [file] = event.dataTransfer.files;
  if (file) open(file, file.name);
});

await open(await (await fetch('cat.png')).blob(), 'cat.png');
