import { Webhook } from 'standardwebhooks';
import type { Alert } from '../../store/alerts.ts';
import type { Channel } from './channel.ts';

/** One request for each alert, signed as Standard Webhooks says. */
export function webhookChannel({ url, secret }: { url: string; secret: string }): Channel {
  const signer = new Webhook(secret);
  return {
    name: 'webhook',
    perRound: 20,
    perRequest: 1,
    pauseMs: 0,
    request(alerts) {
      const { message_id, type, at, escalation } = alerts[0] as Alert;
      const [id, now] = [`msg_${message_id}`, new Date()];
      const body = JSON.stringify({ type, timestamp: at, data: escalation });
      const headers = {
        'webhook-id': id,
        'webhook-timestamp': `${Math.floor(now.getTime() / 1000)}`,
        'webhook-signature': signer.sign(id, now, body),
      };
      return { url, body, headers };
    },
  };
}
