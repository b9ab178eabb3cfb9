import { count, excerpt } from '../../core/text.ts';
import type { Alert } from '../../store/alerts.ts';
import type { Channel } from './channel.ts';

const SECTION_LENGTH = 3000;
const MAX_WITH_DETAIL = 10;
/** With ids of the greatest length, that fills 15 of a message's 50 blocks. */
const PER_MESSAGE = 250;

/** All that is due goes in one message, and the pause lets a flood gather for the next. */
export function slackChannel(url: string): Channel {
  return {
    name: 'slack',
    perRound: PER_MESSAGE,
    perRequest: PER_MESSAGE,
    pauseMs: 5000,
    request: (alerts) => ({ url, body: JSON.stringify(digest(alerts)) }),
  };
}

function digest(alerts: Alert[]): object {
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
