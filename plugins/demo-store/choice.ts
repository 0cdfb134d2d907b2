/** One choice of a form's field, for a schema's `oneOf`, with its title in both of the admin's languages. */
export function choice(value: string, title: string, inChinese: string) {
  return { const: value, title, translations: { 'zh-CN': { title: inChinese } } };
}
