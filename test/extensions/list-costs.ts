// What the functions of the lists extension are estimated to cost, and what they cost as they run.
import { costOf as estimateOf } from "./costs.ts";
import { costOf } from "./running-costs.ts";

const lists = [
  "self.numbers.slice(1, 3)",
  "self.numbers.slice(self.count, 3)",
  "self.numbers.slice(1, self.count + 2)",
  "self.numbers.reverse()",
  "self.numbers.distinct()",
  "self.numbers.sort()",
  "self.numbers.sortBy(n, -n)",
  "self.words.distinct()",
  "self.words.sort()",
  "self.words.sortBy(w, w.size())",
  "self.parts.sortBy(p, p.name)",
  "[3, 2, 1].sort()",
  "['a', 'b', 'c', 'd', 'e'].sort()",
  "self.grid.flatten()",
  "self.grid.flatten(2)",
  "self.grid.flatten(0)",
  "self.grid.flatten(self.count + 1)",
  "lists.range(5)",
  "lists.range(self.count + 5)",
];

export async function ask({ client, note, minor }) {
  if (minor < 35) return;
  for (const rule of lists.flatMap((list) => [`${list}.size() > 0`, `${list}.all(a, true)`]))
    note(rule, [await estimateOf(client, rule), await costOf(client, rule)]);
}
