// What a `file://` string names. tfjs-node takes the rest of it for a plain path, and programs
// build such strings by hand; but a true URL, as `pathToFileURL` makes, has escapes such as %20.
import {existsSync} from 'node:fs';
import {unescape} from 'node:querystring';
import {fileURLToPath} from 'node:url';

/** No encoder escapes a letter or a digit, so `run%41` is a name like any other. */
const NEEDLESS_ESCAPE = /%(3\d|[46][1-9a-f]|[57][\da])/i;

/** Whether an encoder could have made it: it is absolute, and escaped just where it must be. */
function isTrueUrl(url: string): boolean {
  try {
    fileURLToPath(url);
    return new URL(url).href === url && !NEEDLESS_ESCAPE.test(url);
  } catch {
    return false;
  }
}

/** The first name with a percent sign decides, by the spelling in which it exists, if it does. */
export function pathOfUrl(url: string): string {
  const plain = url.slice('file://'.length);
  const start = /^[^%]*%[^/]*/.exec(plain)?.[0];
  if (start === undefined || existsSync(start)) return plain;
  return existsSync(unescape(start)) || isTrueUrl(url) ? unescape(plain) : plain;
}
