import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { Readable } from 'node:stream';
import { buffer, json, text } from 'node:stream/consumers';
import Koa from 'koa';
import supertest from 'supertest';
import { ApiTokens } from '../../../admin/access/api-tokens.js';
import { Actions } from '../../../admin/actions/index.js';
import { createApi } from '../../../admin/api/index.js';
import { partsOf } from '../../../admin/http/multipart-parts.js';
import { createAdmin, DEFAULT_PATH } from '../../../admin/index.js';
import { CORE } from '../../../platform/host/platform.js';
import { createPlatform } from '../../../platform/index.js';
import { migratedDatabase } from '../../support/cluster.js';
import { defineJob, memoryLogger, rejectsWith, times } from '../../support/platform.js';
import { until } from '../../support/until.js';

const MB = 1024 * 1024;
const LIST = randomBytes(600_000);
const importer = defineJob(undefined, { name: 'Import', files: { list: { title: 'List', required: true } } });
const closed = defineJob(undefined, { name: 'Closed', merchantsMay: ['see'] });

const MULTIPART = 'multipart/form-data; boundary=edge';
const head = (name, more = '') => `--edge\r\nContent-Disposition: form-data; name="${name}"${more}\r\n\r\n`;
const jobPart = (type) => `${head('job')}{"jobTypeId":"${type.jobTypeId}"}\r\n`;
const LIST_HEAD = head('list', '; filename="a.csv"');

function formOf(parts) {
  const form = new FormData();
  for (const [name, value] of Object.entries(parts)) form.append(name, value);
  return form;
}

describe('files over HTTP', () => {
  let platform, server, origin, tenantId, jobs, authorization;

  before(async () => {
    platform = await createPlatform({
      database: await migratedDatabase(),
      logger: memoryLogger(),
      plugins: [importer, closed],
      maxFileBytes: MB,
      maxStoreFileBytes: 2 * MB,
    });
    const admin = createAdmin(platform, { authorize: () => ({ role: 'admin', name: 'owner', tenantId }) });
    server = new Koa()
      .use(createApi(platform, { maxBodyBytes: 1000 }))
      .use(admin)
      .listen(0, '127.0.0.1');
    await once(server, 'listening');
    origin = `http://127.0.0.1:${server.address().port}`;
  });
  after(() => {
    server.close().closeAllConnections();
    return platform.stop({ timeoutMs: 500 });
  });
  beforeEach(async () => {
    await platform.tenants.add({ id: (tenantId = randomUUID()) });
    ({ jobs } = platform.forTenant(tenantId));
    const { secret } = await new ApiTokens(platform[CORE].database).create({ tenantId, name: 'Warehouse' });
    authorization = `Bearer ${secret}`;
  });

  const api = (path, { headers = {}, ...more } = {}) =>
    fetch(`${origin}/api/v1${path}`, {
      headers: { authorization, connection: 'close', ...headers },
      ...more,
    });
  const post = (body, headers = {}) => api('/jobs', { method: 'POST', body, headers });
  const job = JSON.stringify({ jobTypeId: importer.jobTypeId });
  const list = (content = LIST, name = 'Fiyat ğ 价格.csv') => new File([content], name, { type: 'text/csv' });

  async function chunkCount() {
    const count =
      'SELECT count(*)::int FROM storejobs.file_chunks c JOIN storejobs.tenants t ON t.no = c.tenant WHERE t.id = ?';
    return (await platform.knex.raw(count, [tenantId])).rows[0].count;
  }
  async function problemOf(sending) {
    const response = await sending;
    return `${response.status} ${(await response.json()).code}`;
  }
  /** Sends the start of a body, and leaves the request open. */
  function begin(start, headers = {}) {
    const options = { method: 'POST', headers: { authorization, 'content-type': MULTIPART, ...headers } };
    const sending = request(`${origin}/api/v1/jobs`, options).on('error', () => {});
    for (const piece of start) sending.write(piece);
    return sending;
  }
  async function answerTo(sending) {
    const [response] = await once(sending, 'response');
    const { code } = await json(response);
    sending.destroy();
    return `${response.statusCode} ${code}`;
  }

  describe('the API', () => {
    it('schedules a job with files, in any order of parts, lists them and gives them back', async () => {
      const posted = await post(formOf({ list: list(), 'a/b ç': list(''), job: new Blob([job]) }));
      const { id } = await posted.json();
      assert.equal(posted.status, 201);
      const { files } = await (await api(`/jobs/${id}/files`)).json();
      assert.deepEqual(
        files.map(({ name, fileName, contentType, size }) => [name, fileName, contentType, size]),
        [
          ['a/b ç', 'Fiyat ğ 价格.csv', 'text/csv', 0],
          ['list', 'Fiyat ğ 价格.csv', 'text/csv', 600_000],
        ],
      );
      assert.deepEqual((await (await api(`/jobs/${id}`)).json()).files, files);

      const download = await api(`/jobs/${id}/files/list`);
      assert.ok(LIST.equals(await buffer(download.body)));
      assert.deepEqual(
        ['type', 'length', 'disposition'].map((name) => download.headers.get(`content-${name}`)),
        [
          'text/csv',
          '600000',
          `attachment; filename="Fiyat _ __.csv"; filename*=UTF-8''${encodeURIComponent('Fiyat ğ 价格.csv')}`,
        ],
      );
      assert.equal((await api(`/jobs/${id}/files/${encodeURIComponent('a/b ç')}`)).status, 200);
      assert.equal(await problemOf(api(`/jobs/${id}/files/other`)), '404 unknown_file');
      assert.equal(await problemOf(api('/jobs/999999/files/list')), '404 unknown_job');
    });

    it('counts the files in what an idempotency key stands for, and keeps none of a repeat', async () => {
      const send = (content) => post(formOf({ job, list: list(content) }), { 'idempotency-key': 'once' });
      const [first, repeat] = await Promise.all(
        ['a', 'a'].map(async (content) => (await send(content)).json()),
      );
      assert.equal(repeat.id, first.id);
      assert.equal(await problemOf(send('b')), '422 idempotency_key_reused');
      assert.deepEqual([await text(jobs.readFile(first.id, 'list')), await chunkCount()], ['a', 1]);
    });

    it('leaves nothing of a request that is refused after its upload', async () => {
      const twice = formOf({ job, list: list('a') });
      twice.append('list', list('b'));
      const raw = (body) => post(body, { 'content-type': MULTIPART });
      const refusals = [
        [post(formOf({ job, lsit: list() })), '422 missing_file'],
        [post(formOf({ list: list() })), '400 malformed_body'],
        [post(formOf({ list: list('a'), job: '{' })), '400 malformed_body'],
        [post(formOf({ job, list: 'no file' })), '400 malformed_body'],
        [post(formOf({ list: list('a'), job: ' '.repeat(1001) })), '413 body_too_large'],
        [
          post(formOf({ job, ...Object.fromEntries(times(21, (n) => [n, list('a')])) })),
          '413 body_too_large',
        ],
        [post(twice), '400 malformed_body'],
        [raw(`${jobPart(importer)}${LIST_HEAD}cut short`), '400 malformed_body'],
        [
          raw(`${jobPart(importer)}${LIST_HEAD}a\r\n${head('notes', '; filename=""')}b\r\n--edge--`),
          '400 malformed_body',
        ],
        [post('a', { 'content-type': 'multipart/form-data' }), '400 malformed_body'],
      ];
      for (const [sending, expected] of refusals) assert.equal(await problemOf(sending), expected);
      assert.deepEqual([await chunkCount(), (await jobs.list()).jobs], [0, []]);
    });

    it('leaves nothing when the sender goes away', async () => {
      const sending = begin([jobPart(importer), LIST_HEAD, LIST]);
      await until(async () => (await chunkCount()) === 2);
      sending.destroy();
      await until(async () => (await chunkCount()) === 0);
      assert.deepEqual((await jobs.list()).jobs, []);
    });

    it('refuses without waiting for the rest of the body', async () => {
      const start = [jobPart(importer), LIST_HEAD];
      assert.equal(await answerTo(begin(start, { 'content-length': 2 * MB })), '413 file_too_large');
      assert.equal(await answerTo(begin([...start, LIST, LIST, LIST])), '413 file_too_large');
      assert.equal(await answerTo(begin([jobPart(closed), LIST_HEAD, 'a'])), '403 forbidden');
      await jobs.schedule(importer, {}, { files: { list: Buffer.alloc(MB), more: Buffer.alloc(MB) } });
      assert.equal(await answerTo(begin(start, { 'content-length': MB })), '413 storage_full');
    });
  });

  describe("a request to a host's own route", () => {
    it('can be a source, and can still be answered when it is refused', async () => {
      const app = new Koa().use(async (ctx) => {
        const list = { source: ctx.req, size: ctx.request.length };
        ctx.body = await jobs.schedule(importer, {}, { files: { list } }).catch((error) => error.code);
      });
      const upload = async (body) => (await supertest(app.callback()).post('/').type('bin').send(body)).text;
      assert.ok(LIST.equals(await buffer(jobs.readFile(await upload(LIST), 'list'))));
      assert.equal(await upload(Buffer.alloc(MB + 1)), 'file_too_large');
    });
  });

  describe('a form', () => {
    /** Sends "Run a job" with a file before its other fields, and gives the page that comes of it. */
    async function send(type, file, { csrf = 'own', ...fields } = {}) {
      const url = `${origin}${DEFAULT_PATH}/stores/${tenantId}/run/`;
      const shown = await fetch(url + importer.jobTypeId);
      const cookie = shown.headers.getSetCookie()[0].split(';')[0];
      const input = /type="file"[^>]* name="(\w+)"/.exec(await shown.text())[1];
      const body = formOf({ csrf: csrf === 'own' ? cookie.split('=')[1] : csrf, [input]: file, ...fields });
      const answer = await fetch(url + type.jobTypeId, { method: 'POST', body, headers: { cookie } });
      return `${answer.status} ${await answer.text()}`;
    }

    it('leaves nothing behind when it is refused, and keeps the fields that follow a file past a limit', async () => {
      assert.match(await send(importer, list(), { csrf: 'other' }), /^403 /);
      assert.match(await send(closed, list()), /^40[34] /);
      assert.match(await send(importer, list(), { when: 'later', date: 'soon' }), /^422 /);
      const large = await send(importer, list(Buffer.alloc(2 * MB)), { when: 'later', date: '2031-03-09' });
      assert.match(large, /^422 [^]*A form can take 1 MB of files[^]*2031-03-09/);
      assert.deepEqual([await chunkCount(), (await jobs.list()).jobs], [0, []]);
    });
  });

  describe("a job's page", () => {
    it('lists its files as text, and sends each as an attachment that cannot be shown or run', async () => {
      const fileName = '<img src=x>"; a=".html';
      const id = await jobs.schedule(
        importer,
        {},
        { files: { list: { source: LIST, fileName, contentType: 'text/html' } } },
      );
      const page = await (await fetch(`${origin}${DEFAULT_PATH}/stores/${tenantId}/jobs/${id}`)).text();
      assert.match(page, /&lt;img src&#x3D;x&gt;[^]*585\.9 KB[^]*Given to the job/);

      const download = await fetch(origin + /href="([^"]+\/files\/list)"/.exec(page)[1]);
      assert.ok(LIST.equals(await buffer(download.body)));
      const names = ['content-type', 'x-content-type-options', 'content-security-policy'];
      assert.deepEqual(
        names.map((name) => download.headers.get(name)),
        ['application/octet-stream', 'nosniff', "default-src 'none'; sandbox"],
      );
      assert.match(
        download.headers.get('content-disposition'),
        /^attachment; filename="<img src=x>_; a=_\.html"; filename\*=[^ ";]+$/,
      );
    });
  });

  describe("an old job's files", () => {
    it('can be given to a new job of the same store, which shares them and outlives the old one', async () => {
      const inStore = (id) => new Actions(platform).inStore({ role: 'operator', name: 'ops' }, id);
      const store = inStore(tenantId);
      const old = await jobs.schedule(importer, {}, { files: { list: LIST } });
      const files = await store.files.givenTo(old);
      await platform.tenants.add({ id: 'neighbour' });
      await rejectsWith('unknown_file', inStore('neighbour').send.job(importer.jobTypeId, {}, { files }));

      const [id] = await store.send.job(importer.jobTypeId, {}, { files });
      assert.equal(await chunkCount(), 3);
      await jobs.delete(old);
      assert.ok(LIST.equals(await buffer(jobs.readFile(id, 'list'))));
      await jobs.delete(id);
      assert.equal(await chunkCount(), 0);
      await rejectsWith('unknown_file', store.send.job(importer.jobTypeId, {}, { files }));
    });
  });

  describe('the parts of a body', () => {
    it('are the same wherever the network cuts it, with content that looks like a boundary', async () => {
      const content = '\r\n--edg\r\r\n-\r\n--\r\n--edgx\r\n';
      const body = Buffer.from(`${head('a')}ç\r\n${LIST_HEAD}${content}\r\n${head('b')}\r\n--edge--\r\n`);
      for (let size = 1; size <= body.length; size += size < 20 ? 1 : 13) {
        const pieces = times(Math.ceil(body.length / size), (n) => body.subarray(n * size, (n + 1) * size));
        const incoming = Object.assign(Readable.from(pieces), {
          complete: true,
          headers: { 'content-type': MULTIPART },
        });
        const parts = [];
        for await (const { name, value, stream } of partsOf(incoming, { maxFieldBytes: 100 }))
          parts.push([name, value ?? (await text(stream))]);
        assert.deepEqual(
          parts,
          [
            ['a', 'ç'],
            ['list', content],
            ['b', ''],
          ],
          `In pieces of ${size}`,
        );
      }
    });
  });
});
