import type { MessageValues } from '../wording/catalogues.js';
import type { CookieChange } from './cookies.js';

/** A line at the top of the next page: the name of a message under `notice`, and its values. */
export interface Notice {
  name: string;
  values?: MessageValues;
  tone?: 'good' | 'warn';
  /** Further sentences. */
  also?: Notice[];
}

/** A new password or token, and the sentence that goes with it. */
export interface Issued {
  text: string;
  secret: string;
}

/** What was typed into a form, to fill it in again. */
export interface Draft {
  typed: Record<string, string[]>;
  /** What is wrong, by the name of the field. */
  errors?: Record<string, string | false>;
  status?: number;
}

/** A rendered page, without its layout. */
export interface View {
  title: string;
  section: string | undefined;
  content: string;
  status: number;
  storeId: string | undefined;
  reloads?: boolean | undefined;
}

/** How a form was answered: with a page to go to and what to show on it, or else with a view of its own. */
export interface Answer {
  /** With a view, it is the page that the form was on. */
  url: string;
  notice?: Notice | undefined;
  issued?: Issued;
  draft?: Draft | undefined;
  view?: View;
}

/** An answer as it is kept, for repeats and for the page that shows it. */
export interface KeptAnswer extends Answer {
  cookies: readonly CookieChange[];
  /** Who may see it. Without one, it is for whoever uses the browser that sent the form. */
  owner: string | undefined;
}
