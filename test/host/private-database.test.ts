import assert from 'node:assert/strict';
import knex from 'knex';
import { newDatabase } from '../support/cluster.js';

describe('the private database', () => {
  it('serves Knex', async () => {
    const db = knex({ client: 'pg', connection: await newDatabase() });
    const { rows } = await db.raw(`SELECT lower('É') AS letter, current_database() AS name`);
    await db.destroy();
    assert.equal(rows[0].letter, 'é');
    assert.match(rows[0].name, /^test_/);
  });
});
