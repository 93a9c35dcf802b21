// What rules cost as they run. Each runs on a default, after tests that use up a chosen part of the limit, and the
// least part at which it is stopped tells its cost.
//
//   COST_RULES=1000 COST_SEED=2   other and more rules, for a run that records and then a run that compares
//
// Upstream walks a map in a random order, so a loop over one that stops early may be recorded with another cost.
import { customResourceDefinitions } from "../../src/model/generated/resources.ts";
import { seededRandom } from "../../src/model/interfaces/random.ts";
import { fields, generateRule, sample } from "./generated-rules.ts";
import { definition, object, rules, string, version } from "./support.ts";

const { COST_RULES = "120", COST_SEED = "1" } = process.env;
const COST_MAX = 256;
const padding = { ...string, maxLength: 10_000 };
const schema = { ...fields, tall: padding, wide: padding, rest: padding };

const formats = `dns1123Label dns1123Subdomain dns1035Label qualifiedName dns1123LabelPrefix dns1123SubdomainPrefix
  dns1035LabelPrefix labelValue uri uuid byte date datetime`;
/** Generated rules seldom have valid arguments for these. */
const chosen = [
  ...formats.split(/\s+/).map((name) => `format.${name}().validate(self.short).hasValue()`),
  "cidr('10.0.0.0/8').containsIP('10.100.100.100') && cidr('::/64').containsIP(ip('::1'))",
  "cidr('1::/128').containsCIDR('1::/128') && cidr('10.0.0.0/24').containsCIDR(cidr('10.0.0.0/25'))",
  "ip('10.100.100.100') == ip('10.100.100.100') && ip.isCanonical('10.100.100.100')",
  "quantity('1000000000000') == quantity('1') || semver('10.100.1000') == semver('10.100.1000')",
  "url('https://example.com/a') == url('https://example.com/a')",
];

export async function costOf(client, rule) {
  async function verdictWith(left) {
    // 999 × 1000 for the first test, and for the second a tenth of its length, with 8 for the four fields.
    const pads = { tall: "a".repeat(9990), wide: "a".repeat(10_000), rest: "a".repeat(10 * (992 - left)) };
    const whole = `!self.tall.contains(self.wide) && self.rest.startsWith(self.rest) && (${rule})`;
    const spec = object(schema, { default: { ...sample, ...pads }, ...rules(whole) });
    const draft = definition("Running", [version("v1", object({ spec }))]);
    const { message = "" } = await client
      .create(customResourceDefinitions, draft, { dryRun: true })
      .catch((error) => error);
    if (/actual cost limit exceeded/.test(message)) return "stopped";
    return /compilation failed|instantiation failed|evaluating rule|no such overload/.test(message) ? "error" : "done";
  }
  const verdict = await verdictWith(COST_MAX);
  if (verdict !== "done") return verdict;
  let [stopped, done] = [-1, COST_MAX];
  while (done - stopped > 1) {
    const left = (stopped + done) >> 1;
    if ((await verdictWith(left)) === "stopped") stopped = left;
    else done = left;
  }
  return done;
}

export async function ask({ client, note }) {
  const random = seededRandom(Number(COST_SEED));
  const generated = Array.from({ length: Number(COST_RULES) }, (_, index) => generateRule(random, 1 + (index % 3)));
  for (const rule of [...chosen, ...generated]) note(rule, await costOf(client, rule));
}
