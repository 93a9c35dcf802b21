// Seeded CEL expressions that are well typed for one schema, and between them use every kind of syntax and function.
import { array, integer, object, open, string } from "./support.ts";

const text = (maxLength) => ({ ...string, maxLength });
const mapOf = (additionalProperties, rest = {}) => ({ type: "object", additionalProperties, ...rest });
const part = object(
  { name: text(9), count: integer, tags: array(text(13), { maxItems: 3 }), free: { type: "object", ...open } },
  { required: ["name"] },
);

export const fields = {
  short: text(5),
  long: text(61),
  choice: { ...string, enum: ["a", "größer als alle"] },
  namespace: text(17),
  "x-y": text(33),
  count: integer,
  ratio: { type: "number" },
  flag: { type: "boolean" },
  data: { ...text(45), format: "byte" },
  when: { ...string, format: "date-time" },
  day: { ...string, format: "date" },
  wait: { ...string, format: "duration" },
  port: { "x-kubernetes-int-or-string": true, maxLength: 11 },
  words: array(text(7), { maxItems: 6 }),
  numbers: array(integer, { maxItems: 11 }),
  grid: array(array(text(21), { maxItems: 2 }), { maxItems: 5 }),
  labels: mapOf(text(15), { maxProperties: 4 }),
  part,
  parts: array(part, { maxItems: 7 }),
};

const somePart = { name: "part", count: 1, tags: ["tag", "another tag"] };

export const sample = {
  short: "short",
  long: "a long text, with 123 in it, that goes on for a while",
  choice: "größer als alle",
  namespace: "some-namespace",
  "x-y": "abababababababababababab",
  count: 0,
  ratio: 1.5,
  flag: false,
  data: "c29tZSBieXRlcyBvZiBkYXRh",
  when: "2030-01-01T00:00:00Z",
  day: "2030-01-01",
  wait: "1m",
  port: "a-long-port",
  words: ["ab", "words", "ab"],
  numbers: [1, 0, 1, 1],
  grid: [["a cell of the grid"], ["b", "c"]],
  labels: { a: "a label's value", ab: "b" },
  part: somePart,
  parts: [somePart, { ...somePart, name: "other" }],
};

/** The ways to write a value of each type. A word in angle brackets stands for any expression of that type. */
const leaves = {
  bool: "true; self.flag; has(self.short); has(self.part.name); has(self.labels.a)",
  int: "1; 20; self.count; self.part.count",
  string: `''; 'ab'; 'ein größerer Text mit Umlauten'; self.short; self.long; self.choice; self.part.name;
    self.x__dash__y; self.__namespace__; self.namespace; self.labels.a`,
  bytes: "b'abc'; self.data",
  strings: "self.words; self.part.tags; ['a', 'a much longer item']",
  ints: "self.numbers; [1, 2, 3]",
  map: "self.labels; {'key': 'a rather long value'}",
  part: "self.part",
  parts: "self.parts",
  optional: "self.?short; self.?part.name; self.?part.?name; self.?short.or(optional.none())",
  time: "self.when; self.day",
  dyn: "self.port",
};
const branches = {
  bool: `!(<bool>); (!!(<bool>)); <bool> && <bool>; (<bool> || <bool> || <bool>); (<bool> ? <bool> : <bool>); (<int> == <int>);
    (<int> < <int>); (<bool> != <bool>); (<string> == <string>); (<string> != <string>); (<string> <= <string>);
    (<bytes> > <bytes>); (<bytes> == <bytes>); (<strings> == <strings>); (<map> == <map>); (<part> == <part>);
    (<time> == <time>); (<time> < <time>); (self.wait == duration(<string>)); (self.ratio == 1.5); (<optional> == <optional>);
    (<dyn> == <string>); (<dyn> < <string>); (<dyn> < <dyn>); (<dyn> > <int>); (type(<dyn>) == string); (<part> != null);
    (type(<time>) == google.protobuf.Timestamp); (<string> in <strings>); (<string> in <map>); (<int> in <ints>);
    (<string> in <dyn>); <string>.contains(<string>); <string>.startsWith(<string>); <string>.endsWith(<string>);
    <string>.matches('^[a-z]+[0-9]*$'); <string>.matches(self.short); matches(<string>, 'a+'); has(<part>.name);
    <strings>.isSorted(); <ints>.isSorted(); sets.contains(<strings>, <strings>); sets.equivalent(<ints>, <ints>);
    sets.intersects(<strings>, <strings>); <optional>.hasValue(); isURL(<string>); isIP(<string>); isCIDR(<string>);
    isQuantity(<string>); isSemver(<string>); ip.isCanonical(<string>); (ip(<string>) == ip(<string>));
    (ip(<string>) != cidr(<string>).ip()); cidr(<string>).containsIP(<string>); cidr(<string>).containsIP(ip(<string>));
    cidr(<string>).masked().containsCIDR(<string>); cidr(<string>).containsCIDR(cidr(<string>)); (cidr(<string>) == cidr(<string>));
    (url(<string>) == url(<string>)); (quantity(<string>) == quantity(<string>)); (semver(<string>) == semver(<string>, true));
    quantity(<string>).add(<int>).isLessThan(quantity(<string>)); format.dns1123Label().validate(<string>).hasValue();
    (format.uri() == format.uuid()); format.named(<string>).hasValue(); <strings>.all(<+string>, <bool>);
    <ints>.exists(<+int>, <bool>); <parts>.exists_one(<+part>, <bool>); <map>.all(<+string>, <bool>);
    self.grid.all(<+strings>, <bool>); <strings>.all(<+int>, <+string>, <bool>); <map>.exists(<+string>, <+string>, <bool>);
    <parts>.existsOne(<+int>, <+part>, <bool>); dyn(<strings>).all(<+dyn>, <bool>); dyn(<strings>).isSorted()`,
  int: `(<int> + <int>); -(<int>); (--(<int>)); size(<string>); <strings>.size(); size(<map>); int(<dyn>); <ints>[<int>]; <ints>.sum();
    <ints>.max(); <string>.indexOf(<string>); <string>.lastIndexOf(<string>, <int>); <strings>.indexOf(<string>);
    <part>.count; (<bool> ? <int> : <int>); <time>.getHours(); ip(<string>).family(); self.?count.orValue(<int>)`,
  string: `(<string> + <string>); (<bool> ? <string> : <string>); <strings>[<int>]; <map>[<string>]; <part>.name;
    <string>.lowerAscii(); <string>.trim(); <string>.substring(<int>); <string>.charAt(<int>); <strings>.min();
    <string>.replace(<string>, <string>); <string>.replace('ab', <string>, <int>); <strings>.join(); <strings>.join(<string>);
    <string>.find('[0-9]+'); string(<int>); string(<bytes>); string(<dyn>); string(self.short); strings.quote(<string>);
    'a %s and a %d'.format([<string>, <int>]); <optional>.orValue(<string>); <optional>.value(); url(<string>).getHost()`,
  bytes: "bytes(<string>); (<bytes> + <bytes>); bytes(<dyn>)",
  strings: `[<string>]; [<string>, ?optional.none()]; ([] + <strings>); [<string>, ?<optional>]; (<strings> + <strings>); (<bool> ? <strings> : <strings>); <part>.tags;
    self.grid[<int>]; [<strings>][0]; <string>.split(<string>); <string>.split(',', 3); <string>.findAll('a');
    <strings>.filter(<+string>, <bool>); <parts>.map(<+part>, <string>); <map>.map(<+string>, <bool>, <string>);
    <map>.filter(<+string>, <bool>); <strings>.transformList(<+int>, <+string>, <string>); [<optional>].unwrapOpt();
    <map>.transformList(<+string>, <+string>, <bool>, <string>)`,
  ints: "[<int>, <int>]; <strings>.map(<+string>, <int>); <ints>.filter(<+int>, <bool>); (<ints> + [])",
  map: `{<string>: <string>}; {?'a': <optional>}; <map>.transformMap(<+string>, <+string>, <string>); (<bool> ? <map> : <map>);
    <map>.transformMap(<+string>, <+string>, <bool>, <string>); <strings>.transformMapEntry(<+int>, <+string>, {<string>: <string>})`,
  part: "<parts>[<int>]; (<bool> ? <part> : <part>); self.?part.value()",
  parts: "<parts>.filter(<+part>, <bool>); (<parts> + <parts>); [<part>]",
  optional: `optional.of(<string>); <map>[?<string>]; <strings>[?<int>]; <optional>.or(<optional>); <strings>.first();
    self.?words[<int>]; <optional>.optMap(<+string>, <string>); <optional>.optFlatMap(<+string>, <optional>); <part>.?name`,
  time: "timestamp(self.short); (<time> + self.wait)",
  dyn: "dyn(<string>); dyn(<part>).name; dyn(<strings>)[0]; (dyn(<string>) + <dyn>)",
};

const formsOf = (table, type) => table[type].split(/;\s+/);

/** `<+type>` declares a variable, which the rest of its form may use. */
export function generateRule(random, depth, type = "bool", variables = []) {
  const pick = (choices) => choices[random.below(choices.length)];
  const usable = variables.filter((variable) => variable.type === type);
  const isLeaf = depth === 0;
  if (isLeaf && usable.length > 0 && random.below(4) > 0) return pick(usable).name;
  const scope = [...variables];
  return pick(formsOf(isLeaf ? leaves : branches, type)).replace(/<(\+?)(\w+)>/g, (_, declares, wanted) => {
    if (!declares) return generateRule(random, Math.max(depth - 1 - random.below(2), 0), wanted, scope);
    scope.push({ name: `v${scope.length}`, type: wanted });
    return scope.at(-1).name;
  });
}
