import { readdirSync, readFileSync } from 'node:fs';
import { createInstance } from 'i18next';
import type { Logger } from '../../../platform/contract/logger.js';

const FOLDER = new URL('../locales/', import.meta.url);

/** The languages that there are catalogues for, each with its name in itself. */
export const LANGUAGES = [
  { tag: 'en', name: 'English' },
  { tag: 'zh-CN', name: '简体中文' },
] as const;
export type Language = (typeof LANGUAGES)[number]['tag'];

/** What a message's placeholders are filled with. `count` also chooses between singular and plural. */
export type MessageValues = Readonly<Record<string, string | number | undefined>>;

/** Gives a message as plain text. The views escape it. */
export type Catalogues = (language: Language, key: string, values?: MessageValues) => string;

/** The first of the wanted languages that we have, whatever its region. */
export function chooseLanguage(...wanted: (string | undefined)[]): Language {
  const primary = (tag: string) => tag.toLowerCase().split(/[-_]/)[0];
  const matches = wanted.flatMap((wish) =>
    LANGUAGES.filter(({ tag }) => primary(tag) === primary(wish ?? '')),
  );
  return matches[0]?.tag ?? 'en';
}

/** All of one language's messages. */
export function readCatalogue(language: Language): object {
  const folder = new URL(`${language}/`, FOLDER);
  const files = readdirSync(folder).map(
    (name) => JSON.parse(readFileSync(new URL(name, folder), 'utf8')) as object,
  );
  return Object.assign({}, ...files) as object;
}

/** Reads the catalogues into an i18next of their own, apart from any that the host uses. */
export function loadCatalogues(logger: Logger): Catalogues {
  const i18n = createInstance();
  void i18n.init({
    resources: Object.fromEntries(LANGUAGES.map(({ tag }) => [tag, { translation: readCatalogue(tag) }])),
    fallbackLng: 'en',
    initAsync: false,
    interpolation: { escapeValue: false },
    saveMissing: true,
    missingKeyHandler: (_languages, _namespace, key) => logger.warn({ key }, 'The admin has no such message'),
  });
  return (lng, key, values = {}) => {
    const count = typeof values['count'] === 'number' ? values['count'] : undefined;
    return i18n.t(key, { lng, count, replace: values });
  };
}
