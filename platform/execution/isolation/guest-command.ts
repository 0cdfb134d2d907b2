import type { Isolation } from './check-source.js';

/** What Node and the loaded code may take on top of `memoryMb`. Whatever they take beyond it counts. */
export const MOST_FREE_MB = 128;

/** The script that a guest runs, and the folder that holds its code. */
export interface GuestProgram {
  readonly main: string;
  readonly folder: string;
}

/** How a guest is started. */
export interface GuestCommand {
  readonly args: readonly string[];
  readonly env: Isolation['env'];
}

/** The flag lost its prefix in Node 22.13, and the old name went in 24. From 25, the network needs a flag too. */
export function permissionFlags(known: { has(flag: string): boolean }): string[] {
  return [
    known.has('--permission') ? '--permission' : '--experimental-permission',
    ...(known.has('--allow-net') ? ['--allow-net'] : []),
  ];
}

/** Leaves out what a wildcard covers already: Node 20 aborts on some paths that overlap. */
function withoutOverlaps(paths: readonly string[]): string[] {
  const all = [...new Set(paths)];
  const wildcards = all.filter((path) => path.endsWith('*'));
  return all.filter(
    (path) => !wildcards.some((other) => other !== path && path.startsWith(other.slice(0, -1))),
  );
}

/** A guest may read these paths and use the network. It may not write files, start programs or threads, or load addons. */
export function guestCommand(
  main: string,
  readable: readonly string[],
  { memoryMb, env }: Isolation,
): GuestCommand {
  const args = [
    ...permissionFlags(process.allowedNodeEnvironmentFlags),
    ...withoutOverlaps(readable).map((path) => `--allow-fs-read=${path}`),
    '--disable-warning=ExperimentalWarning',
    // The node enforces the limit. These make V8 collect its garbage before that would count.
    `--max-old-space-size=${memoryMb + MOST_FREE_MB}`,
    `--max-semi-space-size=${Math.min(Math.ceil(memoryMb / 32), 16)}`,
    main,
  ];
  return { args, env };
}
