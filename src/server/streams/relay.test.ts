import { Duplex, PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { dataFrame } from "../../wire/spdy.ts";
import { relayProcess } from "./relay.ts";

function connection() {
  const sends = new PassThrough();
  const receives = new PassThrough();
  return { sends, received: buffer(receives), socket: Duplex.from({ readable: sends, writable: receives }) };
}

test("a ping is answered between whole frames, and never reaches the runtime", async () => {
  const client = connection();
  const runtime = connection();
  const ping = Buffer.from("800300060000000400000001", "hex");
  const input = dataFrame(3, Buffer.from("in"));
  const output = dataFrame(5, Buffer.from("out"));
  relayProcess(client.socket, runtime.socket);
  runtime.sends.write(output.subarray(0, 9));
  client.sends.end(Buffer.concat([ping, input]));
  expect(await runtime.received).toEqual(input);
  runtime.sends.end(output.subarray(9));
  expect(await client.received).toEqual(Buffer.concat([ping, output]));
});
