// The pictures that the packages ship.
import fs from 'node:fs';

/** The URL of a file in an installed package, whether or not the package exports it. */
export const packageUrl = (name) => new URL(`node_modules/${name}`, import.meta.url);

/** The bytes of a file in an installed package. */
export const readPackageFile = (name) => fs.readFileSync(packageUrl(name));

/** Human's two sample JPEGs are base64 in its source: `face` and `body`. */
export function humanSample(name) {
  const source = readPackageFile('@vladmandic/human/src/sample.ts').toString();
  return Buffer.from(source.match(new RegExp(`const ${name}\\b[^=]*= \`([^\`]*)`))[1], 'base64');
}

/** One of face-api's six group photographs, as a JPEG. */
export const groupPhoto = (number) =>
  readPackageFile(`@vladmandic/face-api/demo/sample${number}.jpg`);
