import { isStoreJobsError } from '../../../platform/contract/errors.js';
import type { IntegrationInfo } from '../../../platform/contract/integration.js';
import { InvalidSettings } from '../../actions/integrations.js';
import { schemaText } from '../../actions/schema-fields.js';
import type { Page } from '../web/page.js';
import { type Scope, storeOnlyRoute } from '../web/route.js';
import { SchemaForm } from '../web/schema-form.js';
import { ask, BUDGET_MS } from './confirm.js';

/** With its name and description in the visitor's language, if its schema has them. */
function translated<Info extends IntegrationInfo>({ words }: Page, info: Info): Info {
  const { translations } = (info.settingsSchema ?? {}) as { translations?: unknown };
  const text = (member: 'title' | 'description') => schemaText({ translations }, member, words.language);
  return { ...info, name: text('title') ?? info.name, description: text('description') ?? info.description };
}

async function integrationOf(page: Page, { integrations }: Scope) {
  const info = translated(page, await integrations.get(page.param('integration')));
  const form = new SchemaForm(page, info.settingsSchema, info.secrets);
  return { info, form, url: page.storeUrl(['integrations', info.id]) };
}

async function listIntegrations(page: Page, scope: Scope): Promise<void> {
  const integrations = (await scope.integrations.list()).map((info) => translated(page, info));
  page.render('integrations', { section: 'integrations', integrations });
}

async function showIntegration(page: Page, scope: Scope): Promise<void> {
  const { info, form, url } = await integrationOf(page, scope);
  const hasSecrets = form.fields.some(({ isSecret }) => isSecret);
  page.render('integration', {
    section: 'integrations',
    title: info.name,
    info,
    url,
    inputs: form.inputs(info.installed ? info : undefined),
    lacksKey: hasSecrets && !scope.integrations.hasKey,
    mustRetype: hasSecrets && page.typed !== undefined,
  });
}

async function save(page: Page, scope: Scope): Promise<void> {
  const { info, form, url } = await integrationOf(page, scope);
  const refuse = (name: string, status: number) =>
    page.reopen(url, { form: page.words.t(`integrations.${name}`) }, status);
  if (page.form.text('installed') && !info.installed) return refuse('uninstalledMeanwhile', 409);
  try {
    const { isNew } = await scope.integrations.install(info.id, form.changes());
    page.redirect(url, {
      name: isNew ? 'integration.install' : 'integration.set',
      values: { name: info.name },
    });
  } catch (error) {
    if (error instanceof InvalidSettings) return page.reopen(url, form.errors(error.problems));
    if (isStoreJobsError(error, 'no_encryption_key')) return refuse('noKey', 422);
    if (isStoreJobsError(error, 'wrong_encryption_key')) return refuse('wrongKey', 422);
    throw error;
  }
}

async function uninstall(page: Page, scope: Scope): Promise<void> {
  const { info, url } = await integrationOf(page, scope);
  const { words } = page;
  const { name } = info;
  if (info.installed && !page.form.text('confirmed')) {
    const { jobs, isAll, schedules, dependants } = await scope.integrations.countLosses(info.id, BUDGET_MS);
    const notes = [
      words.t(`integrations.${jobs === 0 ? 'cancelsNone' : isAll ? 'cancels' : 'cancelsAtLeast'}`, {
        count: jobs,
      }),
      ...(schedules > 0 ? [words.t('integrations.stops', { count: schedules })] : []),
    ];
    return ask(page, { name: 'uninstall', values: { name }, back: url, notes, dependants });
  }
  const { wasInstalled, cancelled } = await scope.integrations.uninstall(info.id);
  page.redirect(page.storeUrl(['integrations']), {
    name: wasInstalled ? 'integration.uninstall' : 'integration.notInstalled',
    values: { name },
    tone: wasInstalled ? 'good' : 'warn',
    also: cancelled > 0 ? [{ name: 'integration.cancelled', values: { count: cancelled } }] : [],
  });
}

/** Installing, setting up and uninstalling a store's integrations. */
export const integrationRoutes = [
  storeOnlyRoute('GET /integrations', 'viewer', listIntegrations),
  storeOnlyRoute('GET /integrations/:integration', 'viewer', showIntegration),
  storeOnlyRoute('POST /integrations/:integration', 'admin', save),
  storeOnlyRoute('POST /integrations/:integration/uninstall', 'admin', uninstall),
];
