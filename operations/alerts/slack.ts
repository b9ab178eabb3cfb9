import type { EscalationReport, WebhookEvent } from '../../core/contract/notifications.ts';
import { count, excerpt } from '../../core/text.ts';

const SECTION_LENGTH = 3000;
const MAX_WITH_DETAIL = 10;

export type EscalationEvent = Extract<WebhookEvent, { data: EscalationReport }>;

/** Gives a few alerts their detail and a link each. More get a short line each, and one link to `listUrl`. */
export function slackMessage(alerts: EscalationEvent[], listUrl: string): object {
  const [only, ...others] = alerts.map((alert) => `Countersign: ${longLine(alert)}`);
  const isSingle = only !== undefined && others.length === 0;
  const headline = isSingle ? only : `Countersign: ${count(alerts.length, 'alert')}. See: countersign escalations`;
  const blocks =
    alerts.length > MAX_WITH_DETAIL
      ? [...packIntoSections([headline, ...alerts.map(shortLine)]).map(plainSection), linkSection(listUrl)]
      : [
          ...(isSingle ? [] : [plainSection(headline)]),
          ...alerts.flatMap((alert) => [
            plainSection(isSingle ? headline : longLine(alert)),
            linkSection(alert.data.url),
          ]),
        ];
  return { text: headline, mrkdwn: false, unfurl_links: false, blocks };
}

function longLine(alert: EscalationEvent): string {
  const { type, data } = alert;
  return type === 'escalation.recovered' ? shortLine(alert) : `${describe(data, 100)}. ${oneLine(data.detail, 400)}`;
}

function shortLine({ type, data }: EscalationEvent): string {
  return type === 'escalation.recovered' ? `Recovered: ${data.reason} is over.` : describe(data, 40);
}

function describe({ reason, task_id, subject, title, agent }: EscalationReport, length: number): string {
  const what = oneLine(task_id ?? subject ?? '', 160);
  return [`${reason}: ${what}`, title && `"${oneLine(title, length)}"`, agent && `(${oneLine(agent, length)})`]
    .filter(Boolean)
    .join(' ');
}

function oneLine(text: string, length: number): string {
  return escapeControls(excerpt(text.replace(/\s+/g, ' '), length));
}

function packIntoSections(lines: string[]): string[] {
  const sections: string[] = [];
  for (const line of lines) {
    const longer = `${sections.at(-1)}\n${line}`;
    if (sections.length > 0 && longer.length <= SECTION_LENGTH) sections[sections.length - 1] = longer;
    else sections.push(line);
  }
  return sections;
}

/** Plain text, so that an agent's words can neither format, link nor mention. */
function plainSection(text: string): object {
  return { type: 'section', text: { type: 'plain_text', text, emoji: false } };
}

/** Slack makes a link of a URL only in mrkdwn. The section holds nothing else. */
function linkSection(url: string): object {
  return { type: 'section', text: { type: 'mrkdwn', text: escapeControls(url) } };
}

function escapeControls(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
