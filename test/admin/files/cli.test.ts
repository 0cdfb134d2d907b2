import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { attachedFiles } from '../../../admin/cli/attachments.js';
import { defineJob, usePlatforms } from '../../support/platform.js';
import { useProjects } from '../cli/command.js';

describe('files on the command line', () => {
  const open = usePlatforms();
  const newProject = useProjects();

  it('are attached from a path and from standard input, listed and downloaded', async () => {
    const { database } = await open({ plugins: [defineJob(undefined, { name: 'Import' })] });
    const prices = 'A1,çay\n'.repeat(50_000);
    const project = newProject(database, { 'lists/Prices.CSV': prices });
    const line = 'schedule import -s acme --attach list=lists/Prices.CSV --attach note=-';
    const [id] = (await project.json(line, { input: 'From a pipe' })).ids;

    const [listed, saved, piped] = await Promise.all([
      project.text(`jobs files ${id} -s acme`),
      project.text(`jobs download ${id} list -s acme`),
      project.text(`jobs download ${id} note -s acme -o -`),
    ]);
    assert.match(listed, /list +Prices\.CSV +390\.6 KB +text\/csv +given\nnote +note +11 bytes/);
    assert.deepEqual([saved, piped], [`Saved 390.6 KB as ${id}-Prices.CSV\n`, 'From a pipe']);
    assert.deepEqual(readdirSync(project.folder).sort(), [`${id}-Prices.CSV`, 'lists', 'package.json']);
    assert.equal(readFileSync(join(project.folder, `${id}-Prices.CSV`), 'utf8'), prices);
  });

  it('are refused with the way out when --attach is mistyped', () => {
    assert.throws(() => attachedFiles(['prices.csv'], false), /a name and a path, such as list=prices\.csv/);
    assert.throws(() => attachedFiles(['list=no such.csv'], false), /no file "no such\.csv"/);
    assert.throws(() => attachedFiles(['list=package.json', 'list=README.md'], false), /"list" twice/);
    assert.throws(() => attachedFiles(['list=-'], true), /Only one file can come from standard input/);
  });
});
