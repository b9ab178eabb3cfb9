import { Webhook } from 'standardwebhooks';
import { count, excerpt } from '../../core/text.ts';
import type { Post } from '../../runtime/post.ts';
import type { Settings } from '../../runtime/settings.ts';
import type { Alert, ChannelName } from '../../store/alerts.ts';

const SECTION_LENGTH = 3000;
const MAX_WITH_DETAIL = 10;
/** With ids of the maximum length, this many alerts fill 15 of the 50 blocks that a Slack message may have. */
const PER_MESSAGE = 250;

export interface Channel {
  name: ChannelName;
  /** How many alerts one round takes, how many go in one request, and the pause before the next round. */
  perRound: number;
  perRequest: number;
  pauseMs: number;
  request(alerts: Alert[]): Post;
}

export function configuredChannels({ webhook, slackUrl }: Settings): Channel[] {
  return [...(webhook ? [webhookChannel(webhook)] : []), ...(slackUrl ? [slackChannel(slackUrl)] : [])];
}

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

/** Sends all due alerts in one message. The pause lets a burst of alerts collect for the next message. */
export function slackChannel(url: string): Channel {
  return {
    name: 'slack',
    perRound: PER_MESSAGE,
    perRequest: PER_MESSAGE,
    pauseMs: 5000,
    request: (alerts) => ({ url, body: JSON.stringify(slackMessage(alerts)) }),
  };
}

function slackMessage(alerts: Alert[]): object {
  const lines = alerts
    .map(({ type, escalation: { task_id, subject, reason, detail } }) => {
      if (type === 'escalation.recovered') return `Recovered: ${reason} is over.`;
      const what = `${reason}: ${task_id ?? subject}`;
      return alerts.length > MAX_WITH_DETAIL ? what : `${what}. ${excerpt(detail.replace(/\s+/g, ' '), 400)}`;
    })
    .map(escapeControls);
  const headline = `Countersign: ${lines.length === 1 ? lines[0] : `${count(lines.length, 'alert')}. See: countersign escalations`}`;

  const sections = [headline];
  for (const line of lines.length === 1 ? [] : lines) {
    const longer = `${sections.at(-1)}\n${line}`;
    if (longer.length <= SECTION_LENGTH) sections[sections.length - 1] = longer;
    else sections.push(line);
  }
  // Plain text, so that an agent's words can neither format, link nor mention.
  const blocks = sections.map((text) => ({ type: 'section', text: { type: 'plain_text', text, emoji: false } }));
  return { text: headline, mrkdwn: false, unfurl_links: false, blocks };
}

function escapeControls(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
