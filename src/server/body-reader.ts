import type { Http2ServerRequest } from "node:http2";
import { badRequest, StatusError, tooLarge, tooManyRequests } from "../model/meta/errors.ts";

const BODY_BYTES_MAX = 3 * 2 ** 20;
const UNFINISHED_MIB_MAX = 256;

/** Reads the request bodies of one server, within bounds on the size and time of each, and on their sum. */
export class BodyReader {
  readonly #timeoutMs: number;
  #unfinishedBytes = 0;

  constructor(timeoutMs: number) {
    this.#timeoutMs = timeoutMs;
  }

  read(incoming: Http2ServerRequest): Promise<Buffer> {
    return new Promise<Buffer>((resolve, reject) => {
      let chunks: Buffer[] | undefined = [];
      let bytes = 0;
      const finish = (error?: StatusError) => {
        if (!chunks) return;
        clearTimeout(timer);
        this.#unfinishedBytes -= bytes;
        if (error) reject(error);
        else resolve(Buffer.concat(chunks));
        chunks = undefined;
      };
      const timer = setTimeout(
        () =>
          finish(new StatusError(408, "Timeout", `the request body took over ${this.#timeoutMs / 1000}s to arrive`)),
        this.#timeoutMs,
      );
      // After a refusal the rest is read and dropped, so that the client gets to see the answer.
      incoming.on("data", (chunk: Buffer) => {
        if (!chunks) return;
        chunks.push(chunk);
        bytes += chunk.length;
        this.#unfinishedBytes += chunk.length;
        if (bytes > BODY_BYTES_MAX) finish(tooLarge(`limit is ${BODY_BYTES_MAX}`));
        else if (this.#unfinishedBytes > UNFINISHED_MIB_MAX * 2 ** 20)
          finish(tooManyRequests(`${UNFINISHED_MIB_MAX} MiB of request bodies are on their way`));
      });
      const cutShort = () => chunks && finish(badRequest("the request body was cut short"));
      incoming.on("end", () => finish(incoming.aborted ? badRequest("the request was cancelled") : undefined));
      incoming.on("error", cutShort).on("close", cutShort);
    });
  }
}
