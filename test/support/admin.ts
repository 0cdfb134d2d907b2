import assert from 'node:assert/strict';
import { scryptSync } from 'node:crypto';
import Koa from 'koa';
import supertest from 'supertest';
import { loginOf, Users } from '../../admin/access/users.js';
import { createAdmin, createAdminApp, DEFAULT_PATH } from '../../admin/index.js';
import { CORE } from '../../platform/host/platform.js';

/** The password of every user that `addUser` adds. */
export const PASSWORD = 'correct horse battery';

/** A hash names its own cost. At the real one, each user and each login would take a third of a second. */
const CHEAP_HASH = `scrypt$64$8$1$$${scryptSync(PASSWORD, '', 32, { N: 64 }).toString('base64')}`;

export const OPERATOR = { role: 'operator', name: 'ops' };
export const ACME_ADMIN = { role: 'admin', name: 'owner', tenantId: 'acme' };
export const ACME_VIEWER = { role: 'viewer', name: 'clerk', tenantId: 'acme' };

/** Undoes what Handlebars does to text. */
export function unescapeHtml(html) {
  const named = { amp: '&', lt: '<', gt: '>', quot: '"' };
  return html.replace(/&(?:#x(\w+)|(\w+));/g, (_, hex, name) =>
    hex ? String.fromCodePoint(parseInt(hex, 16)) : named[name],
  );
}

/** A response with its page's main text as `says`, and the hidden fields of its main part as `hidden`. */
function read(response) {
  const main = /<main[^]*<\/main>/.exec(response.text)?.[0] ?? response.text ?? '';
  const says = unescapeHtml(
    main
      .replace(/<p[^>]* hidden>.*?<\/p>/g, '')
      .replace(/<[^>]*>/g, ' ')
      .replace(/\s+/g, ' '),
  );
  const hidden = {};
  for (const [, name, value] of main.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)) {
    (hidden[name] ??= []).push(unescapeHtml(value));
  }
  return Object.assign(response, { says, hidden });
}

/** The hidden fields of a page's forms, once each. */
export function formOn({ hidden }) {
  return Object.fromEntries(Object.entries<string[]>(hidden).map(([name, values]) => [name, values.at(-1)]));
}

/** Someone with a cookie jar and no script, who asks for paths under the admin's own. */
export function visitorOf(app, base = DEFAULT_PATH) {
  const agent = supertest.agent(app.callback());
  const follow = async (response) =>
    response.status === 303 ? follow(await agent.get(response.headers.location)) : read(response);
  let csrf;

  /** Posts a form as its page would, and stops at the answer. */
  async function send(path, fields = {}) {
    csrf ??= /name="csrf" value="([^"]+)"/.exec((await follow(await agent.get(`${base}/login`))).text)[1];
    const pairs = Object.entries({ csrf, ...fields }).flatMap(([name, value]) =>
      [value].flat().map((item) => [name, item]),
    );
    return read(
      await agent
        .post(base + path)
        .type('form')
        .send(new URLSearchParams(pairs).toString()),
    );
  }
  return {
    agent,
    send,
    get: async (path) => follow(await agent.get(base + path)),
    post: async (path, fields?) => follow(await send(path, fields)),
    /** Opens again the address at which a page was. */
    reload: async (page) => follow(await agent.get(page.req.path)),
  };
}

/** A visitor whom a host's app has let in as `access`. */
export function visitAs(platform, access) {
  return visitorOf(new Koa().use(createAdmin(platform, { authorize: () => access })));
}

/** Adds one of the standalone admin's users. */
export async function addUser(platform, { name, role, tenantId = '*' }) {
  const { database } = platform[CORE];
  await database.query(
    `INSERT INTO storejobs.users (tenant, name, login, role, password_hash)
     SELECT nullif(no, 0), $2, $3, $4, $5 FROM storejobs.tenants WHERE id = $1`,
    [tenantId, name, loginOf(name), role, CHEAP_HASH],
  );
  return new Users(database).find(name);
}

/** A visitor who has logged in to the standalone admin. */
export async function logIn(platform, name, password = PASSWORD) {
  const visitor = visitorOf(createAdminApp(platform));
  assert.match(String((await visitor.send('/login', { name, password })).headers['set-cookie']), /_session=/);
  return visitor;
}

/** The ids of the jobs that a page lists, in its order. */
export function listedJobs(page) {
  return [...page.text.matchAll(/<td class="main">\s*<a href="[^"]*\/jobs\/(\d+)"/g)].map(([, id]) => id);
}

/** Where a page's "Next page" leads, under the admin's path. */
export function nextPage(page) {
  const href = /rel="next" href="([^"]+)"/.exec(page.text)?.[1];
  return href && unescapeHtml(href).slice(DEFAULT_PATH.length);
}
