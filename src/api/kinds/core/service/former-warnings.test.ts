// The expected texts are 1.32.3's.
import { expect, test } from "vitest";
import { formerAddressWarnings, formerRangeWarnings } from "./former-warnings.ts";

test.for([
  ["a/b", 'ParseAddr("a/b"): unable to parse IP'],
  ["010.0.0.1", "IPv4 field has octet with leading zero"],
  ["1.2.3", "IPv4 address too short"],
  ["1.2.3.300", "IPv4 field has value >255"],
  ["1.2.3.4/8", 'unexpected character (at "/8")'],
  ["2001:DB8::1", 'is not in RFC 5952 canonical format ("2001:db8::1")'],
])("the address %s gets a warning", ([text, words]) => {
  expect(formerAddressWarnings(text, "ip")).toEqual([expect.stringContaining(words)]);
});

test.for([
  ["10.0.0.0/08", 'netip.ParsePrefix("10.0.0.0/08"): bad bits after slash: "08"'],
  [" 10.0.0.0/8", 'ParseAddr(" 10.0.0.0"): unexpected character (at " 10.0.0.0")'],
  ["2001:DB8::/64", 'IPv6 prefix "2001:DB8::/64" is not in RFC 5952 canonical format ("2001:db8::/64")'],
])("the range %s gets a warning", ([text, words]) => {
  expect(formerRangeWarnings(text, "range")).toEqual([expect.stringContaining(words)]);
});

test("mapped addresses, zones and bits beyond the prefix get none", () => {
  expect(["::ffff:1.2.3.4", "fe80::1%eth0"].flatMap((text) => formerAddressWarnings(text, "ip"))).toEqual([]);
  expect(["10.0.0.1/8", "2001:db8::1/64"].flatMap((text) => formerRangeWarnings(text, "range"))).toEqual([]);
});
