import type { Integration } from 'storejobs';

/** What a store fills in. */
export interface WebhookSettings {
  url: string;
  secret: string;
  payload: 'full' | 'thin';
  timeoutSeconds: number;
}

const inChinese = (title: string, description?: string) => ({ 'zh-CN': { title, description } });

export const WEBHOOKS: Integration = {
  id: 'webhooks',
  name: 'Webhooks',
  description: 'Tells a server of your own what happens to each order.',
  limits: { concurrency: 8 },
  settingsSchema: {
    type: 'object',
    required: ['url', 'secret'],
    translations: inChinese('Webhook', '把每个订单的进展通知到你自己的服务器。'),
    properties: {
      url: {
        type: 'string',
        format: 'uri',
        // The address is shown and stored in the clear, so it may not hold a password.
        pattern: '^https?://[^/?#@]+([/?].*)?$',
        maxLength: 2000,
        title: 'Address',
        description: 'Where events are sent, such as https://example.com/webhooks.',
        translations: inChinese('网址', '事件发送到的网址，例如 https://example.com/webhooks。'),
      },
      secret: {
        type: 'string',
        writeOnly: true,
        pattern: '^whsec_[A-Za-z0-9+/]{32,86}={0,2}$',
        title: 'Signing secret',
        description:
          'whsec_ and then 24 to 64 random bytes in base64. Your server checks each event with it.',
        translations: inChinese(
          '签名密钥',
          '以 whsec_ 开头，后接 24 至 64 个随机字节的 base64 编码。你的服务器用它验证每个事件。',
        ),
      },
      payload: {
        default: 'full',
        title: 'What to send',
        translations: inChinese('发送内容'),
        oneOf: [
          { const: 'full', title: "All the event's data", translations: inChinese('事件的全部数据') },
          { const: 'thin', title: "Only the order's number", translations: inChinese('仅订单号') },
        ],
      },
      timeoutSeconds: {
        type: 'integer',
        minimum: 1,
        maximum: 30,
        default: 15,
        title: 'Seconds to wait for an answer',
        translations: inChinese('等待响应的秒数'),
      },
    },
  },
};
