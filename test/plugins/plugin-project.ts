import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { isStoreJobsError } from '../../platform/contract/errors.js';
import { loadPlugins } from '../../platform/plugins/loader.js';

/** The source of a valid job object. `more` adds or replaces members. */
export function jobSource(name, more = '') {
  return `{ jobTypeId: '${randomUUID()}', name: '${name}', description: '', execute() {}, ${more} }`;
}

/** The source of a valid job class. */
export function classSource(name, more = '') {
  return `class ${name} { jobTypeId = '${randomUUID()}'; name = '${name}'; description = ''; execute() {} ${more} }`;
}

/** Gives each test of the calling suite an empty project folder to write plugins into and load them from. */
export function useProject() {
  const project = {
    folder: '',
    hostModule: { greeting: 'from the host' },

    async write(files: Record<string, string>) {
      for (const [name, text] of Object.entries(files)) {
        await mkdir(dirname(join(project.folder, name)), { recursive: true });
        await writeFile(join(project.folder, name), text);
      }
    },

    load: (...sources) =>
      loadPlugins(sources, { baseFolder: project.folder, hostModule: project.hostModule }),

    names: async (...sources) => (await project.load(...sources)).map(({ plugin }) => plugin.name),

    /** The lines of the error that loading must give, with paths relative to the project. */
    async problems(...sources) {
      const error = await project.load(...sources).catch((thrown) => thrown);
      assert.ok(isStoreJobsError(error, 'invalid_plugin'), `Expected invalid_plugin, got ${String(error)}`);
      return error.message.replaceAll(`${project.folder}/`, '').split('\n').slice(1);
    },
  };

  beforeEach(async () => {
    project.folder = await realpath(await mkdtemp(join(tmpdir(), 'storejobs plugins é-')));
  });
  afterEach(() => rm(project.folder, { recursive: true }));
  return project;
}

/** Asserts that there are exactly these lines, in this order. */
export function assertLines(lines: string[], patterns: RegExp[]) {
  assert.equal(lines.length, patterns.length, lines.join('\n'));
  patterns.forEach((pattern, index) => assert.match(lines[index], pattern));
}
