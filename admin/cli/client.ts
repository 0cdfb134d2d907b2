import { userInfo } from 'node:os';
import { closest } from 'fastest-levenshtein';
import { show, tidy } from '../../platform/calendar/typed-text.js';
import { MigrationNeeded, StoreJobsError } from '../../platform/contract/errors.js';
import type { JobTypeInfo } from '../../platform/contract/plugin-service.js';
import type { IPlugin } from '../../platform/contract/plugin.js';
import { createPlatform, loadHostPlugins } from '../../platform/host/create-platform.js';
import type { Platform } from '../../platform/host/platform.js';
import { checkSettings, type PlatformOptions } from '../../platform/host/settings.js';
import { isJob } from '../../platform/plugins/check-plugin.js';
import type { Access } from '../access/access.js';
import { Actions, type StoreActions } from '../actions/index.js';
import { mistake } from './outcome.js';
import type { Project } from './project.js';

const STORES_TO_NAME = 5;

/** A container may run as a user who has no name. */
function userName(): string {
  try {
    return `${userInfo().username} (command line)`;
  } catch {
    return 'command line';
  }
}

/** "Send receipt", "send-receipt" and "SendReceipt" are one name. */
const looseForm = (name: string) =>
  tidy(name)
    .toLowerCase()
    .replace(/[\s_-]/g, '');

/** The one item with this id or name, if there is one. A name that several have is refused. */
export function named<Item extends { name: string }>(
  items: readonly Item[],
  typed: string,
  idOf: (item: Item) => string,
): Item | undefined {
  const tests = [
    (item: Item) => idOf(item) === typed,
    (item: Item) => item.name === typed,
    (item: Item) => [idOf(item), item.name].some((each) => looseForm(each) === looseForm(typed)),
  ];
  const matches = tests.map((test) => items.filter(test)).find((found) => found.length > 0) ?? [];
  if (matches.length < 2) return matches[0];
  throw mistake(`"${show(typed)}" names more than one. Give its id: ${matches.map(idOf).join(' or ')}.`);
}

/** Suggests the nearest name, if there are any. */
export function nearest(typed: string, items: readonly { name: string }[]): string {
  const names = items.map(({ name }) => name);
  return names.length === 0 ? '' : ` The nearest is "${closest(typed, names)}".`;
}

/** Loads and checks the project's plugins, and registers none. */
export async function loadProjectPlugins({ plugins = [], baseFolder, logger }: Project): Promise<IPlugin[]> {
  return (await loadHostPlugins(checkSettings({ database: '', plugins, baseFolder, logger }))).plugins;
}

/**
 * A platform without plugins. It knows job types as the nodes have registered them, so it opens quickly, and
 * an old copy of the project cannot undo a deploy.
 */
export class Client {
  readonly actions: Actions;
  /** Whoever can run commands has the database's address, and so is an operator. */
  readonly actor: Access = { role: 'operator', name: userName() };

  private constructor(
    readonly platform: Platform,
    private readonly project: Project,
  ) {
    this.actions = new Actions(platform);
  }

  /** By default only the private database is migrated. A configured one waits for `storejobs migrate`. */
  static async open(
    project: Project,
    options: PlatformOptions,
    migrate = project.database === undefined && project.migrate !== false,
  ): Promise<Client> {
    try {
      const platform = await createPlatform({ ...options, plugins: [], rabbitmq: undefined, migrate });
      return new Client(platform, project);
    } catch (error) {
      if (!(error instanceof MigrationNeeded)) throw error;
      throw new StoreJobsError(error.code, 'The schema is missing or out of date. Run: storejobs migrate');
    }
  }

  /** The store with this id, or the platform for `*`. The id may be left out while there is only one store. */
  async store(typed: string | undefined): Promise<StoreActions> {
    const id = typed?.trim() ?? (await this.onlyStore());
    if ((await this.actions.findStore(id)) === undefined) {
      const message = `There is no store "${show(id)}". See "storejobs stores list", or add it with "stores add".`;
      throw new StoreJobsError('unknown_tenant', message);
    }
    return this.actions.inStore(this.actor, id);
  }

  /** The registered job types. Before any node has started, they are the project's own. */
  async jobTypes(): Promise<JobTypeInfo[]> {
    const types = await this.platform.jobTypes.list();
    return types.length > 0 ? types : this.registerNew(types);
  }

  /** A job type by its name or type ID. The project's plugins are loaded only if no node has registered it. */
  async jobType(typed: string): Promise<JobTypeInfo> {
    let types = await this.platform.jobTypes.list();
    const find = () => named(types, typed, (type) => type.jobTypeId);
    if (find() === undefined) types = await this.registerNew(types);
    const found = find();
    if (found) return found;
    const message = `There is no job "${show(typed)}".${nearest(typed, types)} See "storejobs plugins list".`;
    throw new StoreJobsError('unknown_job_type', message);
  }

  /** Registers those of the project's plugins that are not among the known types, and gives all types. */
  async registerNew(known: readonly JobTypeInfo[]): Promise<JobTypeInfo[]> {
    const ids = new Set(known.map((type) => type.jobTypeId));
    const jobs = (await loadProjectPlugins(this.project)).filter(isJob);
    const fresh = jobs.filter((job) => !ids.has(job.jobTypeId.toLowerCase()));
    await this.actions.acrossStores(this.actor).register(fresh);
    return this.platform.jobTypes.list();
  }

  private async onlyStore(): Promise<string> {
    const ids = (await this.platform.tenants.list({ limit: STORES_TO_NAME + 1 })).map(({ id }) => id);
    if (ids.length === 1) return ids[0]!;
    if (ids.length === 0) throw mistake('There are no stores yet. Add one with: storejobs stores add <id>');
    const some = ids.map((id, index) => (index < STORES_TO_NAME ? id : '…'));
    throw mistake(`Say which store, with --store: ${some.join(', ')}.`);
  }
}
