import { choice } from '../demo-store/choice.js';
import type { DecimalMark } from './numbers.js';

/** What a file cannot always tell of itself. The merchant can leave all of it out. */
export interface ImportData {
  skuColumn?: string;
  nameColumn?: string;
  priceColumn?: string;
  stockColumn?: string;
  encoding?: string;
  decimalMark?: DecimalMark;
  incompleteRows?: 'stop' | 'skip';
}

/** Messages quote these, to point the merchant to a field. */
export const TITLES = {
  skuColumn: 'SKU column',
  nameColumn: 'Name column',
  priceColumn: 'Price column',
  stockColumn: 'Stock column',
  encoding: 'Encoding',
  decimalMark: 'Decimal mark',
  incompleteRows: 'Products without an SKU, name or price',
} satisfies Record<keyof ImportData, string>;

const ENCODINGS = [
  ['utf-8', 'UTF-8', 'UTF-8'],
  ['windows-1252', 'Western European (Windows-1252)', '西欧（Windows-1252）'],
  ['macintosh', 'Western European (Mac)', '西欧（Mac）'],
  ['windows-1250', 'Central European (Windows-1250)', '中欧（Windows-1250）'],
  ['windows-1257', 'Baltic (Windows-1257)', '波罗的海（Windows-1257）'],
  ['windows-1251', 'Cyrillic (Windows-1251)', '西里尔文（Windows-1251）'],
  ['windows-1253', 'Greek (Windows-1253)', '希腊文（Windows-1253）'],
  ['windows-1254', 'Turkish (Windows-1254)', '土耳其文（Windows-1254）'],
  ['windows-1255', 'Hebrew (Windows-1255)', '希伯来文（Windows-1255）'],
  ['windows-1256', 'Arabic (Windows-1256)', '阿拉伯文（Windows-1256）'],
  ['windows-874', 'Thai (Windows-874)', '泰文（Windows-874）'],
  ['windows-1258', 'Vietnamese (Windows-1258)', '越南文（Windows-1258）'],
  ['gb18030', 'Simplified Chinese (GBK, GB18030)', '简体中文（GBK、GB18030）'],
  ['big5', 'Traditional Chinese (Big5)', '繁体中文（Big5）'],
  ['shift_jis', 'Japanese (Shift JIS)', '日文（Shift JIS）'],
  ['euc-kr', 'Korean (EUC-KR)', '韩文（EUC-KR）'],
  ['utf-16', 'Unicode text (UTF-16)', 'Unicode 文本（UTF-16）'],
] as const;

function column(title: string, inChinese: string, usual: string) {
  return {
    type: 'string',
    maxLength: 200,
    title,
    description: `Its heading, if that is not a usual one such as ${usual}.`,
    translations: {
      'zh-CN': { title: inChinese, description: `标题不是 ${usual} 等常见写法时，请填写标题。` },
    },
  };
}

/** The fields of the import's form. */
export const IMPORT_SCHEMA = {
  type: 'object',
  properties: {
    skuColumn: column(TITLES.skuColumn, 'SKU 列', 'SKU'),
    nameColumn: column(TITLES.nameColumn, '名称列', 'Name'),
    priceColumn: column(TITLES.priceColumn, '价格列', 'Price'),
    stockColumn: column(TITLES.stockColumn, '库存列', 'Stock'),
    encoding: {
      title: TITLES.encoding,
      description: 'Choose one if the file was not saved as UTF-8.',
      translations: { 'zh-CN': { title: '编码', description: '文件不是以 UTF-8 保存时请选择。' } },
      oneOf: ENCODINGS.map(([value, title, inChinese]) => choice(value, title, inChinese)),
    },
    decimalMark: {
      title: TITLES.decimalMark,
      description: 'Choose one if no number in the file shows it.',
      translations: { 'zh-CN': { title: '小数点', description: '无法从文件中的数字看出时请选择。' } },
      oneOf: [
        choice('point', 'Point: 1,249.50', '句点：1,249.50'),
        choice('comma', 'Comma: 1.249,50', '逗号：1.249,50'),
      ],
    },
    incompleteRows: {
      title: TITLES.incompleteRows,
      translations: { 'zh-CN': { title: '缺少 SKU、名称或价格的商品' } },
      default: 'stop',
      oneOf: [
        choice('stop', 'Stop the import', '停止导入'),
        choice('skip', 'Pass over them', '跳过这些商品'),
      ],
    },
  },
};
