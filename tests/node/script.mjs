import {execFileSync} from 'node:child_process';
import {fileURLToPath} from 'node:url';

export const ROOT = fileURLToPath(new URL('../../', import.meta.url));

/** Runs source code in a new process, and returns what it printed. A crash is an exception. */
export function runScript(source, {type = 'commonjs', cwd = ROOT} = {}) {
  const options = {cwd, input: source, encoding: 'utf8', timeout: 120000};
  return execFileSync(process.execPath, [`--input-type=${type}`], options);
}
