// Encodes and decodes plain protobuf messages, such as CRI's and etcd's, from a table of their fields.
import { setOwn } from "../../model/values/json.ts";
import { Reader, Writer } from "./bytes.ts";

export type MessageTable = Record<string, [name: string, number: number, type: string, shape?: "list" | "map"][]>;
type PlainMessage = Record<string, unknown>;
const zeroes: PlainMessage = { int: 0, double: 0, bool: false, string: "", bytes: Buffer.of() };

export function codecOf(messages: MessageTable, enums: Record<string, Record<string, number>> = {}) {
  const enumName = (type: string, number: number) =>
    Object.entries(enums[type] ?? {}).find(([, n]) => n === number)?.[0];
  const zeroOf = (type: string): unknown => zeroes[type] ?? enumName(type, 0);

  function writeValue(writer: Writer, field: number, type: string, value: unknown): void {
    if (type === "string") writer.string(field, String(value));
    else if (type === "bytes") writer.delimited(field, value as Uint8Array);
    else if (type === "int" || type === "bool") writer.integer(field, Number(value));
    else if (enums[type]) writer.integer(field, enums[type][String(value)] ?? 0);
    else {
      const start = writer.begin(field);
      writeMessage(writer, type, value as PlainMessage);
      writer.end(start);
    }
  }

  function writeMessage(writer: Writer, name: string, message: PlainMessage): void {
    for (const [key, field, type, shape] of messages[name] ?? []) {
      const value = message[key];
      if (value === undefined) continue;
      if (shape !== "map") {
        for (const item of shape ? (value as unknown[]) : [value]) writeValue(writer, field, type, item);
        continue;
      }
      for (const [entryKey, item] of Object.entries(value as PlainMessage)) {
        const start = writer.begin(field);
        writer.string(1, entryKey);
        writeValue(writer, 2, type, item);
        writer.end(start);
      }
    }
  }

  function readValue(reader: Reader, type: string): unknown {
    if (type === "string") return reader.string();
    if (type === "bytes") return reader.bytes();
    if (type === "double") return reader.double();
    if (type === "bool") return reader.integer() !== 0;
    // A time in nanoseconds loses its last digits as a double, and no caller needs them.
    if (type === "int") return Number(reader.integer());
    if (enums[type]) return enumName(type, Number(reader.integer()));
    return decode(type, reader.bytes());
  }

  function readEntry(reader: Reader, type: string, map: PlainMessage): void {
    let key = "";
    let value = zeroOf(type);
    for (let field = reader.next(); field; field = reader.next()) {
      if (field === 1) key = reader.string();
      else value = readValue(reader, type);
    }
    setOwn(map, key, value);
  }

  function encode(name: string, message: object): Buffer {
    const writer = new Writer();
    writeMessage(writer, name, message as PlainMessage);
    return writer.bytes;
  }

  /** Decodes a message. An absent field gets its zero value, except that an absent message stays undefined. */
  function decode(name: string, bytes: Uint8Array): PlainMessage {
    const reader = new Reader(bytes);
    const fields = messages[name] ?? [];
    const message = {} as PlainMessage;
    for (const [key, , type, shape] of fields) message[key] = shape === "list" ? [] : shape ? {} : zeroOf(type);
    for (let number = reader.next(); number; number = reader.next()) {
      const [key, , type = "", shape] = fields.find((field) => field[1] === number) ?? [];
      if (!key) reader.skip();
      else if (!shape) message[key] = readValue(reader, type);
      else if (shape === "map") readEntry(new Reader(reader.bytes()), type, message[key] as PlainMessage);
      else if (type === "int") (message[key] as unknown[]).push(...reader.integers().map(Number));
      else (message[key] as unknown[]).push(readValue(reader, type));
    }
    return message;
  }

  return { encode, decode };
}
