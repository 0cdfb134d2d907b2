import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { CORE } from '../../platform/host/platform.js';
import { createPlatform, JobContext, JobSchedule } from '../../platform/index.js';
import { expireRows, expiries } from '../../platform/maintenance/expiries.js';
import { sweepContents } from '../../platform/queue/files/contents.js';
import { CHUNK_BYTES } from '../../platform/queue/files/sources.js';
import { runJob } from '../../platform/testing/index.js';
import { migratedDatabase } from '../support/cluster.js';
import {
  defineJob,
  defineRecurring,
  gate,
  inState,
  memoryLogger,
  rejectsWith,
  times,
} from '../support/platform.js';
import { until } from '../support/until.js';

const MB = 1024 * 1024;
const LATER = { delayMs: 3_600_000 };
const THREE_CHUNKS = randomBytes(2 * CHUNK_BYTES + 5);
const NOTHING = { files: 0, contents: 0, chunks: 0 };

const scripts = new Map();
const job = defineJob((jobData) => scripts.get(jobData.data.script)?.(jobData), {
  retry: { maxAttempts: 2, delayMs: 0 },
});
const importer = defineJob(undefined, { name: 'Import', files: { list: { title: 'List', required: true } } });

/** The data that makes `job` do this. */
function doing(script) {
  const id = randomUUID();
  scripts.set(id, script);
  return { script: id };
}

describe('files', () => {
  let platform, database, folder, jobs, tenantId;

  before(async () => {
    database = await migratedDatabase();
    folder = mkdtempSync(join(tmpdir(), 'storejobs-files-'));
    platform = await createPlatform({
      database,
      logger: memoryLogger(),
      plugins: [job, importer],
      maxFileBytes: 2 * MB,
      maxStoreFileBytes: 3 * MB,
    });
    await platform.start();
  });
  after(async () => {
    await platform.stop({ timeoutMs: 500 });
    rmSync(folder, { recursive: true });
  });
  beforeEach(async () => {
    await platform.tenants.add({ id: (tenantId = randomUUID()) });
    ({ jobs } = platform.forTenant(tenantId));
  });

  const sql = async (statement, values = []) => (await platform.knex.raw(statement, values)).rows;
  const ownRows = 'tenant = (SELECT no FROM storejobs.tenants WHERE id = :tenantId)';
  async function stored(where = ownRows) {
    const count = (table) => `(SELECT count(*)::int FROM storejobs.${table} WHERE ${where})`;
    const counts = `${count('job_files')} AS files, ${count('file_contents')} AS contents, ${count('file_chunks')} AS chunks`;
    return (await sql(`SELECT ${counts}`, { tenantId }))[0];
  }
  async function endLeasesAndSweep() {
    await sql(
      `UPDATE storejobs.file_contents SET kept_until = now() WHERE kept_until IS NOT NULL AND ${ownRows}`,
      { tenantId },
    );
    await until(async () => !(await platform[CORE].database.call(sweepContents, {})));
  }
  const run = async (script, options?, state = 'succeeded') =>
    inState(jobs, await jobs.schedule(job, doing(script), options), state);
  const namesOf = async (id) => (await jobs.get(id)).files.map(({ name }) => name);

  describe('given to a job', () => {
    it('come back byte for byte, from each kind of source and around the end of a chunk', async () => {
      const path = join(folder, 'Fiyat listesi.csv');
      writeFileSync(path, 'on disk');
      const exact = THREE_CHUNKS.subarray(0, CHUNK_BYTES);
      const files = {
        buffer: THREE_CHUNKS,
        exact: Readable.from([exact.subarray(0, 7), exact.subarray(7)]),
        empty: '',
        text: { source: 'çay 茶', fileName: 'C:\\lists\\a\u202e\n.csv', contentType: 'text/csv' },
        disk: createReadStream(path),
        blob: new Blob(['{}'], { type: 'application/json' }),
        lines: ['a\n', 'b\n'].values(),
      };
      const read = {};
      const done = await run(
        async ({ files }) => {
          for (const { name } of await files.list()) read[name] = await buffer(files.read(name));
        },
        { files },
      );

      const texts = { empty: '', text: 'çay 茶', disk: 'on disk', blob: '{}', lines: 'a\nb\n' };
      for (const [name, content] of Object.entries({ buffer: THREE_CHUNKS, exact, ...texts }))
        assert.ok(read[name].equals(Buffer.from(content)), name);
      const listed = Object.fromEntries(
        done.files.map((file) => [file.name, [file.fileName, file.contentType, file.size, file.origin]]),
      );
      assert.deepEqual(listed.text, ['a.csv', 'text/csv', 8, 'given']);
      assert.deepEqual(listed.disk, ['Fiyat listesi.csv', 'application/octet-stream', 7, 'given']);
      assert.deepEqual(listed.blob, ['blob', 'application/json', 2, 'given']);
    });

    it('belong to one store', async () => {
      const id = await jobs.schedule(job, {}, { ...LATER, files: { list: 'mine' } });
      await platform.tenants.add({ id: 'neighbour' });
      await rejectsWith('unknown_file', text(platform.forTenant('neighbour').jobs.readFile(id, 'list')));
      await rejectsWith('unknown_file', text(jobs.readFile(id, 'other')));
      await rejectsWith(
        'unknown_tenant',
        platform.forTenant('nobody').jobs.schedule(job, {}, { files: { a: '' } }),
      );
      assert.equal(await text(jobs.readFile(id, 'list')), 'mine');
    });

    it('are whole when something else listens to their stream, or it comes from a program that has ended', async () => {
      let counted = 0;
      const watched = Readable.from([THREE_CHUNKS, THREE_CHUNKS], { objectMode: false });
      watched.on('data', (piece) => (counted += piece.length));
      const child = spawn('echo', ['hello']);
      async function* afterExit() {
        if (child.exitCode === null) await once(child, 'exit');
        yield '';
      }
      const files = { first: afterExit(), watched, printed: child.stdout };
      const id = await jobs.schedule(job, {}, { ...LATER, files });
      assert.equal((await buffer(jobs.readFile(id, 'watched'))).length, 2 * THREE_CHUNKS.length);
      assert.equal(counted, 2 * THREE_CHUNKS.length);
      assert.equal(await text(jobs.readFile(id, 'printed')), 'hello\n');
    });

    it('are refused, not stored empty, when their stream has been read already', async () => {
      const list = Readable.from(['once']);
      const twice = jobs.schedule(job, {}, { files: { list, copy: list } });
      await rejectsWith('invalid_option', twice, /'copy'.*read to its end/);
      await rejectsWith('invalid_option', jobs.schedule(job, {}, { files: { list } }), /read to its end/);
      assert.deepEqual(await stored(), NOTHING);
    });

    it('leave nothing when a source fails, and the other streams are closed', async () => {
      async function* breaking() {
        yield THREE_CHUNKS;
        throw new Error('The line dropped.');
      }
      const unread = new PassThrough();
      await assert.rejects(
        jobs.schedule(job, {}, { files: { a: 'whole', b: breaking(), unread } }),
        /line dropped/,
      );
      const missing = createReadStream(join(folder, 'missing'));
      await assert.rejects(jobs.schedule(job, {}, { files: { a: THREE_CHUNKS, missing } }), {
        code: 'ENOENT',
      });
      const short = { source: Readable.from([THREE_CHUNKS]), size: MB };
      await rejectsWith('invalid_option', jobs.schedule(job, {}, { files: { short } }), /1048576 bytes/);

      assert.ok(unread.destroyed);
      assert.deepEqual([await stored(), (await jobs.list()).jobs], [NOTHING, []]);
    });

    for (const isolationLevel of ['read committed', 'repeatable read']) {
      it(`share the fate of a caller's transaction in ${isolationLevel}`, async () => {
        const files = { list: THREE_CHUNKS };
        const undone = await platform.knex.transaction({ isolationLevel });
        await jobs.schedule(job, {}, { transaction: undone, files });
        await undone.rollback();
        assert.deepEqual(await stored(), NOTHING);

        const transaction = await platform.knex.transaction({ isolationLevel });
        const id = await jobs.schedule(job, {}, { ...LATER, transaction, files });
        const endless = { a: times(9, () => THREE_CHUNKS) };
        await rejectsWith('file_too_large', jobs.schedule(job, {}, { transaction, files: endless }));
        await transaction.commit();
        assert.ok(THREE_CHUNKS.equals(await buffer(jobs.readFile(id, 'list'))));
        assert.deepEqual(await stored(), { files: 1, contents: 1, chunks: 3 });
      });
    }

    it('go with the data under a key: a duplicate leaves none, and a replacement leaves only its own', async () => {
      const keyed = (files, onDuplicate?) =>
        jobs.schedule(job, {}, { ...LATER, key: 'k', onDuplicate, files });
      const id = await keyed({ a: 'first' });
      assert.equal(await keyed({ a: 'second', b: 'second' }), id);
      assert.equal(await text(jobs.readFile(id, 'a')), 'first');
      assert.deepEqual(await stored(), { files: 1, contents: 1, chunks: 1 });

      assert.equal(await keyed({ b: 'third' }, 'replace'), id);
      assert.deepEqual([await namesOf(id), await text(jobs.readFile(id, 'b'))], [['b'], 'third']);
      await keyed(undefined, 'replace');
      assert.deepEqual(await stored(), NOTHING);
    });

    it('reach the waiting job when a transaction with an older snapshot replaces it', async () => {
      const transaction = await platform.knex.transaction({ isolationLevel: 'repeatable read' });
      await transaction.raw('SELECT 1');
      const id = await jobs.schedule(job, {}, { ...LATER, key: 'k', files: { a: 'first' } });
      await jobs.schedule(
        job,
        {},
        { ...LATER, key: 'k', onDuplicate: 'replace', transaction, files: { b: 'new' } },
      );
      await transaction.commit();
      await until(async () => (await namesOf(id)).join() === 'b');
      assert.deepEqual(await stored(), { files: 1, contents: 1, chunks: 1 });
    });

    it('hold no connection while their sources stall, and expire if nobody comes back', async () => {
      const stalled = times(12, () => new PassThrough());
      const calls = stalled.map((list, n) => {
        if (n < 3) list.write(Buffer.alloc(CHUNK_BYTES));
        return jobs.schedule(job, {}, { ...LATER, files: { list } }).catch((error) => error.code);
      });
      await until(async () => (await stored()).chunks === 3);
      await run(({ files }) => files.write('other', 'gets through'));

      await endLeasesAndSweep();
      assert.deepEqual(await stored(), { files: 1, contents: 1, chunks: 1 });
      stalled.forEach((list, n) => list.end(n === 0 ? '' : 'more'));
      assert.deepEqual(
        (await Promise.all(calls)).slice(0, 3),
        times(3, () => 'unknown_file'),
      );
    });

    it('are refused where one call makes many jobs, or a required one is missing', async () => {
      const files = { list: 'a' };
      await rejectsWith('invalid_option', jobs.scheduleMany(job, [{}], { files }), /no option 'files'/);
      await rejectsWith(
        'invalid_option',
        jobs.batch((batch) => batch.schedule(job, {}, { files })),
        /'files'/,
      );
      await rejectsWith('invalid_option', jobs.request(job, {}, { files }), /'files'/);
      const invoker = await run(({ step }) => step.invoke('other', job, {}, { files }), {}, 'failed');
      assert.match(invoker.error, /no option 'files'/);
      await rejectsWith(
        'missing_file',
        jobs.schedule(importer, {}, { files: { lsit: 'a' } }),
        /"Import" needs the file 'list'/,
      );
      await rejectsWith('missing_file', jobs.scheduleMany(importer, [{}]));
      for (const bad of [
        'text',
        [],
        { '': 'a' },
        { '..': 'a' },
        { a: 5 },
        { a: [5] },
        { a: { source: '', contentType: 'a/b\nc' } },
      ])
        await rejectsWith('invalid_option', jobs.schedule(job, {}, { files: bad }));
      assert.deepEqual(await stored(), NOTHING);
    });
  });

  describe('written by a job', () => {
    it('are replaced by a repeated attempt, whose reader still gets the whole of the old one', async () => {
      const second = gate();
      const id = await jobs.schedule(
        job,
        doing(async ({ files, attempt }) => {
          if (attempt === 2) await second.opened;
          await files.write('report', attempt === 1 ? THREE_CHUNKS : 'second', { contentType: 'text/csv' });
          if (attempt === 1) throw new Error('Once more');
        }),
      );
      await until(async () => (await namesOf(id)).length === 1);
      const reader = jobs.readFile(id, 'report');
      await until(() => reader.read(0) ?? reader.readableLength > 0);
      second.open();

      const { files } = await inState(jobs, id, 'succeeded');
      assert.deepEqual(
        files.map(({ size, origin, contentType }) => [size, origin, contentType]),
        [[6, 'written', 'text/csv']],
      );
      assert.ok(THREE_CHUNKS.equals(await buffer(reader)));
      assert.equal(await text(jobs.readFile(id, 'report')), 'second');
      await endLeasesAndSweep();
      assert.deepEqual(await stored(), { files: 1, contents: 1, chunks: 1 });
    });

    it('are not seen until whole, and not kept from an attempt that has lost its job', async () => {
      const source = new PassThrough();
      const outcome = gate();
      const id = await jobs.schedule(
        job,
        doing(({ files }) => files.write('report', source).then(outcome.open, outcome.open)),
      );
      source.write(THREE_CHUNKS);
      await until(async () => (await stored()).chunks === 2);
      await rejectsWith('unknown_file', text(jobs.readFile(id, 'report')));

      await sql('UPDATE storejobs.running SET claim = claim + 1000000 WHERE id = ?', [id]);
      source.end();
      assert.equal((await outcome.opened).code, 'job_lost');
      assert.deepEqual(await stored(), NOTHING);
    });

    it('are given up when the attempt ends while their source stalls', async () => {
      const source = new PassThrough();
      const outcome = gate();
      source.write(THREE_CHUNKS);
      await run(async ({ files }) => {
        files.write('report', source).then(outcome.open, outcome.open);
        await until(async () => (await stored()).chunks === 2);
      });
      await until(() => source.destroyed);
      assert.equal((await outcome.opened).code, 'job_lost');
      assert.deepEqual(await stored(), NOTHING);
    });

    it('never take the place of a given file, which a retry and a continuation still read', async () => {
      const failed = await run(
        ({ files }) => files.write('list', 'spoilt'),
        { files: { list: 'given' } },
        'failed',
      );
      assert.deepEqual([failed.attempts, failed.errors[0].code], [1, 'invalid_option']);
      scripts.set(failed.data.script, ({ files }) => files.write('copy', files.read('list')));
      await jobs.retry(failed.id);
      const child = await run(
        async ({ jobs, files, parent }) =>
          (await text(jobs.readFile(parent.id, 'copy'))) + (await text(files.read('own'))),
        { after: failed.id, files: { own: '!' } },
      );
      assert.equal(child.result, 'given!');
    });

    it('are refused to an in-process run', async () => {
      const codes = [];
      const inProcess = defineRecurring(
        JobSchedule.everyHours(1),
        async ({ files }) => {
          for (const call of [files.write('a', 'b'), text(files.read('a'))])
            await call.catch(({ code }) => codes.push(code));
        },
        { supportedContext: JobContext.InProcess },
      );
      await runJob(inProcess);
      assert.deepEqual(codes, ['not_queued', 'not_queued']);
    });
  });

  describe('limits', () => {
    it('refuse a file of known length before any of it is read, and an endless one when it passes', async () => {
      const path = join(folder, 'large');
      writeFileSync(path, '');
      truncateSync(path, 3 * MB);
      const onDisk = createReadStream(path);
      let pieces = 0;
      function* endless() {
        for (;;) yield ((pieces += 1), Buffer.alloc(MB / 4));
      }
      for (const list of [onDisk, { source: endless(), size: 3 * MB }])
        await rejectsWith('file_too_large', jobs.schedule(job, {}, { files: { list } }), /larger than 2 MB/);
      assert.deepEqual([onDisk.bytesRead, onDisk.destroyed, pieces], [0, true, 0]);

      await rejectsWith('file_too_large', jobs.schedule(job, {}, { files: { list: endless() } }));
      assert.deepEqual([pieces, await stored()], [9, NOTHING]);
    });

    it('hold a store to its own, leaving out a file that is being replaced or has been deleted', async () => {
      const { id } = await run(async ({ files }) => {
        await files.write('report', Buffer.alloc(2 * MB));
        await files.write('report', Buffer.alloc(2 * MB));
      });
      const schedule = (list) => jobs.schedule(job, {}, { ...LATER, files: { list } });
      await rejectsWith('storage_full', schedule(Buffer.alloc(MB + 1)), /3 MB in all/);
      await rejectsWith('storage_full', schedule([Buffer.alloc(MB + 1)]));
      await schedule(Buffer.alloc(MB));
      await jobs.delete(id);
      await schedule(Buffer.alloc(2 * MB));
    });
  });

  describe('go', () => {
    const withBoth = () => run(({ files }) => files.write('out', THREE_CHUNKS), { files: { in: 'given' } });

    it('when their job is deleted, and a reader on its way then fails', async () => {
      const { id } = await withBoth();
      const { chunks } = await platform[CORE].files.open(tenantId, id, 'out');
      await jobs.delete(id);
      assert.deepEqual(await stored(), NOTHING);
      await rejectsWith('unknown_file', buffer(chunks), /was deleted/);
    });

    it('in several statements if they are large, and count against the store no longer after the first', async () => {
      const roomy = await createPlatform({ database, logger: memoryLogger() });
      const { jobs } = roomy.forTenant(tenantId);
      const options = { ...LATER, key: 'k', files: { list: Buffer.alloc(130 * CHUNK_BYTES) } };
      const id = await jobs.schedule(job.jobTypeId, {}, options);
      await jobs.schedule(job.jobTypeId, {}, options).finally(() => roomy.stop());
      assert.deepEqual(await stored(), { files: 1, contents: 1, chunks: 130 });

      await platform.forTenant(tenantId).jobs.delete(id);
      assert.deepEqual(await stored(), { files: 0, contents: 1, chunks: 2 });
      await withBoth();
      await platform[CORE].database.call(sweepContents, {});
      assert.deepEqual(await stored(), { files: 2, contents: 2, chunks: 4 });
    });

    it('when their job expires', async () => {
      const [old, kept] = [await withBoth(), await withBoth()];
      await sql('DELETE FROM storejobs.history WHERE id = ?', [old.id]);
      await rejectsWith('unknown_file', text(jobs.readFile(old.id, 'in')));
      const { database, settings } = platform[CORE];
      const expiry = expiries(settings.retention).find(({ table }) => table === 'job_files');
      for await (const _ of expireRows(database, expiry));
      await database.call(sweepContents, {});
      assert.deepEqual(await stored(), { files: 2, contents: 2, chunks: 4 });
      assert.deepEqual(await namesOf(kept.id), ['in', 'out']);
    });

    it('when their store is removed', async () => {
      await withBoth();
      const [{ no }] = await sql('SELECT no FROM storejobs.tenants WHERE id = ?', [tenantId]);
      await platform.tenants.remove(tenantId);
      assert.deepEqual(await stored(`tenant = ${no}`), NOTHING);
    });
  });

  describe('that a plugin declares', () => {
    it('are known to a process that has not loaded it', async () => {
      const client = await createPlatform({ database, logger: memoryLogger() });
      await rejectsWith('missing_file', client.forTenant(tenantId).jobs.schedule(importer.jobTypeId)).finally(
        () => client.stop(),
      );
    });

    it('are checked when it is loaded', async () => {
      const faulty = defineJob(undefined, { files: { list: { required: 'yes', label: 'List' } } });
      await rejectsWith(
        'invalid_plugin',
        runJob(faulty),
        /files\.list\.required is 'yes'.*files\.list\.label is unknown/,
      );
    });
  });

  describe('in runJob', () => {
    it('are given, written and passed on by the same rules', async () => {
      const script = async ({ files, jobs }) => {
        await files.write('copy', files.read('list'), { fileName: 'copy.csv' });
        await jobs.schedule(importer, {}, { files: { list: jobs.readFile('7', 'old') } });
        await rejectsWith('missing_file', jobs.schedule(importer));
        await rejectsWith('invalid_option', files.write('list', ''));
        await rejectsWith('file_too_large', files.write('large', [THREE_CHUNKS, THREE_CHUNKS]));
        await rejectsWith('unknown_file', text(files.read('none')));
        return (await files.list()).map(({ name }) => name);
      };
      const stubs = { jobs: { readFile: (id, name) => `${id} ${name}` } };
      const ran = await runJob(job, doing(script), {
        files: { list: THREE_CHUNKS },
        stubs,
        maxFileBytes: MB,
      });
      assert.deepEqual(
        [ran.error, ran.result, ran.files.copy.fileName],
        [undefined, ['list', 'copy'], 'copy.csv'],
      );
      assert.ok(ran.files.copy.content.equals(THREE_CHUNKS));
      assert.equal(String(ran.scheduled[0].files.list.content), '7 old');
      await rejectsWith('missing_file', runJob(importer));
    });
  });
});
