/** A path as a model links to it, which may end in `:LINE` or `#LLINE`. Lines count from 1. */
export function locationIn(link: string): { path: string; line?: number } {
  const [, path = link, line] = /^(.*?)(?::|#L)(\d+)(?:[-:]L?\d+)?$/.exec(link) ?? [];
  return { path, line: line === undefined ? undefined : Math.max(Number(line), 1) };
}
