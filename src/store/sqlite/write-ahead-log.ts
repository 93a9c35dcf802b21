// Checks a write-ahead log before SQLite opens it. SQLite takes damage for the log's end, and drops the rest in silence.
import { readFileSync } from "node:fs";
import { sizeOf } from "./format.ts";

const HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
/** A log starts with one of these numbers, which gives the byte order of its checksums. */
const LITTLE_ENDIAN_MAGIC = 0x377f0682;
const BIG_ENDIAN_MAGIC = 0x377f0683;

type Checksum = readonly [number, number];

/** SQLite's running checksum, as its file format defines it, continued over some bytes. */
function continued([first, second]: Checksum, bytes: Buffer, isLittleEndian: boolean): Checksum {
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  for (let offset = 0; offset < bytes.length; offset += 8) {
    first = (first + words.getUint32(offset, isLittleEndian) + second) >>> 0;
    second = (second + words.getUint32(offset + 4, isLittleEndian) + first) >>> 0;
  }
  return [first, second];
}

const storedAt = (log: Buffer, offset: number): Checksum => [log.readUInt32BE(offset), log.readUInt32BE(offset + 4)];
const isSame = (a: Checksum, b: Checksum) => a[0] === b[0] && a[1] === b[1];

/**
 * A crash can tear only the last transaction, since each is synced before the next begins. So a bad frame is damage if
 * two commits lie at or after it.
 */
function checkFrames(log: Buffer, isLittleEndian: boolean): void {
  const frameBytes = FRAME_HEADER_BYTES + log.readUInt32BE(8);
  const salt = log.subarray(16, 24);
  let previous = storedAt(log, 24);
  let hasBadFrame = false;
  let commitsSinceBadFrame = 0;
  for (let start = HEADER_BYTES; start + frameBytes <= log.length; start += frameBytes) {
    const frame = log.subarray(start, start + frameBytes);
    // A frame with another salt is left from before the log was last reset.
    const isCurrent = frame.subarray(8, 16).equals(salt);
    const ofHeader = continued(previous, frame.subarray(0, 8), isLittleEndian);
    previous = storedAt(frame, 16);
    hasBadFrame ||=
      !isCurrent || !isSame(continued(ofHeader, frame.subarray(FRAME_HEADER_BYTES), isLittleEndian), previous);
    const isCommit = frame.readUInt32BE(4) !== 0;
    if (hasBadFrame && isCurrent && isCommit && ++commitsSinceBadFrame > 1)
      throw new Error("its write-ahead log has a damaged frame before later commits");
  }
}

/** Throws if SQLite would discard committed writes from the log of the database at `path`. */
export function checkWriteAheadLog(path: string): void {
  if (sizeOf(`${path}-wal`) === 0) return;
  if (sizeOf(path) === 0) throw new Error("it is empty, but has a write-ahead log");
  const log = readFileSync(`${path}-wal`);
  const magic = log.length < HEADER_BYTES ? 0 : log.readUInt32BE();
  if (magic !== LITTLE_ENDIAN_MAGIC && magic !== BIG_ENDIAN_MAGIC) throw new Error("its write-ahead log has no header");
  const isLittleEndian = magic === LITTLE_ENDIAN_MAGIC;
  if (!isSame(continued([0, 0], log.subarray(0, 24), isLittleEndian), storedAt(log, 24)))
    throw new Error("the header of its write-ahead log has a wrong checksum");
  checkFrames(log, isLittleEndian);
}
