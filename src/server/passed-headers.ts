/** The headers that are not passed on: those of one connection, and every claim about who the user is. */
const withheld =
  /^(:.*|host|connection|keep-alive|upgrade|te|trailer|transfer-encoding|http2-settings|proxy-.*|authorization|impersonate-.*|x-remote-.*)$/;

export function passedOn<V>(headers: Readonly<Record<string, V | undefined>>): Record<string, V> {
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) =>
      value === undefined || withheld.test(name) ? [] : [[name, value]],
    ),
  );
}
