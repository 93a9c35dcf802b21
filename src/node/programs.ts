import { execFile } from "node:child_process";

/** Runs a program of the host's, without a shell, and gives its output. */
export function runProgram(program: string, args: readonly string[]): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const problem = error.code === "ENOENT" ? "not installed" : stderr.trim() || error.message;
      reject(Object.assign(new Error(`${program}: ${problem}`), { code: error.code, stdout }));
    });
    child.stdin?.end();
  });
}
