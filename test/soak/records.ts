// Objects whose every acknowledged write is remembered, so that a lost one shows.

import assert from "node:assert/strict";

export const isMemoryRefusal = ({ code, text }) => code === 403 && text.includes("exceeded the memory limit");

/** What the server should hold under some names. A write that got no answer may or may not have happened. */
export class Records {
  readonly #path: string;
  readonly #objectOf: (name: string, step: number) => object;
  /** The steps that each name may be at. Step 0 is absence. */
  readonly #possible = new Map<string, number[]>();
  #lastStep = 0;

  /** `objectOf` gives the fields beside `metadata`, and always the same for one name and step. */
  constructor(path: string, objectOf: (name: string, step: number) => object) {
    this.#path = path;
    this.#objectOf = objectOf;
  }

  get names(): string[] {
    return [...this.#possible].filter(([, steps]) => steps.some(Boolean)).map(([name]) => name);
  }

  /** Reads an object, and fails unless it is whole and at a possible step. */
  async check({ call }, name: string) {
    const { code, body, text } = await call("GET", `${this.#path}/${name}`);
    assert(code === 200 || code === 404, `reading ${name}: ${text}`);
    const step = code === 200 ? Number(body.metadata.labels.step) : 0;
    const possible = this.#possible.get(name) ?? [0];
    assert(
      possible.includes(step),
      `${this.#path}/${name} is at step ${step}, and should be at ${possible.join(" or ")}`,
    );
    for (const [field, value] of step ? Object.entries(this.#objectOf(name, step)) : []) {
      assert(JSON.stringify(body[field]) === JSON.stringify(value), `${name} has a wrong ${field} at step ${step}`);
    }
    this.#possible.set(name, [step]);
    return { step, resourceVersion: body.metadata.resourceVersion };
  }

  /** Returns false if the server has no room. */
  async write(caller, name: string): Promise<boolean> {
    const { step: before, resourceVersion } = await this.check(caller, name);
    const step = ++this.#lastStep;
    const body = { metadata: { name, resourceVersion, labels: { step: `${step}` } }, ...this.#objectOf(name, step) };
    this.#possible.set(name, [before, step]);
    const reply = await caller.call(before ? "PUT" : "POST", before ? `${this.#path}/${name}` : this.#path, { body });
    assert(reply.code < 300 || isMemoryRefusal(reply), `writing ${name}: ${reply.text.slice(0, 500)}`);
    this.#possible.set(name, [reply.code < 300 ? step : before]);
    return reply.code < 300;
  }

  async remove(caller, name: string): Promise<void> {
    const { step: before } = await this.check(caller, name);
    this.#possible.set(name, [before, 0]);
    const { code, text } = await caller.call("DELETE", `${this.#path}/${name}`);
    assert.equal(code, before ? 200 : 404, `deleting ${name}: ${text}`);
    this.#possible.set(name, [0]);
  }

  async checkAll(caller): Promise<void> {
    for (const name of this.#possible.keys()) await this.check(caller, name);
  }
}
