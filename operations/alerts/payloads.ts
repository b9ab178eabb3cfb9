// Every text that goes to a webhook, to Slack or to a user's workflow is put together here.
// Credentials are masked before a text is shortened, since half a token has no known shape.
import type { State, Verdict } from '../../core/contract/enums.ts';
import type { EscalationReport, Outcome, TaskReport, WebhookEvent } from '../../core/contract/notifications.ts';
import { shortFeedback } from '../../core/task/events.ts';
import { describeAmendment } from '../../core/task/verdict.ts';
import { excerpt } from '../../core/text.ts';
import { withoutCredentials } from '../../runtime/masking.ts';
import type { Settings } from '../../runtime/settings.ts';
import type { Alert, EscalationFacts, TaskFacts } from '../../store/alerts.ts';
import type { DelegatedWork } from '../../store/delegations.ts';

/** Dashboard links are right for this address unless COUNTERSIGN_DASHBOARD_URL or the server itself gives another. */
const DEFAULT_DASHBOARD_URL = 'http://127.0.0.1:4680';
const TITLE_LENGTH = 200;

const VERDICT_BY_STATE: Partial<Record<State, Verdict>> = { verified: 'PASS', correcting: 'PARTIAL', rejected: 'FAIL' };

type Links = Pick<Settings, 'dashboardUrl'>;

export function alertPayload(links: Links, alert: Alert): WebhookEvent {
  return alert.escalation
    ? { type: alert.type, timestamp: alert.at, data: escalationReport(links, withoutCredentials(alert.escalation)) }
    : { type: alert.type, timestamp: alert.at, data: taskReport(links, withoutCredentials(alert.task)) };
}

export function outcomePayload(links: Links, work: DelegatedWork): Outcome {
  const { task, result } = withoutCredentials(work);
  const { correction_task_id, ...report } = taskReport(links, task);
  return { verified: report.state === 'verified', ...report, result };
}

/** The page of a task or, without one, the list of escalations. */
export function dashboardLink({ dashboardUrl = DEFAULT_DASHBOARD_URL }: Links, taskId: string | null): string {
  return `${dashboardUrl}/${taskId === null ? '' : `tasks/${encodeURIComponent(taskId)}`}`;
}

function escalationReport(links: Links, facts: EscalationFacts): EscalationReport {
  const { title, task_id } = facts;
  return { ...facts, title: title && excerpt(title, TITLE_LENGTH), url: dashboardLink(links, task_id) };
}

function taskReport(links: Links, { amended_by, ...facts }: TaskFacts): TaskReport {
  const verdict = VERDICT_BY_STATE[facts.state] ?? null;
  const amendment = verdict && describeAmendment(amended_by);
  return {
    ...facts,
    title: excerpt(facts.title, TITLE_LENGTH),
    verdict,
    summary: amendment ? `${facts.summary} (its ${amendment})` : facts.summary,
    feedback: shortFeedback(facts.feedback),
    url: dashboardLink(links, facts.task_id),
  };
}
