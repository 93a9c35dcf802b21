// Compiling takes a third of a start, and Node's own cache is newer than Node 20 and lacks the functions that ran.
// So a program's chunks are loaded here, and V8's code for them is kept beside them, where only their owner can write.
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { cachedDataVersionTag } from "node:v8";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";

const CHECKSUM_BYTES = 4;

interface Chunk {
  readonly script: Script;
  readonly sourceChecksum: number;
  readonly cachePath: string;
  readonly wasCached: boolean;
  readonly module: { exports: unknown };
}

/** V8 compares only the length of the source, and crashes on damaged code, so the checksum covers both. */
function readCode(path: string, sourceChecksum: number): Buffer | undefined {
  try {
    const file = readFileSync(path);
    const code = file.subarray(CHECKSUM_BYTES);
    return file.readUInt32BE() === crc32(code, sourceChecksum) ? code : undefined;
  } catch {
    return undefined;
  }
}

/** The file appears whole or not at all, since several programs may end at once. */
function writeCode({ script, sourceChecksum, cachePath }: Chunk): void {
  const temporary = `${cachePath}.${process.pid}.cache`;
  try {
    // The folder is tried first, so that a read-only install does not serialise code in vain.
    writeFileSync(temporary, "");
    const code = script.createCachedData();
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32BE(crc32(code, sourceChecksum));
    writeFileSync(temporary, Buffer.concat([checksum, code]));
    renameSync(temporary, cachePath);
  } catch {
    // A package that is installed read-only is compiled at each start.
    rmSync(temporary, { force: true });
  }
}

/** Runs a CommonJS chunk and those that it requires. Each `command` calls other functions, so it has its own cache. */
export function runWithCodeCache(entry: string, command: string): void {
  const cacheSuffix = `.${command}.${cachedDataVersionTag()}.cache`;
  const requireFromNode = createRequire(entry);
  const chunks = new Map<string, Chunk>();

  function load(filename: string): unknown {
    const loaded = chunks.get(filename);
    if (loaded) return loaded.module.exports;
    const source = readFileSync(filename);
    const sourceChecksum = crc32(source);
    const cachePath = filename + cacheSuffix;
    const cachedData = readCode(cachePath, sourceChecksum);
    const script = new Script(`(function (module, exports, require, __filename) {${source}\n})`, {
      filename,
      cachedData,
    });
    const module = { exports: {} };
    chunks.set(filename, { script, sourceChecksum, cachePath, wasCached: cachedData !== undefined, module });
    const require = (id: string) => (id.startsWith(".") ? load(join(dirname(filename), id)) : requireFromNode(id));
    try {
      script.runInThisContext()(module, module.exports, require, filename);
    } catch (error) {
      chunks.delete(filename);
      throw error;
    }
    return module.exports;
  }

  // A run that needed a new chunk has probably called new functions in the others too, so all are written again.
  process.on("exit", () => {
    if ([...chunks.values()].some(({ wasCached }) => !wasCached)) chunks.forEach(writeCode);
  });
  load(entry);
}
