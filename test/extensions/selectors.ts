// The CEL of device selectors: what compiles, and where the estimated cost becomes too high.
import { deviceClasses } from "../../src/model/generated/resources.ts";
import { faultsOf } from "./support.ts";

const expressions = `true
-
1
device.driver
device.nothing == 1
device.allowMultipleAllocations
device.driver == 1
device.attributes['a.b'].flag
device.attributes['a.b'].model == 'x'
device.attributes['a.b']
device.attributes['a.b'].version.isGreaterThan(semver('1.0.0'))
device.attributes['a.b'].version.major() == 1
dyn(true)
device.capacity['a.b'].memory.compareTo(quantity('1Gi')) >= 0
device.capacity['a.b'].memory > 1
cel.bind(a, device.attributes['a.b'], a.x == 1 && a.y)
cel.bind(a, 1, a == 'x')
cel.bind(a, 1, b)
cel.bind(a.b, 1, true)
'a.b' in device.attributes && has(device.attributes['a.b'].x)
device.attributes.all(a, device.attributes.all(b, device.attributes.all(c, a == b)))
device.attributes.all(a, device.attributes[a].all(b, device.attributes.all(c, device.attributes[c].all(d, b == d))))`;

/** Each is repeated in three loops, for the count at which it is first refused. */
const weighed = [
  "device.driver.contains(device.driver)",
  "device.attributes['a.b'].model == 'a value of some length'",
  "device.attributes['a.b']['model'] == 'a value of some length'",
  "a.startsWith(a)",
  "device.capacity[a].exists(k, k.startsWith(k))",
  "cel.bind(v, device.driver, v.startsWith(v))",
  "cel.bind(v, 'a' + device.driver, v.startsWith(v))",
  "cel.bind(v, device.attributes[a], v[a].startsWith(v[a]))",
];
const TURNS_MAX = 1024;

export async function ask({ client, note, minor }) {
  if (minor < 34) return;
  function answerTo(expression) {
    const draft = { metadata: { name: "a-recorded" }, spec: { selectors: [{ cel: { expression } }] } };
    return client.create(deviceClasses, draft, { dryRun: true }).then(() => true, faultsOf);
  }
  for (const expression of expressions.split("\n")) note(expression, await answerTo(expression));
  for (const body of weighed) {
    let [accepted, refused] = [0, TURNS_MAX];
    while (refused - accepted > 1) {
      const turns = (accepted + refused) >> 1;
      const loops = `[${Array(turns).fill(0)}].all(n, device.attributes.all(a, [0, 0, 0].all(m, ${body})))`;
      if ((await answerTo(loops)) === true) accepted = turns;
      else refused = turns;
    }
    note(`turns of ${body}`, accepted);
  }
}
