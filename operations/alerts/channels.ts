import { createHmac } from 'node:crypto';
import { type AlertType, ESCALATION_ALERT_TYPES } from '../../core/contract/notifications.ts';
import type { Post } from '../../runtime/post.ts';
import type { Settings, WebhookSettings } from '../../runtime/settings.ts';
import type { Alert, ChannelName } from '../../store/alerts.ts';
import { alertPayload, dashboardLink } from './payloads.ts';
import { type EscalationEvent, slackMessage } from './slack.ts';

/** With the longest ids and titles, this many alerts stay within the 50 blocks that a Slack message may have. */
const PER_MESSAGE = 250;

export interface Channel {
  name: ChannelName;
  /** The alerts that it is sent. */
  types: readonly AlertType[];
  /** How many alerts one round takes, how many go in one request, and the pause before the next round. */
  perRound: number;
  perRequest: number;
  pauseMs: number;
  request(alerts: Alert[]): Post;
}

export function configuredChannels(settings: Settings): Channel[] {
  const { webhook, slackUrl } = settings;
  return [
    ...(webhook ? [webhookChannel(settings, webhook)] : []),
    ...(slackUrl ? [slackChannel(settings, slackUrl)] : []),
  ];
}

/** One request for each alert, signed as Standard Webhooks says. */
function webhookChannel(settings: Settings, { url, key, types }: WebhookSettings): Channel {
  return {
    name: 'webhook',
    types,
    perRound: 20,
    perRequest: 1,
    pauseMs: 0,
    request(alerts) {
      const alert = alerts[0] as Alert;
      const [id, timestamp] = [`msg_${alert.message_id}`, `${Math.floor(Date.now() / 1000)}`];
      const body = JSON.stringify(alertPayload(settings, alert));
      const headers = {
        'webhook-id': id,
        'webhook-timestamp': timestamp,
        'webhook-signature': `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`,
      };
      return { url, body, headers };
    },
  };
}

/** Sends all due alerts in one message. The pause lets a burst of alerts collect for the next message. */
function slackChannel(settings: Settings, url: string): Channel {
  return {
    name: 'slack',
    types: ESCALATION_ALERT_TYPES,
    perRound: PER_MESSAGE,
    perRequest: PER_MESSAGE,
    pauseMs: 5000,
    request(alerts) {
      const payloads = alerts.map((alert) => alertPayload(settings, alert) as EscalationEvent);
      return { url, body: JSON.stringify(slackMessage(payloads, dashboardLink(settings, null))) };
    },
  };
}
